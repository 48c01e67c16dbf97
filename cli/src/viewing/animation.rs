//! Writes pictures as a GIF, an animated PNG, a video or numbered files, one at a time.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use sparkcast_viewer::{Picture, Size};

use super::video;

/// A GIF counts in hundredths of a second, and browsers slow down frames shorter than two.
const MAX_GIF_FPS: f64 = 50.0;
/// The palette is learnt from one pixel in this many.
const PALETTE_STRIDE: i32 = 5;
/// Fainter light than this, of 255, is not worth an opaque pixel.
const FAINTEST_IN_GIF: u8 = 4;

#[derive(Clone, Copy)]
pub struct Clip {
    pub size: Size,
    pub fps: f64,
    pub frames: u32,
}

/// Reads `--fps`.
pub fn frame_rate(text: &str, most: f64) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (1.0..=most).contains(rate));
    rate.ok_or_else(|| format!("expected 1 to {most} frames a second, such as 60 or 29.97"))
}

/// A frame's seconds as the fraction of 16-bit numbers that is nearest, in its lowest terms.
fn frame_delay(fps: f64) -> (u16, u16) {
    let frames_in = |seconds: u16| (fps * f64::from(seconds)).round();
    let error = |seconds: u16| (frames_in(seconds) / f64::from(seconds) - fps).abs();
    let spans = 1..=(f64::from(u16::MAX) / fps) as u16;
    let seconds = spans.min_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(1);
    (seconds, frames_in(seconds) as u16)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What comes before `%04d` or `%d` in a file's name, the number's width, and what comes after.
fn numbering(path: &Path) -> Option<(&str, usize, &str)> {
    let (before, rest) = path.file_name()?.to_str()?.split_once('%')?;
    let (width, after) = rest.split_once('d')?;
    Some((before, if width.is_empty() { 0 } else { width.parse::<u8>().ok()?.into() }, after))
}

/// Whether only an animation could have this name.
pub fn is_named_by(path: &Path) -> bool {
    numbering(path).is_some() || ["gif", "apng", "mp4", "webm", "mov"].contains(&&*extension(path))
}

pub fn save(
    path: &Path,
    clip: Clip,
    pictures: impl Iterator<Item = Result<Picture>>,
) -> Result<()> {
    match (&*extension(path), numbering(path)) {
        ("png", Some((before, width, after))) => {
            pictures.enumerate().try_for_each(|(number, picture)| {
                Ok(picture?
                    .save(&path.with_file_name(format!("{before}{number:0width$}{after}")))?)
            })
        }
        ("png" | "apng", None) => save_apng(path, clip, pictures),
        ("gif", None) => save_gif(path, clip, pictures),
        (format @ ("mp4" | "webm" | "mov"), None) => video::save((path, format), clip, pictures),
        _ => bail!(
            "an animation is a .gif, a .png or .apng, an .mp4, a .webm, a .mov, or numbered frames such as frame-%04d.png"
        ),
    }
}

fn save_apng(
    path: &Path,
    clip: Clip,
    pictures: impl Iterator<Item = Result<Picture>>,
) -> Result<()> {
    let mut encoder =
        png::Encoder::new(BufWriter::new(File::create(path)?), clip.size.width, clip.size.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.set_animated(clip.frames, 0)?;
    let (seconds, frames) = frame_delay(clip.fps);
    encoder.set_frame_delay(seconds, frames)?;
    let mut writer = encoder.write_header()?;
    for picture in pictures {
        writer.write_image_data(picture?.pixels.as_flattened())?;
    }
    Ok(writer.finish()?)
}

/// A GIF's pixel is either there or not. One that is has the colour that it shows over black.
fn opaque_or_clear([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    let shown = [red, green, blue].map(|it| ((u16::from(it) * u16::from(alpha) + 127) / 255) as u8);
    match alpha < 128 && shown.iter().all(|&it| it < FAINTEST_IN_GIF) {
        true => [0; 4],
        false => [shown[0], shown[1], shown[2], 255],
    }
}

fn save_gif(
    path: &Path,
    clip: Clip,
    pictures: impl Iterator<Item = Result<Picture>>,
) -> Result<()> {
    ensure!(
        clip.fps <= MAX_GIF_FPS,
        "a GIF can show {MAX_GIF_FPS} frames a second; use .png for more"
    );
    let (width, height) = (clip.size.width.try_into()?, clip.size.height.try_into()?);
    let mut encoder = gif::Encoder::new(BufWriter::new(File::create(path)?), width, height, &[])?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    // Each frame's start is rounded, and not its length, so that the whole keeps time.
    let start = |frame: u32| (f64::from(frame) * 100.0 / clip.fps).round() as u32;
    for (number, picture) in (0..).zip(pictures) {
        let mut pixels = picture?.pixels;
        pixels.iter_mut().for_each(|pixel| *pixel = opaque_or_clear(*pixel));
        let mut frame =
            gif::Frame::from_rgba_speed(width, height, pixels.as_flattened_mut(), PALETTE_STRIDE);
        (frame.delay, frame.dispose) =
            ((start(number + 1) - start(number)) as u16, gif::DisposalMethod::Background);
        encoder.write_frame(&frame)?;
    }
    Ok(encoder.into_inner()?.flush()?)
}
