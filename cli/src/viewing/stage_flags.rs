//! The options that stand in for a scene's settings where there is no scene.

use serde_json::Value;
use sparkcast_json::Node;
use sparkcast_protocol::{Light, Stage, ToneMapping};

use crate::emitter_flags::position;

#[derive(clap::Args)]
pub struct StageFlags {
    /// The background: a CSS colour, such as transparent [default: black, or a recording's own]
    #[arg(long, value_name = "COLOR", value_parser = color)]
    pub background: Option<[u8; 4]>,
    /// How much glow is added around an effect's light [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = bloom)]
    bloom: Option<f32>,
    /// What becomes of light beyond white: soft, clip or filmic [default: soft]
    #[arg(long, value_name = "NAME", value_parser = tone_mapping)]
    tone_mapping: Option<ToneMapping>,
    /// The way that the sun shines on lit layers [default: down from the front left]
    #[arg(long, value_name = "X,Y[,Z]", value_parser = direction, allow_hyphen_values = true)]
    light: Option<[f32; 3]>,
}

fn color(text: &str) -> Result<[u8; 4], String> {
    Node::root(&Value::from(text)).color_bytes().map_err(|error| error.message)
}

fn direction(text: &str) -> Result<[f32; 3], &'static str> {
    let axes = position(text)?;
    let way = [0, 1, 2].map(|axis| axes[axis].as_f64().unwrap_or(0.0) as f32);
    if way == [0.0; 3] { Err("expected a direction that is not zero") } else { Ok(way) }
}

fn bloom(text: &str) -> Result<f32, String> {
    let share = text
        .parse::<f32>()
        .ok()
        .filter(|&share| (0.0..=Stage::MAX_BLOOM).contains(&f64::from(share)));
    share.ok_or_else(|| format!("expected 0 to {}", Stage::MAX_BLOOM))
}

fn tone_mapping(text: &str) -> Result<ToneMapping, String> {
    Node::root(&Value::from(text))
        .choice("tone mapping", &ToneMapping::ALL)
        .map_err(|error| error.message)
}

impl StageFlags {
    pub fn refuse_for(&self, what: &str) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.background.is_none(),
            "{what} has its own background, bloom, light and tone mapping"
        );
        self.take_only_background(what)
    }

    pub fn take_only_background(&self, what: &str) -> anyhow::Result<()> {
        let is_given = self.bloom.is_some() || self.tone_mapping.is_some() || self.light.is_some();
        anyhow::ensure!(!is_given, "{what} has its own bloom, light and tone mapping");
        Ok(())
    }

    pub fn stage(&self) -> Stage {
        let plain = Stage::default();
        plain
            .with_background(self.background.unwrap_or(plain.background))
            .with_bloom(self.bloom.unwrap_or(plain.bloom))
            .with_light(Light { direction: self.light, ..plain.light })
            .with_tone_mapping(self.tone_mapping.unwrap_or(plain.tone_mapping))
    }
}
