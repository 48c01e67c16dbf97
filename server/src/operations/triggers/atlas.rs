//! Packs still and animated pictures into one flipbook, in which each particle plays one of them.
//!
//! The cells hold the first frame of each picture, then the second of each, and so on. All share one
//! loop, which is as long as the longest animation. A shorter one plays a whole number of times in it.

use std::io::Cursor;

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::imageops::{self, FilterType};
use image::{
    AnimationDecoder, DynamicImage, Frames, ImageDecoder, ImageFormat, ImageReader, ImageResult,
    Limits, RgbaImage,
};
use sparkcast_effect::Image;
use sparkcast_protocol::Flipbook;

/// Of a file, in pixels.
const MAX_SIDE: u32 = 2048;
/// An animation is cut short after so many pixels, frames or seconds.
const MAX_PIXELS: u32 = 1 << 25;
const MAX_FRAMES: u32 = 300;
const MAX_SECONDS: f64 = 10.0;
const MAX_FPS: f64 = 30.0;
/// Cells shrink to this before an animation loses frames.
const SMALL_CELL: u32 = 64;
const LARGEST_CELL: u32 = 128;
const ATLAS_SIDE: u32 = 1536;

/// Its frames, each with the second at which it ends.
pub(super) struct Picture(Vec<(RgbaImage, f64)>);

impl Picture {
    pub fn decode(file: &[u8]) -> Result<Picture, String> {
        let unreadable = |cause| format!("it is not a whole PNG, JPEG, WebP or GIF file: {cause}");
        let format = image::guess_format(file).map_err(unreadable)?;
        let size = ImageReader::with_format(Cursor::new(file), format).into_dimensions();
        let (width, height) = size.map_err(unreadable)?;
        if width.max(height) > MAX_SIDE || width.min(height) == 0 {
            return Err(format!(
                "it is {width}x{height}, and a side may have 1 to {MAX_SIDE} pixels"
            ));
        }
        let Some(frames) = animation(file, format).map_err(unreadable)? else {
            return Ok(Picture(vec![(at_most(Image::decode(file)?, LARGEST_CELL), 1.0)]));
        };
        let (mut kept, mut end) = (Vec::new(), 0.0);
        for frame in frames.take(MAX_FRAMES.min(MAX_PIXELS / (width * height)) as usize) {
            let frame = frame.map_err(unreadable)?;
            // As browsers play a frame that has next to no delay.
            end += Some(std::time::Duration::from(frame.delay()).as_secs_f64())
                .filter(|it| *it > 0.0105)
                .unwrap_or(0.1);
            kept.push((at_most(frame.into_buffer(), LARGEST_CELL), end.min(MAX_SECONDS)));
            if end >= MAX_SECONDS {
                break;
            }
        }
        if kept.is_empty() { Err("it has no frames".to_owned()) } else { Ok(Picture(kept)) }
    }

    /// Nothing for a still one.
    fn seconds(&self) -> Option<f64> {
        self.0.last().filter(|_| self.0.len() > 1).map(|it| it.1)
    }

    /// The frame that it shows at a share of a loop of so many seconds.
    fn frame(&self, share: f64, period: f64) -> &RgbaImage {
        let time = self.seconds().map_or(0.0, |own| (share * (period / own).round()).fract() * own);
        &self.0[self.0.partition_point(|it| it.1 <= time).min(self.0.len() - 1)].0
    }
}

fn animation(file: &[u8], format: ImageFormat) -> ImageResult<Option<Frames<'_>>> {
    let file = Cursor::new(file);
    Ok(match format {
        ImageFormat::Gif => {
            // A frame may claim to be larger than its file.
            let (mut decoder, mut limits) = (GifDecoder::new(file)?, Limits::default());
            limits.max_alloc = Some(16 * u64::from(MAX_SIDE * MAX_SIDE));
            decoder.set_limits(limits)?;
            Some(decoder.into_frames())
        }
        ImageFormat::WebP => Some(WebPDecoder::new(file)?)
            .filter(WebPDecoder::has_animation)
            .map(|it| it.into_frames()),
        ImageFormat::Png => match PngDecoder::new(file)? {
            decoder if decoder.is_apng()? => Some(decoder.apng()?.into_frames()),
            _ => None,
        },
        _ => None,
    })
}

fn at_most(pixels: RgbaImage, side: u32) -> RgbaImage {
    if pixels.width().max(pixels.height()) > side { fitted(&pixels, side) } else { pixels }
}

/// With a longer side of so many pixels.
fn fitted(pixels: &RgbaImage, side: u32) -> RgbaImage {
    let longer = pixels.width().max(pixels.height());
    if longer == side {
        return pixels.clone();
    }
    let [width, height] = [pixels.width(), pixels.height()].map(|it| (it * side).div_ceil(longer));
    // The colours of clear pixels must not bleed into the edges.
    let mut light = DynamicImage::from(pixels.clone()).into_rgba32f();
    light.pixels_mut().for_each(|it| (0..3).for_each(|channel| it[channel] *= it[3]));
    let mut light = imageops::resize(&light, width, height, FilterType::Triangle);
    light.pixels_mut().for_each(|it| (0..3).for_each(|channel| it[channel] /= it[3].max(1e-6)));
    DynamicImage::from(light).into_rgba8()
}

/// The atlas, and its PNG file.
pub(super) fn pack(pictures: &[Picture]) -> Result<(Image, Vec<u8>), String> {
    let (count, rate) =
        (pictures.len() as u32, |it: &Picture| Some(it.0.len() as f64 / it.seconds()?));
    let period = pictures.iter().filter_map(Picture::seconds).fold(0.0, f64::max);
    let fps = pictures.iter().filter_map(rate).fold(0.0, f64::max).min(MAX_FPS);
    let most = (ATLAS_SIDE / SMALL_CELL).pow(2) / count;
    let frames = ((period * fps).round() as u32).clamp(1, most);
    let cells = count * frames;
    let columns = f64::from(cells).sqrt().ceil() as u32;
    let rows = cells.div_ceil(columns);
    let sides = pictures.iter().map(|it| it.0[0].0.width().max(it.0[0].0.height()));
    let side = sides.fold(1, u32::max).min(ATLAS_SIDE / columns);

    let mut atlas = RgbaImage::new(columns * side, rows * side);
    for (first, picture) in (0..).zip(pictures) {
        let mut last: Option<(&RgbaImage, RgbaImage)> = None;
        for frame in 0..frames {
            let source = picture.frame((f64::from(frame) + 0.5) / f64::from(frames), period);
            last.take_if(|it| !std::ptr::eq(it.0, source));
            let (_, pixels) = last.get_or_insert_with(|| (source, fitted(source, side)));
            let cell = frame * count + first;
            let x = cell % columns * side + (side - pixels.width()) / 2;
            let y = cell / columns * side + (side - pixels.height()) / 2;
            imageops::replace(&mut atlas, pixels, x.into(), y.into());
        }
    }
    let flipbook = (cells > 1).then(|| Flipbook {
        columns: columns as u16,
        rows: rows as u16,
        frames: cells as u16,
        fps: Some(if frames > 1 { (f64::from(frames) / period) as f32 } else { 0.0 }),
        random_start: true,
        is_blended: false,
        skip: (count - 1) as u8,
    });
    let mut file = Vec::new();
    atlas.write_to(&mut Cursor::new(&mut file), ImageFormat::Png).map_err(|it| it.to_string())?;
    Ok((Image::atlas(&file, atlas.dimensions(), flipbook), file))
}
