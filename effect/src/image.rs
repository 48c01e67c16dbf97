//! What the compiler needs of a picture.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};
use serde::{Deserialize, Serialize};
use sparkcast_protocol::{AssetHash, Flipbook};

/// The most cells along a silhouette's longer side.
const MAX_CELLS: u32 = 256;
/// The most runs in one. A busier picture gets larger cells.
const MAX_RUNS: usize = 2048;

/// What the compiler needs of a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// The name of its file's content.
    pub hash: AssetHash,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// How it is played wherever it is drawn, if it is an atlas of several pictures or frames.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flipbook: Option<Flipbook>,
    pub(crate) silhouette: Silhouette,
}

/// Where a picture is at least half opaque or a text has ink, on a grid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Silhouette {
    pub columns: u32,
    pub rows: u32,
    /// Each is a row from the top, a first column and a number of columns.
    pub runs: Vec<[u32; 3]>,
}

impl Image {
    /// Reads a PNG, JPEG or WebP file.
    pub fn read(bytes: &[u8]) -> Result<Image, String> {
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
            flipbook: None,
            silhouette,
        })
    }

    /// A file that can be drawn, and has no shape for particles to be born on.
    pub fn atlas(bytes: &[u8], (width, height): (u32, u32), flipbook: Option<Flipbook>) -> Image {
        let (hash, silhouette) = (AssetHash::of(bytes), Silhouette::default());
        Image { hash, width, height, flipbook, silhouette }
    }

    /// A file's width and height, from its header: a tiny file can claim billions of pixels.
    pub fn dimensions(bytes: &[u8]) -> Result<[u32; 2], String> {
        let format = format_of(bytes)?;
        let reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.into_dimensions().map(Into::into).map_err(unreadable)
    }

    /// A file's pixels, upright, as sRGB and alpha.
    pub fn decode(bytes: &[u8]) -> Result<RgbaImage, String> {
        Image::decode_deep(bytes).map(DynamicImage::into_rgba8)
    }

    /// Likewise, with as many bits as it has.
    pub(crate) fn decode_deep(bytes: &[u8]) -> Result<DynamicImage, String> {
        let format = format_of(bytes)?;
        // The reader's default limits refuse a tiny file that claims billions of pixels.
        let reader = || ImageReader::with_format(Cursor::new(bytes), format);
        let mut pixels = reader().decode().map_err(unreadable)?;
        let orientation = reader().into_decoder().and_then(|mut decoder| decoder.orientation());
        pixels.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
        match pixels.width().min(pixels.height()) {
            0 => Err("a picture with no pixels".to_owned()),
            _ => Ok(pixels),
        }
    }
}

fn format_of(bytes: &[u8]) -> Result<ImageFormat, String> {
    match image::guess_format(bytes).map_err(unreadable)? {
        // It would lose all frames but its first.
        ImageFormat::Gif => Err(unreadable("it is a GIF")),
        format => Ok(format),
    }
}

fn unreadable(error: impl std::fmt::Display) -> String {
    format!("not a whole PNG, JPEG or WebP file: {error}")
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
