//! Has ffmpeg write pictures as a video.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use sparkcast_viewer::{Picture, Size};

use super::animation::Clip;

/// Without these a player would guess the colours from the size.
const COLORS: &str =
    "-color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";
/// ProRes takes them from each frame.
const TAGS: &str =
    "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";

pub fn save(
    (path, format): (&Path, &str),
    clip: Clip,
    mut pictures: impl Iterator<Item = Result<Picture>>,
) -> Result<()> {
    let Size { width, height } = clip.size;
    let (codec, pixels) = match format {
        "mp4" => ("libx264 -crf 17 -preset veryfast -movflags +faststart", "yuv420p"),
        "webm" => {
            ("libvpx-vp9 -crf 24 -b:v 0 -deadline realtime -cpu-used 6 -row-mt 1", "yuva420p")
        }
        _ => ("prores_ks -profile:v 4444", "yuva444p10le"),
    };
    let has_alpha = format != "mp4";
    ensure!(has_alpha || width % 2 + height % 2 == 0, "an MP4's width and height must be even");
    let flatten = if has_alpha { "" } else { "format=gbrap,premultiply=inplace=1," };
    let arguments = format!(
        "-v error -y -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {} -i - \
         -vf {flatten}scale=out_color_matrix=bt709:out_range=tv,format={pixels},{TAGS} {COLORS} -c:v {codec}",
        clip.fps
    );
    // A bare name could be read as an option or a protocol.
    let mut target = std::ffi::OsString::from("file:");
    target.push(path);
    let ffmpeg =
        Command::new("ffmpeg").args(arguments.split(' ')).arg(target).stdin(Stdio::piped()).spawn();
    let mut ffmpeg = ffmpeg.context("a video needs ffmpeg, which cannot be started")?;
    let mut input = ffmpeg.stdin.take().context("ffmpeg takes no input")?;
    let written =
        pictures.try_for_each(|it| anyhow::Ok(input.write_all(it?.pixels.as_flattened())?));
    drop(input);
    ensure!(ffmpeg.wait()?.success(), "ffmpeg has failed, and says why above");
    written
}
