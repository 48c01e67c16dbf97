//! The options of every command that reads another tool's file.

use anyhow::{Result, ensure};
use sparkcast_import::Options;

const HEADING: &str = "For another tool's file";

#[derive(clap::Args)]
pub struct ImportFlags {
    #[command(flatten)]
    unscaled: UnscaledFlags,
    /// Multiply every length, such as by 0.01 to turn pixels into metres
    #[arg(long, help_heading = HEADING, default_value_t = 1.0, value_parser = scale)]
    scale: f64,
}

/// For `spawn`, whose `--scale` is the emitter's.
#[derive(clap::Args)]
pub struct UnscaledFlags {
    /// Mirror the motion, for a file that was made with y the other way
    #[arg(long, help_heading = HEADING)]
    flip_y: bool,
    /// One emitter of a Godot scene by its node path, where `.` is the root [default: all], or of an SDL XML file
    /// [default: the first]
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    emitter: Option<String>,
    /// A picture beside a Pixi file that names none. With several, each particle draws one
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    texture: Vec<String>,
}

fn scale(text: &str) -> Result<f64, String> {
    let scale = text.parse().ok().filter(|scale| Options::SCALES.contains(scale));
    scale
        .ok_or_else(|| format!("expected {} to {}", Options::SCALES.start(), Options::SCALES.end()))
}

impl ImportFlags {
    pub fn options(&self) -> Options {
        let mut options = self.unscaled.options();
        options.scale = self.scale;
        options
    }
}

impl UnscaledFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.flip_y = self.flip_y;
        (options.emitter, options.textures) = (self.emitter.clone(), self.texture.clone());
        options
    }
}

/// Fails if any was given for something that is not imported, where it would do nothing.
pub fn refuse(options: &Options, what: &str) -> Result<()> {
    let flags = [
        ("--flip-y", options.flip_y),
        ("--scale", options.scale != 1.0),
        ("--emitter", options.emitter.is_some()),
        ("--texture", !options.textures.is_empty()),
    ];
    let given: Vec<_> = flags.into_iter().filter(|it| it.1).map(|it| it.0).collect();
    ensure!(
        given.is_empty(),
        "only another tool's file takes {}, and this is {what}",
        given.join(" and ")
    );
    Ok(())
}
