//! How a libGDX emitter's particles are drawn.

use serde_json::{Value, json};

use super::scaled::{Scaled, series};
use crate::fields::Fields;
use crate::pictures::Sprite;
use crate::written;
use crate::{Context, Result};

const SIZES: std::ops::RangeInclusive<f64> = 0.0..=1e6;

pub(super) fn read(
    blocks: &mut Fields,
    options: &mut Fields,
    images: &[String],
    context: &mut Context,
) -> Result<Value> {
    let mode = options.text("spriteMode")?.unwrap_or_default().to_lowercase();
    let used = if ["random", "animated"].contains(&&*mode) {
        images
    } else {
        &images[..images.len().min(1)]
    };
    if used.is_empty() {
        blocks.warn("Image Paths", "there is none, so a dot is drawn");
    }
    let mut frames = context.album.find_all("Image Paths", used);
    if options.flag("premultipliedAlpha")? {
        // The game's packer may have been what multiplied it. Either way it blends as the others do.
        let is_premultiplied =
            |pixel: &image::Rgba<u8>| pixel.0[..3].iter().all(|&channel| channel <= pixel[3]);
        frames
            .iter_mut()
            .filter(|it| it.pixels.pixels().all(is_premultiplied))
            .for_each(|it| *it = it.straightened());
    }
    let mut sprite = context.album.sprite("Image Paths", &frames, true).unwrap_or(Sprite::dot(1.0));
    if mode == "random" {
        sprite.shuffle();
    }
    let width =
        Scaled::read(blocks, "X Scale")?.or(Scaled::read(blocks, "Scale")?).unwrap_or_default();
    let mut look = sprite.sized(width.curve(SIZES));
    if let Some(height) = Scaled::read(blocks, "Y Scale")? {
        look["height"] = height.curve(SIZES);
    }
    let alpha = Scaled::read(blocks, "Transparency")?.map(|it| Scaled { is_relative: false, ..it });
    look["alpha"] = alpha.map(|it| it.curve(0.0..=1.0)).into();

    let mut tint = blocks.object("Tint")?;
    let (channels, times) = (series(&mut tint, "colors")?, series(&mut tint, "timeline")?);
    let colors = channels
        .as_chunks()
        .0
        .iter()
        .map(|&[red, green, blue]| written::color([red, green, blue, 1.0]));
    look["color"] = written::curve(times.into_iter().zip(colors), false);
    look["blend"] = json!(if options.flag("additive")? { "add" } else { "alpha" });
    Ok(look)
}
