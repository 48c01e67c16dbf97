//! A scene's settings. Logs and checkpoints hold them, so a field that is added needs a default.

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Light, SceneCamera, Stage, ToneMapping};

use crate::Refusal;

/// A scene's settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Microseconds from a command to its effect, so that events reach viewers in time.
    pub lead: i64,
    /// The most particles that its emitters together may have alive.
    pub budget: u32,
    /// What viewers draw with.
    pub stage: Stage,
    /// Whether it can be viewed without a token.
    pub public: bool,
    /// Microseconds from one audit of its viewers to the next, or 0 for none.
    pub audit: i64,
    /// In units a second, and the axes of the API.
    #[serde(default)]
    pub wind: [f64; 3],
    /// The share of that by which gusts add to it and take from it.
    #[serde(default)]
    pub gusts: f64,
}

impl Settings {
    /// The longest `lead`.
    pub const MAX_LEAD: i64 = 2_000_000;
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            lead: 50_000,
            budget: 4_000_000,
            stage: Stage::default(),
            public: false,
            audit: 10_000_000,
            wind: [0.0; 3],
            gusts: 0.0,
        }
    }
}

/// New values for some [`Settings`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SettingsPatch {
    /// See [`Settings::lead`].
    pub lead: Option<i64>,
    /// See [`Settings::budget`].
    pub budget: Option<u32>,
    /// See [`Stage::background`].
    pub background: Option<[u8; 4]>,
    /// See [`Stage::bloom`].
    pub bloom: Option<f32>,
    /// See [`Stage::tone_mapping`].
    pub tone_mapping: Option<ToneMapping>,
    /// See [`Stage::light`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub light: Option<Light>,
    /// See [`Stage::camera`].
    pub camera: Option<SceneCamera>,
    /// Whether the camera is taken away, unless there is a new one.
    pub drop_camera: bool,
    /// See [`Stage::y_down`].
    pub y_down: Option<bool>,
    /// See [`Settings::public`].
    pub public: Option<bool>,
    /// See [`Settings::audit`].
    pub audit: Option<i64>,
    /// See [`Settings::wind`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wind: Option<[f64; 3]>,
    /// See [`Settings::gusts`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gusts: Option<f64>,
    /// What its camera or its light was worked out from, which the scene must still have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub based_on: Option<Stage>,
}

impl SettingsPatch {
    pub(crate) fn check(&self, Settings { stage, .. }: &Settings) -> Result<(), Refusal> {
        let basis = |it: &Stage| (it.camera, it.y_down, self.light.and(Some(it.light)));
        match self.based_on {
            Some(base) if basis(&base) != basis(stage) => Err(Refusal::Outdated),
            _ => Ok(()),
        }
    }

    /// The settings after this patch.
    pub fn onto(self, settings: Settings) -> Settings {
        let stage = settings.stage;
        // The wind keeps its way when the axis turns.
        let kept =
            stage.with_y_down(self.y_down.is_some_and(|it| it != stage.y_down)).flip(settings.wind);
        Settings {
            lead: self.lead.unwrap_or(settings.lead),
            budget: self.budget.unwrap_or(settings.budget),
            public: self.public.unwrap_or(settings.public),
            audit: self.audit.unwrap_or(settings.audit),
            wind: self.wind.unwrap_or(kept),
            gusts: self.gusts.unwrap_or(settings.gusts),
            stage: stage
                .with_background(self.background.unwrap_or(stage.background))
                .with_bloom(self.bloom.unwrap_or(stage.bloom))
                .with_tone_mapping(self.tone_mapping.unwrap_or(stage.tone_mapping))
                .with_light(self.light.unwrap_or(stage.light))
                .with_camera(self.camera.or(stage.camera.filter(|_| !self.drop_camera)))
                .with_y_down(self.y_down.unwrap_or(stage.y_down)),
        }
    }
}
