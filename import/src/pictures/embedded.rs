//! The pictures inside Particle Designer's files.

use std::io::{Cursor, Read};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use flate2::read::{GzDecoder, ZlibDecoder};
use image::RgbaImage;
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

use super::{Picture, check_size};

const MAX_BYTES: u64 = 32 << 20;
const ASSOCIATED_ALPHA: u16 = 1;

/// The file in base64, which is usually compressed too.
pub(crate) fn unpack(text: &str) -> Result<Vec<u8>, String> {
    let lenient = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    let text: String = text.split_whitespace().collect();
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient)
        .decode(text)
        .map_err(|error| format!("not base64: {error}"))?;
    let packed: Box<dyn Read> = match bytes[..] {
        [0x1f, 0x8b, ..] => Box::new(GzDecoder::new(&bytes[..])),
        [0x78, ..] => Box::new(ZlibDecoder::new(&bytes[..])),
        _ => Box::new(&bytes[..]),
    };
    let mut file = Vec::new();
    match packed
        .take(MAX_BYTES + 1)
        .read_to_end(&mut file)
        .map_err(|error| format!("damaged: {error}"))? as u64
    {
        ..=MAX_BYTES => Ok(file),
        _ => Err(format!("over {MAX_BYTES} bytes once unpacked")),
    }
}

/// Its pixels, if it is a TIFF file.
pub(super) fn tiff(file: &[u8]) -> Option<Result<RgbaImage, String>> {
    let read = || -> Result<RgbaImage, Box<dyn std::error::Error>> {
        let mut decoder = Decoder::new(Cursor::new(file))?;
        let (width, height) = decoder.dimensions()?;
        check_size((width, height))?;
        let channels = match decoder.colortype()? {
            ColorType::Gray(8) => 1,
            ColorType::GrayA(8) | ColorType::Multiband { bit_depth: 8, num_samples: 2 } => 2,
            ColorType::RGB(8) => 3,
            ColorType::RGBA(8) => 4,
            other => return Err(format!("its pixels are {other:?}").into()),
        };
        let is_premultiplied =
            decoder.get_tag_u16_vec(Tag::ExtraSamples).is_ok_and(|it| it == [ASSOCIATED_ALPHA]);
        let DecodingResult::U8(samples) = decoder.read_image()? else {
            return Err("its samples are not bytes".into());
        };
        let pixels = samples.chunks_exact(channels).flat_map(|pixel| match *pixel {
            [red, green, blue, alpha] => [red, green, blue, alpha],
            [red, green, blue] => [red, green, blue, 255],
            _ => [pixel[0], pixel[0], pixel[0], pixel.get(1).copied().unwrap_or(255)],
        });
        let pixels = RgbaImage::from_vec(width, height, pixels.collect())
            .filter(|it| !it.is_empty())
            .ok_or("it lacks pixels")?;
        Ok(if is_premultiplied {
            RgbaImage::clone(&Picture::from(pixels).straightened().pixels)
        } else {
            pixels
        })
    };
    let is_tiff = file.starts_with(b"II*\0") || file.starts_with(b"MM\0*");
    is_tiff.then(|| read().map_err(|error| format!("not a TIFF file that can be read: {error}")))
}
