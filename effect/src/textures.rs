//! The pictures that effects can name.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::sync::Arc;

use image::metadata::Orientation;
use image::{ImageDecoder, ImageReader, RgbaImage};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sparkcast_protocol::{AssetHash, Flipbook, Mesh, Program, Texture};

use crate::Geometry;
use crate::json::{FieldError, Node, Result, check_name, unknown};

/// The most cells along a silhouette's longer side.
const MAX_CELLS: u32 = 256;
/// The most runs in one. A busier picture gets larger cells.
const MAX_RUNS: usize = 2048;

/// Stored pictures by name. One with a built-in texture's name stands in its place.
#[derive(Clone, Debug, Default)]
pub struct Textures(pub BTreeMap<String, Arc<Image>>);

/// What the compiler needs of a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// The name of its file's content.
    pub hash: AssetHash,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    pub(crate) silhouette: Silhouette,
}

/// Where a picture is at least half opaque, on a grid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Silhouette {
    pub columns: u32,
    pub rows: u32,
    /// Each is a row from the top, a first column and a number of columns.
    pub runs: Vec<[u32; 3]>,
}

impl Image {
    /// What the files end in.
    pub const EXTENSIONS: [&str; 4] = ["png", "jpg", "jpeg", "webp"];

    /// Reads a PNG, JPEG or WebP file.
    pub fn read(bytes: &[u8]) -> std::result::Result<Image, String> {
        let pixels = Image::decode(bytes)?;
        let mut cells = MAX_CELLS;
        let silhouette = loop {
            match Silhouette::of(&pixels, cells) {
                found if found.runs.len() <= MAX_RUNS => break found,
                _ => cells = cells * 3 / 4,
            }
        };
        Ok(Image {
            hash: AssetHash::of(bytes),
            width: pixels.width(),
            height: pixels.height(),
            silhouette,
        })
    }

    /// A file's pixels, upright, as sRGB and alpha.
    pub fn decode(bytes: &[u8]) -> std::result::Result<RgbaImage, String> {
        let unreadable = |error| format!("not a whole PNG, JPEG or WebP file: {error}");
        let format = image::guess_format(bytes).map_err(unreadable)?;
        // The reader's default limits refuse a tiny file that claims billions of pixels.
        let reader = || ImageReader::with_format(Cursor::new(bytes), format);
        let mut pixels = reader().decode().map_err(unreadable)?;
        let orientation = reader().into_decoder().and_then(|mut decoder| decoder.orientation());
        pixels.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
        match pixels.width().min(pixels.height()) {
            0 => Err("a picture with no pixels".to_owned()),
            _ => Ok(pixels.into_rgba8()),
        }
    }
}

impl Silhouette {
    fn of(pixels: &RgbaImage, most_cells: u32) -> Silhouette {
        let (width, height) = pixels.dimensions();
        let longer = u64::from(width.max(height).max(most_cells));
        let cells = |side: u32| (u64::from(side) * u64::from(most_cells)).div_ceil(longer) as u32;
        let (columns, rows) = (cells(width), cells(height));
        let span = |cell: u32, cells: u32, side: u32| {
            let edge = |cell: u32| (u64::from(cell) * u64::from(side) / u64::from(cells)) as u32;
            edge(cell)..edge(cell + 1)
        };
        let mut runs: Vec<[u32; 3]> = Vec::new();
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |it| (row, it))) {
            // Any pixel counts, or a stroke thinner than a cell could vanish.
            let is_opaque = |y| span(column, columns, width).any(|x| pixels[(x, y)][3] >= 128);
            if span(row, rows, height).any(is_opaque) {
                match runs.last_mut() {
                    Some([y, x, length]) if (*y, *x + *length) == (row, column) => *length += 1,
                    _ => runs.push([row, column, 1]),
                }
            }
        }
        Silhouette { columns, rows, runs }
    }
}

impl Textures {
    /// The name that a picture is stored under: as written, less a picture's extension.
    pub fn stem(written: &str) -> &str {
        let is_picture =
            |ending: &str| Image::EXTENSIONS.iter().any(|it| ending.eq_ignore_ascii_case(it));
        written.rsplit_once('.').filter(|(_, ending)| is_picture(ending)).map_or(written, |it| it.0)
    }

    /// The textures that a definition names, as written, by itself or in a parameter's default.
    pub fn mentioned_in(definition: &Value) -> BTreeSet<&str> {
        Textures::mentions(definition).map(|(name, _)| name).collect()
    }

    /// Each of those, with the pointer to where it is used.
    pub(crate) fn mentions(definition: &Value) -> impl Iterator<Item = (&str, String)> {
        let layers = definition["layers"].as_array().into_iter().flatten();
        let users = layers.enumerate().flat_map(|(index, layer)| {
            let modules = layer["init"].as_array().into_iter().flatten().enumerate();
            let modules =
                modules.map(move |(n, module)| (module, format!("/layers/{index}/init/{n}")));
            let (look, at) = (&layer["look"], format!("/layers/{index}/look"));
            let overlays = ["mask", "dissolve"].map(|key| (&look[key], format!("{at}/{key}")));
            let users = modules.chain(overlays).chain([(look, at.clone())]);
            let named = users.map(|(user, pointer)| (&user["texture"], pointer + "/texture"));
            named.chain([(&look["mask"], at + "/mask")])
        });
        users.filter_map(|(name, pointer)| {
            let name = match name["param"].as_str() {
                Some(param) => definition["params"][param]["default"].as_str(),
                None => name.as_str(),
            };
            Some((name?, pointer))
        })
    }

    /// Those that a built-in effect can be given: none stands in for one of its own.
    pub fn for_gallery(&self) -> Cow<'_, Textures> {
        let mut textures = Cow::Borrowed(self);
        for (name, _) in Texture::BUILT_IN.iter().filter(|it| self.0.contains_key(it.0)) {
            textures.to_mut().0.remove(*name);
        }
        textures
    }

    /// The size of each that a program draws with.
    pub fn pixels_in(&self, program: &Program) -> BTreeMap<AssetHash, u64> {
        let size = |hash: &AssetHash| {
            let image = self.0.values().find(|image| image.hash == *hash)?;
            Some((hash.clone(), u64::from(image.width) * u64::from(image.height)))
        };
        program.textures().filter_map(size).collect()
    }

    /// Those with some names, as written. Without `has_shapes` no `image` module can use them.
    pub fn only<'a>(&self, names: impl Iterator<Item = &'a str>, has_shapes: bool) -> Textures {
        let copy = |(name, image): (&String, &Arc<Image>)| {
            let bare =
                || Image { silhouette: Silhouette::default(), hash: image.hash.clone(), ..**image };
            (name.clone(), if has_shapes { image.clone() } else { Arc::new(bare()) })
        };
        Textures(
            names.filter_map(|name| self.0.get_key_value(Self::stem(name))).map(copy).collect(),
        )
    }

    /// A stored or a built-in texture.
    pub(crate) fn named(&self, node: &Node) -> Result<Texture> {
        let name = node.text()?;
        let stored = self.0.get(Self::stem(name)).map(|image| Texture::Stored(image.hash.clone()));
        let built_in = || Texture::BUILT_IN.into_iter().find(|it| it.0 == name).map(|it| it.1);
        let known = self.0.keys().map(String::as_str).chain(Texture::BUILT_IN.map(|it| it.0));
        stored.or_else(built_in).ok_or_else(|| absent(node, "texture", name, known))
    }

    /// The height of a texture's frames over their width.
    pub(crate) fn aspect(&self, texture: &Texture, flipbook: Option<Flipbook>) -> f32 {
        let image = self.0.values().find(|it| Some(&it.hash) == texture.hash());
        let whole = image.map_or(1.0, |it| it.height as f32 / it.width as f32);
        whole * flipbook.map_or(1.0, |it| f32::from(it.columns) / f32::from(it.rows))
    }

    /// A mesh, and how many triangles it has.
    pub(crate) fn mesh(&self, node: &Node) -> Result<(Mesh, u32)> {
        let names = Vec::from_iter(Mesh::BUILT_IN.iter().enumerate().map(|(at, it)| (it.0, at)));
        let mesh = Mesh::BUILT_IN[node.choice("mesh", &names)?].1.clone();
        let triangles = Geometry::built_in(&mesh).map_or(0, Geometry::triangles);
        Ok((mesh, triangles))
    }

    pub(crate) fn image(&self, node: &Node) -> Result<&Image> {
        let name = node.text()?;
        let absent = || absent(node, "stored texture", name, self.0.keys().map(String::as_str));
        self.0.get(Self::stem(name)).map(Arc::as_ref).ok_or_else(absent)
    }
}

fn absent<'a>(
    node: &Node,
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> FieldError {
    node.error(match check_name(Textures::stem(name)) {
        Ok(()) => unknown(what, name, known),
        Err(rule) => format!(
            "{rule}. It may end in .png, .jpg, .jpeg or .webp, \
             and a file must lie beside its effect"
        ),
    })
}
