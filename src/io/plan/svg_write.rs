//! Writes a plan, lines or points, seen from above, as an SVG figure with axes.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;

use base64::Engine;
use glam::{DVec2, DVec3};

use super::figure::{Figure, Out, buffered, lost_warning};
use crate::data::{Bounds, Dataset, Field, short};
use crate::error::{Result, refuse};
use crate::io::file::write_error;
use crate::io::format::Sink;
use crate::io::values::tabulate;

/// Sizes are in pixels of the page.
const LARGEST_FRAME: DVec2 = DVec2::new(800.0, 640.0);
const MARGIN: f64 = 20.0;
const TICK_SPACING: f64 = 90.0;
const LETTER_WIDTH: f64 = 7.5;
const LONGEST_LEGEND_NAME: usize = 30;
/// Near black, then those colours of Okabe and Ito that show on white.
const COLOURS: [&str; 7] = ["#222222", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

pub fn write(dataset: &Dataset, sink: &mut dyn Sink) -> Result<Vec<String>> {
    let figure = Figure::new(dataset)?;
    let bounds = if let Dataset::Plan(plan) = dataset { plan.bounds() } else { figure.points().bounds() };
    let Some(bounds) = bounds else { refuse!("there is nothing to draw") };
    let is_geographic = figure.points().crs.as_ref().is_some_and(|crs| crs.is_geographic);
    let frame = Frame::around(bounds, is_geographic)?;
    let image = figure.image.map(|image| encoded(image).map(|png| (image, png))).transpose()?;
    let layers = layers(&figure);
    let legend = if (2..=COLOURS.len()).contains(&layers.len()) { &layers[..] } else { &[] };
    let widest = legend.iter().map(|layer| layer.name.chars().count().min(LONGEST_LEGEND_NAME)).max();
    let legend_width = widest.map_or(0.0, |letters| 30.0 + letters as f64 * LETTER_WIDTH);
    let [width, height] = (frame.corner + frame.size + DVec2::new(2.0 * MARGIN + legend_width, 52.0)).ceil().into();
    buffered(sink, |out| {
        writeln!(
            out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" \
             height=\"{height}\" viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>"
        )?;
        if let Some((image, png)) = &image {
            write_image(out, &frame, image, png)?;
        }
        for (index, layer) in layers.iter().enumerate() {
            write_layer(out, &frame, &figure, layer, COLOURS[if legend.is_empty() { 0 } else { index }])?;
        }
        write_axes(out, &frame, &axis_titles(figure.metres_per_unit, is_geographic))?;
        write_legend(out, &frame, legend)?;
        writeln!(out, "</svg>")
    })?;
    let figure_warning = "an SVG is a figure seen from above: its coordinates are those of the page, with no CRS";
    let lost = lost_warning("SVG", figure.other_attributes().chain(figure.vertex_attributes()));
    Ok([Some(figure_warning.to_owned()), lost, figure.unplaced_warning()].into_iter().flatten().collect())
}

/// The box on the page in which the data is drawn.
struct Frame {
    corner: DVec2,
    size: DVec2,
    /// The data's coordinates at the lower left.
    low: DVec2,
    pixels_per_unit: DVec2,
    ticks: [Vec<(f64, String)>; 2],
}

impl Frame {
    fn around(bounds: Bounds, is_geographic: bool) -> Result<Self> {
        let centre = bounds.centre().truncate();
        // Away from the equator a degree of longitude is the shorter one.
        let aspect = DVec2::new(if is_geographic { centre.y.to_radians().cos().max(0.05) } else { 1.0 }, 1.0);
        let extent = bounds.size().truncate() * aspect;
        let longest = if extent == DVec2::ZERO { 1.0 } else { extent.max_element() };
        let longest = longest.max(centre.abs().max_element() * 1e-12);
        let extent = extent.max(DVec2::splat(longest / 4.0)) + longest * 0.06;
        let scale = (LARGEST_FRAME / extent).min_element();
        if !scale.is_normal() || !centre.is_finite() {
            refuse!("the coordinates are too large or too small to draw");
        }
        let (size, pixels_per_unit, low) = (extent * scale, aspect * scale, centre - extent / aspect / 2.0);
        let ticks = [0, 1].map(|axis| ticks(low[axis], size[axis], pixels_per_unit[axis]));
        let letters = ticks[1].iter().map(|(_, label)| label.len()).max().unwrap_or(0);
        let corner = DVec2::new((2.0 * MARGIN + letters as f64 * LETTER_WIDTH).ceil(), MARGIN);
        Ok(Self { corner, size, low, pixels_per_unit, ticks })
    }

    fn place(&self, position: DVec3) -> DVec2 {
        let offset = (position.truncate() - self.low) * self.pixels_per_unit;
        self.corner + DVec2::new(offset.x, self.size.y - offset.y)
    }
}

/// Round values along an axis, each with its distance in pixels from the low end.
fn ticks(low: f64, pixels: f64, pixels_per_unit: f64) -> Vec<(f64, String)> {
    let least = TICK_SPACING / pixels_per_unit;
    let power = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= 0.8 * least).unwrap_or(10.0) * power;
    let values = (0..20).map(|tick| ((low / step).ceil() + f64::from(tick)) * step);
    let ticks = values.map(|value| ((value - low) * pixels_per_unit, short(value, 14)));
    ticks.filter(|(along, _)| *along <= pixels).collect()
}

fn axis_titles(metres_per_unit: Option<f64>, is_geographic: bool) -> [String; 2] {
    const NAMED: [(f64, &str); 6] =
        [(1.0, "m"), (1e-3, "mm"), (1e-2, "cm"), (1e3, "km"), (0.0254, "in"), (0.3048, "ft")];
    if is_geographic {
        return ["longitude (°)", "latitude (°)"].map(String::from);
    }
    let unit =
        metres_per_unit.map(|metres| match NAMED.iter().find(|(known, _)| (known / metres - 1.0).abs() < 1e-6) {
            Some((_, name)) => format!(" ({name})"),
            None => format!(" (units of {} m)", short(metres, 4)),
        });
    ["x", "y"].map(|axis| format!("{axis}{}", unit.as_deref().unwrap_or_default()))
}

struct Layer<'a> {
    name: &'a str,
    items: Vec<Range<usize>>,
}

fn layers<'a>(figure: &'a Figure) -> Vec<Layer<'a>> {
    let (names, mut layers, mut numbers) = (figure.layers(), Vec::new(), HashMap::new());
    for (item, points) in figure.items().enumerate() {
        let name = names.map(|names| names[item].as_str()).filter(|name| !name.is_empty()).unwrap_or("data");
        let number = *numbers.entry(name).or_insert_with(|| {
            layers.push(Layer { name, items: Vec::new() });
            layers.len() - 1
        });
        layers[number].items.push(points);
    }
    layers
}

/// Without the characters that XML forbids.
fn escaped(text: &str, most_letters: usize) -> String {
    let letters = text.chars().filter(|letter| !letter.is_control() && !matches!(letter, '\u{fffe}' | '\u{ffff}'));
    quick_xml::escape::escape(letters.take(most_letters).collect::<String>()).into_owned()
}

/// As a grey PNG in base64.
fn encoded(image: &Field) -> Result<String> {
    let Some(darkness) = image.point_arrays.first() else { refuse!("the plan's image has no pixels") };
    let grey = tabulate(darkness.len(), |pixel| u8::MAX - darkness.get(pixel, 0) as u8)?;
    let mut bytes = Vec::new();
    let mut writer =
        png::Encoder::new(&mut bytes, image.grid.dims.x, image.grid.dims.y).write_header().map_err(write_error)?;
    writer.write_image_data(&grey).and_then(|()| writer.finish()).map_err(write_error)?;
    Ok(base64::engine::general_purpose::STANDARD.encode(bytes))
}

fn write_image(out: &mut Out, frame: &Frame, Field { grid, .. }: &Field, png: &str) -> io::Result<()> {
    let at = |column, row| frame.place(grid.to_world(DVec3::new(column, row, 0.0)));
    let corner = at(-0.5, -0.5);
    let [[a, b], [c, d], [e, f]] = [at(0.5, -0.5) - corner, at(-0.5, 0.5) - corner, corner].map(|it| it.to_array());
    let [width, height, _] = grid.dims.to_array();
    // Enlarged cells stay sharp; a reduced image is smoothed, or thin walls would vanish.
    let style = if a.hypot(b) >= 2.0 { r#" style="image-rendering:pixelated""# } else { "" };
    write!(out, r#"<image width="{width}" height="{height}" transform="matrix({a} {b} {c} {d} {e} {f})"{style}"#)?;
    writeln!(out, r#" xlink:href="data:image/png;base64,{png}"/>"#)
}

fn write_layer(out: &mut Out, frame: &Frame, figure: &Figure, layer: &Layer, colour: &str) -> io::Result<()> {
    let name = escaped(layer.name, usize::MAX);
    let radius = (150.0 / (figure.points().position.len() as f64).sqrt()).clamp(0.5, 2.5);
    match figure.lines() {
        Some(_) => writeln!(out, r#"<g data-name="{name}" fill="none" stroke="{colour}" stroke-linejoin="round">"#)?,
        None => writeln!(out, r#"<g data-name="{name}" fill="{colour}">"#)?,
    }
    for item in &layer.items {
        let mut places = figure.positions(item.clone()).map(|position| frame.place(position));
        let Some(DVec2 { x, y }) = places.next() else { continue };
        if figure.lines().is_none() {
            writeln!(out, r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.1}"/>"#)?;
            continue;
        }
        write!(out, "<path d=\"M{x:.3} {y:.3}")?;
        places.try_for_each(|DVec2 { x, y }| write!(out, " {x:.3} {y:.3}"))?;
        writeln!(out, "\"/>")?;
    }
    writeln!(out, "</g>")
}

fn write_axes(out: &mut Out, frame: &Frame, [x_title, y_title]: &[String; 2]) -> io::Result<()> {
    let [[left, top], [right, bottom]] = [frame.corner, frame.corner + frame.size].map(|it| it.to_array());
    writeln!(out, r##"<g id="axes" fill="#444" text-anchor="middle">"##)?;
    write!(out, r##"<path fill="none" stroke="#888" d="M{left} {top}H{right:.2}V{bottom:.2}H{left}Z"##)?;
    frame.ticks[0].iter().try_for_each(|(along, _)| write!(out, "M{:.2} {bottom:.2}v5", left + along))?;
    frame.ticks[1].iter().try_for_each(|(along, _)| write!(out, "M{left} {:.2}h-5", bottom - along))?;
    writeln!(out, "\"/>")?;
    for (along, label) in &frame.ticks[0] {
        writeln!(out, r#"<text x="{:.2}" y="{:.2}">{label}</text>"#, left + along, bottom + 19.0)?;
    }
    for (along, label) in &frame.ticks[1] {
        writeln!(out, r#"<text x="{}" y="{:.2}" text-anchor="end">{label}</text>"#, left - 8.0, bottom - along + 4.0)?;
    }
    writeln!(out, r#"<text x="{:.2}" y="{:.2}">{x_title}</text>"#, left.midpoint(right), bottom + 40.0)?;
    writeln!(out, r#"<text transform="translate({MARGIN} {:.2}) rotate(-90)">{y_title}</text>"#, top.midpoint(bottom))?;
    writeln!(out, "</g>")
}

fn write_legend(out: &mut Out, frame: &Frame, layers: &[Layer]) -> io::Result<()> {
    let x = (frame.corner.x + frame.size.x + MARGIN).round();
    writeln!(out, r##"<g id="legend" fill="#444">"##)?;
    for (row, (layer, colour)) in layers.iter().zip(COLOURS).enumerate() {
        let (y, name) = (frame.corner.y + 18.0 * row as f64, escaped(layer.name, LONGEST_LEGEND_NAME));
        writeln!(out, r#"<rect x="{x}" y="{y}" width="10" height="10" fill="{colour}"/>"#)?;
        writeln!(out, r#"<text x="{}" y="{}">{name}</text>"#, x + 16.0, y + 9.0)?;
    }
    writeln!(out, "</g>")
}
