//! Draws an SVG file, as Godot does when it imports one.

use image::RgbaImage;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{ImageHrefResolver, Options, Resolvers, Tree};

use crate::document::{self, Document};
use crate::fields::quoted;
use crate::godot::project::Found;
use crate::pictures::{Album, Picture};

const MAX_BYTES: usize = 1 << 20;

pub(super) fn draw(file: &[u8], scale: f32, album: &mut Album) -> Found<Picture> {
    if file.len() > MAX_BYTES {
        return Err(format!("an SVG file of over {} MiB", MAX_BYTES >> 20));
    }
    // The renderer's own parser recurses without a bound, and ours refuses what is nested too deep.
    match document::read(file) {
        Ok(Document::Xml(_)) => {}
        Ok(_) => return Err("not an SVG file".to_owned()),
        Err(error) => return Err(format!("a damaged SVG file ({error})")),
    }
    // By default it would open any file that a picture inside it names.
    let image_href = ImageHrefResolver {
        resolve_data: Box::new(|_, _, _, _| None),
        resolve_string: Box::new(|_, _, _| None),
    };
    let options = Options { max_depth: 64, ..Options::default() };
    let tree = Tree::from_str(&document::text(file), &options, &Resolvers { image_href })
        .map_err(|error| format!("not a whole SVG file: {}", quoted(&error.to_string())))?;

    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|it| ((it * scale).round() as u32).max(1));
    album.reserve([width, height])?;
    let mut pixmap = Pixmap::new(width, height).ok_or("empty")?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    Ok(Picture::from(RgbaImage::from_raw(width, height, pixmap.take()).ok_or("empty")?)
        .straightened())
}
