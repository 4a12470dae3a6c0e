//! The options with which a user supplies what a file does not state.

use glam::DVec3;

use octant_data::Dimension;
use octant_data::settings::{Spec, Type, choices, settings};

choices! { pub enum Decimal { Point = "point" "Point", Comma = "comma" "Comma" } }

fn reading(label: &'static str, kind: Type, of: &'static [&'static str]) -> Spec {
    Spec::new(label, kind).group("Reading").when("$reads", of)
}

fn of_frame(label: &'static str, kind: Type) -> Spec {
    Spec::new(label, kind).group("Coordinates").when("$has_frame", &["true"])
}

settings! {
    pub struct Options {
        /// What stands before the fraction in a table's numbers. Automatic: what the numbers show.
        decimal: Option<Decimal> = None, reading("Decimal mark", Decimal::CHOICE, &["table", "workbook", "list"]);
        /// The name of a workbook's sheet. Automatic: the first that has data.
        sheet: Option<String> = None, reading("Sheet", Type::Text, &["workbook"]);
        /// Whether a sheet's hidden rows and columns are read. A link or a bundle then holds them too.
        hidden_cells: bool = false, reading("Hidden cells", Type::Flag, &["workbook"]);
        /// The two or three columns that are the position, by name or by number from 1, with commas between them. Automatic: the columns that
        /// are headed as coordinates; with no headings, the first three; else the first two that hold numbers.
        columns: Option<String> = None, reading("Position", Type::Text, &["table", "workbook", "list"]).reframing();
        /// The encoding of a text file, such as utf-8, windows-1251 or shift_jis. Automatic: the one that the file names, or else the one that its text suggests.
        encoding: Option<String> = None, reading("Encoding", Type::Text, &["table", "list", "text"]);
        /// The distance between the samples of a field in a NumPy file, along x, y and z. Automatic: 1.
        spacing: Option<DVec3> = None, reading("Spacing", Type::Point, &["array"]);
        /// Where the first sample of such a field stands. Automatic: at 0.
        origin: Option<DVec3> = None, reading("Origin", Type::Point, &["array"]);
        /// The side of one pixel of an image. Automatic: 1.
        pixel_size: Option<f64> = None, reading("Pixel size", Type::Number, &["image"]).dimension(Dimension::Length).positive().unit("m").reframing();
        /// The box of a LAS, LAZ or COPC scan to read: xmin, ymin, xmax, ymax; or xmin, ymin, zmin, xmax, ymax, zmax. Automatic: everything.
        region: Option<Vec<f64>> = None, reading("Region", Type::Numbers, &["scan"]).reframing();
        /// The finest level of a COPC octree to read, where 0 is the root. Automatic: all the levels that fit.
        level: Option<u32> = None, reading("Level", Type::Count, &["scan"]).range(0.0, 31.0);
        /// The most points to read from such a scan. Beyond it, COPC gives the levels that fit, and other files every nth point. Automatic: all in the command, and in the page what suits the GPU.
        max_points: Option<u64> = None, reading("Max points", Type::Count, &["scan"]).range(1.0, 1e12);
        /// The coordinate reference system. It names the coordinates and does not change them. Automatic: what the file states.
        crs: Option<String> = None, of_frame("CRS", Type::Crs);
        /// The unit of x and y. Automatic: what the file or its CRS states.
        unit: Option<String> = None, of_frame("Unit", Type::Unit);
        /// The unit of heights. Automatic: what the file states; else that of x and y, or metres if those are degrees.
        z_unit: Option<String> = None, of_frame("Height unit", Type::Unit).when("$has_heights", &["true"]);
    }
}
