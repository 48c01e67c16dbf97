//! The pixels that an `ImageTexture` holds in a scene's own text. Emission points are kept so too.

use glam::DVec4;

use super::object::Object;
use super::project::{Found, Project};
use super::text::Value;
use crate::Result;
use crate::fields::{LARGEST, quoted};

/// Each format's name, its channels, and whether they are floats and not bytes.
#[rustfmt::skip]
const FORMATS: [(&str, usize, bool); 10] = [
    ("Lum8", 1, false), ("LumAlpha8", 2, false), ("Red8", 1, false), ("RedGreen", 2, false), ("RGB8", 3, false),
    ("RGBA8", 4, false), ("RFloat", 1, true), ("RGFloat", 2, true), ("RGBFloat", 3, true), ("RGBAFloat", 4, true),
];

pub(super) struct Raster {
    pub size: [u32; 2],
    format: (&'static str, usize, bool),
    bytes: Vec<u8>,
}

impl Raster {
    pub fn of(texture: &Object, project: &mut Project) -> Result<Found<Raster>> {
        let image = project.resource(texture, "image")?;
        let Some((image, data)) = image.as_ref().and_then(|it| Some((it, it.get("data")?.value)))
        else {
            return Ok(Err("not an image in Godot's text format".to_owned()));
        };
        let name = data.get("format").and_then(Value::text).unwrap_or_default();
        let Some(format @ (_, channels, is_float)) = FORMATS.into_iter().find(|it| it.0 == name)
        else {
            return Ok(Err(format!("in the format {:?}", quoted(name))));
        };
        let size = ["width", "height"]
            .map(|it| data.get(it).and_then(Value::number).unwrap_or(0.0) as u32);
        let length = (size[0] as usize)
            .saturating_mul(size[1] as usize)
            .saturating_mul(channels << (2 * u8::from(is_float)));
        // Any mipmaps follow.
        match data.get("data").and_then(Value::bytes).filter(|it| (1..=it.len()).contains(&length))
        {
            Some(mut bytes) => {
                bytes.truncate(length);
                Ok(Ok(Raster { size, format, bytes }))
            }
            None => Err(image.expected("data", "as many bytes as its width and height take")),
        }
    }

    /// Row by row.
    pub fn pixels(&self) -> impl Iterator<Item = DVec4> {
        let (name, channels, is_float) = self.format;
        let width = if is_float { 4 } else { 1 };
        self.bytes.chunks_exact(channels * width).map(move |bytes| {
            let mut pixel = DVec4::W;
            for (index, bytes) in bytes.chunks_exact(width).enumerate() {
                let number = bytes
                    .try_into()
                    .map_or(f64::from(bytes[0]) / 255.0, |it| f32::from_le_bytes(it).into());
                pixel[index] = if number.abs() <= LARGEST { number } else { 0.0 };
            }
            match name {
                "Lum8" => DVec4::splat(pixel.x).with_w(1.0),
                "LumAlpha8" => DVec4::splat(pixel.x).with_w(pixel.y),
                _ => pixel,
            }
        })
    }
}
