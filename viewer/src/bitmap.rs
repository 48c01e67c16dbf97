//! Makes a picture file ready for the GPU.

use std::array;
use std::sync::LazyLock;

use sparkcast_effect::Image;
use sparkcast_protocol::{AssetHash, to_linear};

use crate::{Error, Size};

/// Every adapter takes textures of this size.
const MAX_SIDE: u32 = 2048;

static DECODED: LazyLock<[u16; 256]> = LazyLock::new(|| {
    array::from_fn(|byte| (to_linear(byte as f64 / 255.0) * 65_535.0).round() as u16)
});
static ENCODED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let edges: Vec<_> =
        (0..255).map(|byte| to_linear((f64::from(byte) + 0.5) / 255.0) * 65_535.0).collect();
    (0..=u16::MAX).map(|light| edges.partition_point(|&edge| edge <= light.into()) as u8).collect()
});

/// A stored texture, decoded and with its mipmaps.
#[derive(Clone)]
pub struct Bitmap {
    pub(crate) hash: AssetHash,
    pub(crate) size: Size,
    /// Each level in turn, as sRGB: multiplied by its alpha in linear light, and then as it came.
    pub(crate) chains: [Vec<[u8; 4]>; 2],
}

impl Bitmap {
    /// Reads a PNG, JPEG or WebP file. A large one takes longer than a frame.
    pub fn decode(file: &[u8]) -> Result<Bitmap, Error> {
        let image = Image::decode(file).map_err(Error::Picture)?;
        let (full, pixels) =
            (Size { width: image.width(), height: image.height() }, image.as_chunks::<4>().0);
        let [(size, weighted), (_, as_given)] = [true, false].map(|is_weighted| {
            let light = |&[red, green, blue, alpha]: &[u8; 4]| {
                let weight = if is_weighted { u32::from(alpha) } else { 255 };
                let channel = |byte: u8| {
                    ((u32::from(DECODED[usize::from(byte)]) * weight + 127) / 255) as u16
                };
                [channel(red), channel(green), channel(blue), u16::from(alpha) * 257]
            };
            chain(full, pixels.iter().map(light).collect())
        });
        Ok(Bitmap { hash: AssetHash::of(file), size, chains: [weighted, as_given] })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.chains.iter().map(|chain| size_of_val(&chain[..])).sum()
    }
}

/// Every level that fits, and the first one's size.
fn chain(mut size: Size, mut level: Vec<[u16; 4]>) -> (Size, Vec<[u8; 4]>) {
    // In one step, so that the edges of a flipbook's cells do not drift.
    let halvings = (0..).take_while(|it| size.width.max(size.height) >> it > MAX_SIDE).count();
    if halvings > 0 {
        (size, level) = halve(size, &level, halvings);
    }
    let encode = |&[red, green, blue, alpha]: &[u16; 4]| {
        let channel = |light: u16| ENCODED[usize::from(light)];
        [channel(red), channel(green), channel(blue), ((u32::from(alpha) + 128) / 257) as u8]
    };
    let (first, mut texels) = (size, level.iter().map(encode).collect::<Vec<_>>());
    while level.len() > 1 {
        (size, level) = halve(size, &level, 1);
        texels.extend(level.iter().map(encode));
    }
    // Growing has doubled its room, and a viewer keeps it for long.
    texels.shrink_to_fit();
    (first, texels)
}

/// The mip level so many further on. Each texel is the mean of those that it covers.
pub(crate) fn halve(size: Size, texels: &[[u16; 4]], times: usize) -> (Size, Vec<[u16; 4]>) {
    let half = Size { width: (size.width >> times).max(1), height: (size.height >> times).max(1) };
    let covered = |at: u32, halved: u32, whole: u32| {
        let edge = |at: u32| (u64::from(at) * u64::from(whole) / u64::from(halved)) as usize;
        edge(at)..edge(at + 1)
    };
    let mean = |texel: u32| {
        let rows = covered(texel / half.width, half.height, size.height);
        let columns = covered(texel % half.width, half.width, size.width);
        let (count, mut sums) = ((rows.len() * columns.len()) as u32, [0; 4]);
        for texel in rows.flat_map(|row| &texels[row * size.width as usize..][columns.clone()]) {
            sums = array::from_fn(|channel| sums[channel] + u32::from(texel[channel]));
        }
        sums.map(|sum| ((sum + count / 2) / count) as u16)
    };
    (half, (0..half.width * half.height).map(mean).collect())
}
