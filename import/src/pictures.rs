//! Finds an effect's pictures, and makes its textures of them.

mod embedded;
mod sheet;

use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;

use image::imageops::{self, FilterType};
use image::{ImageFormat, ImageReader, RgbaImage};
use serde_json::{Value, json};
use sparkcast_effect::Image;

pub(crate) use self::embedded::unpack;
use crate::fields::{Warnings, quoted};
use crate::neighbours::MAX_BYTES;
use crate::written::MAX_FRAMES_A_SIDE;
use crate::{Neighbours, Texture, asset_name};

const MAX_SIDE: u32 = 4096;
/// Of all the pictures that one file has decoded or laid out.
const MAX_PIXELS: u64 = 48 << 20;
const MAX_NAMES: usize = 256;
/// Between the frames of a flipbook, so that they do not bleed.
const GUTTER: u32 = 2;

#[derive(Clone)]
pub(crate) struct Picture {
    pub pixels: Rc<RgbaImage>,
    /// The file that it came as, while that is one that a viewer reads and the pixels are unchanged.
    file: Option<Rc<[u8]>>,
}

/// A texture as a look names it.
#[derive(Clone)]
pub(crate) struct Sprite {
    /// `texture`, and any `flipbook`.
    pub look: Value,
    /// Of one frame, in pixels.
    pub size: [f64; 2],
}

pub(crate) struct Album<'a> {
    pub neighbours: &'a mut dyn Neighbours,
    warnings: Warnings,
    found: HashMap<String, Result<Picture, String>>,
    sheets: Option<Vec<Value>>,
    pixels: u64,
    textures: Vec<Texture>,
}

impl From<RgbaImage> for Picture {
    fn from(pixels: RgbaImage) -> Picture {
        Picture { pixels: Rc::new(pixels), file: None }
    }
}

impl Picture {
    fn decode(file: Vec<u8>) -> Result<Picture, String> {
        if let Some(tiff) = embedded::tiff(&file) {
            return tiff.map(Picture::from);
        }
        let reader = ImageReader::new(Cursor::new(&file)).with_guessed_format().ok();
        reader.and_then(|it| it.into_dimensions().ok()).map(check_size).transpose()?;
        Ok(Picture { pixels: Rc::new(Image::decode(&file)?), file: Some(file.into()) })
    }

    pub fn crop(&self, [x, y, width, height]: [u32; 4]) -> Option<Picture> {
        let part = imageops::crop_imm(&*self.pixels, x, y, width, height).to_image();
        (!part.is_empty()).then(|| part.into())
    }

    /// With each colour channel changed by its pixel's alpha.
    pub fn map(&self, change: fn(u32, u32) -> u32) -> Picture {
        let mut pixels = RgbaImage::clone(&self.pixels);
        for pixel in pixels.pixels_mut() {
            let alpha = pixel[3].into();
            pixel.0[..3]
                .iter_mut()
                .for_each(|channel| *channel = change((*channel).into(), alpha).min(255) as u8);
        }
        pixels.into()
    }

    pub fn premultiplied(&self) -> Picture {
        self.map(|channel, alpha| (channel * alpha + 127) / 255)
    }

    pub fn straightened(&self) -> Picture {
        self.map(|channel, alpha| (channel * 255 + alpha / 2) / alpha.max(1))
    }
}

fn check_size((width, height): (u32, u32)) -> Result<(), String> {
    match width.max(height) {
        ..=MAX_SIDE => Ok(()),
        _ => Err(format!("{width}x{height}, and a picture may have {MAX_SIDE} pixels a side")),
    }
}

impl<'a> Album<'a> {
    pub fn new(neighbours: &'a mut dyn Neighbours, warnings: Warnings) -> Album<'a> {
        Album {
            neighbours,
            warnings,
            found: HashMap::new(),
            sheets: None,
            pixels: 0,
            textures: Vec::new(),
        }
    }

    pub fn into_textures(self) -> Vec<Texture> {
        self.textures
    }

    pub fn decode(&mut self, file: Vec<u8>) -> Result<Picture, String> {
        self.spend(0).and_then(|()| Picture::decode(file)).and_then(|it| self.counted(it))
    }

    /// A picture beside the file or in a sprite sheet there, or why there is none.
    pub fn find(&mut self, name: &str) -> Result<Picture, String> {
        let path = name.trim().replace('\\', "/");
        if !self.found.contains_key(&path) && self.found.len() < MAX_NAMES {
            // A sheet that names itself finds this.
            self.found.insert(path.clone(), Err("not found".to_owned()));
            let found = match self.neighbours.read(&path) {
                Some(file) if file.len() > MAX_BYTES => {
                    Err(format!("over {} MiB", MAX_BYTES >> 20))
                }
                Some(file) => self.decode(file),
                None => self
                    .frame(&path)
                    .ok_or_else(|| "not found".to_owned())
                    .and_then(|it| self.counted(it)),
            };
            self.found.insert(path.clone(), found);
        }
        let found =
            self.found.get(&path).cloned().unwrap_or_else(|| Err("one name too many".to_owned()));
        found.map_err(|cause| format!("{:?} is {cause}", quoted(name)))
    }

    /// Those that can be found. Each of the others is a warning about `key`.
    pub fn find_all(&mut self, key: &str, names: &[String]) -> Vec<Picture> {
        let (found, mut pictures) =
            (names.iter().map(|name| self.find(name)).collect::<Vec<_>>(), Vec::new());
        let outcome =
            if found.iter().any(Result::is_ok) { "it is left out" } else { "a dot is drawn" };
        for picture in found {
            picture.map_or_else(
                |cause| self.warnings.add(key, format_args!("{cause}, so {outcome}")),
                |it| pictures.push(it),
            );
        }
        pictures
    }

    /// A texture of one picture, or a flipbook of several. With `is_stretched` each fills its frame.
    pub fn sprite(&mut self, key: &str, frames: &[Picture], is_stretched: bool) -> Option<Sprite> {
        let most = |side: fn(&RgbaImage) -> u32| frames.iter().map(|it| side(&it.pixels)).max();
        let (size, count) =
            ([most(RgbaImage::width)?, most(RgbaImage::height)?], frames.len() as u32);
        let cell = size.map(|side| side + if is_stretched { 0 } else { 2 * GUTTER });
        let columns = f64::from(count).sqrt().ceil() as u32;
        let [width, height] =
            [columns.saturating_mul(cell[0]), count.div_ceil(columns).saturating_mul(cell[1])];
        let room = self.reserve([width, height]);
        if count == 1 || columns > MAX_FRAMES_A_SIDE || room.is_err() {
            if count > 1 {
                self.warnings
                    .add(key, "its pictures do not fit one texture, so only the first is drawn");
            }
            let size = [frames[0].pixels.width(), frames[0].pixels.height()].map(f64::from);
            return Some(Sprite { look: json!({ "texture": self.store(&frames[0]) }), size });
        }
        let mut sheet = RgbaImage::new(width, height);
        for (index, Picture { pixels, .. }) in (0..).zip(frames) {
            let stretched = is_stretched
                .then(|| imageops::resize(&**pixels, size[0], size[1], FilterType::Triangle));
            let frame = stretched.as_ref().unwrap_or(pixels);
            let x = index % columns * cell[0] + (cell[0] - frame.width()) / 2;
            let y = index / columns * cell[1] + (cell[1] - frame.height()) / 2;
            imageops::replace(&mut sheet, frame, x.into(), y.into());
        }
        let flipbook =
            json!({ "columns": columns, "rows": count.div_ceil(columns), "frames": count });
        Some(Sprite {
            look: json!({ "texture": self.store(&sheet.into()), "flipbook": flipbook }),
            size: cell.map(f64::from),
        })
    }

    /// Makes room for a picture that is about to be drawn.
    pub fn reserve(&mut self, [width, height]: [u32; 2]) -> Result<(), String> {
        check_size((width, height)).and_then(|()| self.spend(u64::from(width) * u64::from(height)))
    }

    /// Gives its name as a texture.
    pub fn store(&mut self, picture: &Picture) -> String {
        let file = picture.file.as_deref().map_or_else(|| png(&picture.pixels), <[u8]>::to_vec);
        let ending = image::guess_format(&file).unwrap_or(ImageFormat::Png).extensions_str()[0];
        let name = asset_name(&file, ending);
        if self.textures.iter().all(|it| it.name != name) {
            self.textures.push(Texture { name: name.clone(), file });
        }
        name
    }

    fn counted(&mut self, picture: Picture) -> Result<Picture, String> {
        self.spend(picture.pixels.len() as u64 / 4).map(|()| picture)
    }

    fn spend(&mut self, pixels: u64) -> Result<(), String> {
        self.pixels += pixels;
        if self.pixels <= MAX_PIXELS {
            Ok(())
        } else {
            Err("more than the pixels that one effect may have".to_owned())
        }
    }
}

impl Sprite {
    /// The default dot, taken to be this many pixels wide.
    pub fn dot(pixels: f64) -> Sprite {
        Sprite { look: json!({}), size: [pixels; 2] }
    }

    /// Has each particle keep one of its frames.
    pub fn shuffle(&mut self) {
        if let Some(flipbook) = self.look.get_mut("flipbook") {
            (flipbook["fps"], flipbook["random_start"]) = (json!(0), json!(true));
        }
    }

    /// Its look, blended as its runtime does, with a width and the height that keeps its shape.
    pub fn sized(self, width: Value) -> Value {
        let (Sprite { mut look, size }, mut height) = (self, width.clone());
        if size[0] != size[1] {
            crate::transform::multiply(&mut height, size[1] / size[0]);
            look["height"] = height;
        }
        (look["size"], look["color_space"]) = (width, json!("srgb"));
        look
    }
}

fn png(pixels: &RgbaImage) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    pixels
        .write_to(&mut file, ImageFormat::Png)
        .expect("a picture with pixels can be written to memory");
    file.into_inner()
}
