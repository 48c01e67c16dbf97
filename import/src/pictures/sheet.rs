//! Frames of the sprite sheets that Pixi games keep their pictures in.

use image::{RgbaImage, imageops};
use serde_json::Value;

use super::{Album, Picture, check_size};
use crate::document;

impl Album<'_> {
    /// The frame of that name, upright and untrimmed.
    pub(super) fn frame(&mut self, name: &str) -> Option<Picture> {
        let neighbours = &mut *self.neighbours;
        let sheets = self.sheets.get_or_insert_with(|| {
            let files: Vec<_> = neighbours.sheets();
            let read =
                |name: &String| document::json(&document::text(&neighbours.read(name)?)).ok()?;
            files.iter().filter_map(read).filter(|it| it["meta"]["image"].is_string()).collect()
        });
        let (entry, image) = sheets.iter().find_map(|sheet| {
            let listed = || sheet["frames"].as_array()?.iter().find(|it| it["filename"] == name);
            Some((
                sheet["frames"].get(name).or_else(listed)?.clone(),
                sheet["meta"]["image"].as_str()?.to_owned(),
            ))
        })?;
        let rectangle = |key: &str| ["x", "y", "w", "h"].map(|side| whole(&entry[key][side]));
        let ([x, y, width, height], sheet) = (rectangle("frame"), self.find(&image).ok()?);
        let part = match entry["rotated"] == true {
            true => imageops::rotate270(&*sheet.crop([x, y, height, width])?.pixels).into(),
            false => sheet.crop([x, y, width, height])?,
        };
        let ([left, top, ..], [.., width, height]) =
            (rectangle("spriteSourceSize"), rectangle("sourceSize"));
        if entry["trimmed"] != true || width == 0 || height == 0 {
            return Some(part);
        }
        check_size((width, height)).and_then(|()| self.spend(0)).ok()?;
        let mut whole = RgbaImage::new(width, height);
        imageops::replace(&mut whole, &*part.pixels, left.into(), top.into());
        Some(whole.into())
    }
}

fn whole(value: &Value) -> u32 {
    value.as_f64().unwrap_or_default() as u32
}
