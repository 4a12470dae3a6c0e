//! Adapts a dataset to what a format can store, before the dataset is written.

use std::borrow::Cow;

use glam::DVec3;

use super::text::quoted;
use super::{Writer, convert, endings, writers};
use octant_data::error::{Result, refuse};
use octant_data::{Array, Dataset, Length};

impl Writer {
    pub(super) fn adapt<'a>(&self, dataset: &'a Dataset, warnings: &mut Vec<String>) -> Result<Cow<'a, Dataset>> {
        let kind = dataset.kind();
        let Some(written) = self.written_as(kind) else {
            let others = endings(writers().filter(|other| other.accepts(kind)));
            refuse!("its kind is \"{}\", which {} cannot hold; these can: {others}", kind.name(), self.name);
        };
        let mut adapted = convert::to_kind(Cow::Borrowed(dataset), written, warnings)?;
        if !self.holds.hidden_items
            && let Some(visible) = visible_part(&adapted)?
        {
            warnings.push(format!("{} cannot mark anything as hidden, so what is hidden is left out", self.name));
            adapted = Cow::Owned(visible);
        }
        if !self.holds.extras {
            warnings.extend(lost_extras(dataset));
        }
        if !self.holds.text {
            self.round_long_integer_text(&mut adapted, warnings);
        }
        warnings.extend(lost_textures(dataset));
        self.convert_heights(&mut adapted);
        Ok(adapted)
    }

    fn round_long_integer_text(&self, dataset: &mut Cow<Dataset>, warnings: &mut Vec<String>) {
        let is_affected = |array: &Array| array.values.is_long_integer_text();
        if !dataset.points().is_some_and(|points| points.attributes.iter().any(is_affected)) {
            return;
        }
        for array in dataset.to_mut().points_mut().into_iter().flat_map(|points| &mut points.attributes) {
            if is_affected(array)
                && let Some(numbers) = array.as_numbers().map(Cow::into_owned)
            {
                let name = quoted(&array.name);
                warnings.push(format!("{} has no integers with gaps, so {name} is rounded to doubles", self.name));
                *array = numbers;
            }
        }
    }

    fn convert_heights(&self, dataset: &mut Cow<Dataset>) {
        let frame = dataset.frame();
        if let Some((unit, wanted)) = frame.height_unit().zip((self.holds.height_unit)(frame))
            && unit != wanted
        {
            let dataset = dataset.to_mut();
            dataset.scale(DVec3::ONE.with_z(Length { value: 1.0, unit }.in_unit(wanted)));
            dataset.frame_mut().z_unit = Some(wanted);
        }
    }
}

/// The dataset without its hidden and withheld items. None if nothing is hidden.
fn visible_part(dataset: &Dataset) -> Result<Option<Dataset>> {
    let trimmed = dataset.without_withheld()?;
    Ok(trimmed.as_ref().unwrap_or(dataset).without_hidden()?.or(trimmed))
}

fn lost_extras(dataset: &Dataset) -> Option<String> {
    let names: Vec<&str> = dataset.points()?.extras.iter().map(|array| array.name.as_str()).collect();
    let cause = "only .npz holds arrays that are not of the points";
    (!names.is_empty()).then(|| format!("{cause}, so these are left out: {}", names.join(", ")))
}

fn lost_textures(dataset: &Dataset) -> Option<String> {
    let has_textures = matches!(dataset, Dataset::Mesh(mesh) if !mesh.textures.images.is_empty());
    has_textures.then(|| "the images of its textures are not saved".to_owned())
}
