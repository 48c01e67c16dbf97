//! A show's file, with the effects and the files beside it that it names, to be played with no server.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use sparkcast_client::{Client, Local, Replica};
use sparkcast_import::Options;
use sparkcast_json::check_name;
use sparkcast_protocol::{AssetKind, Stage, TICKS_PER_SECOND, Tick, Timeline};

use crate::effect_file::{self, AssetFile, EffectFile};

/// How long after its last cue a show may take to end by itself.
const LONGEST_ENDING: i64 = 600 * TICKS_PER_SECOND;

pub struct ShowFile {
    definition: Value,
    params: Value,
    seed: u32,
    /// Those that are not the gallery's.
    effects: BTreeMap<String, EffectFile>,
    /// What its cues name themselves.
    files: Vec<AssetFile>,
}

/// Every string in some JSON.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

impl ShowFile {
    /// One with no path names only what is built in.
    pub fn open(
        path: Option<&Path>,
        definition: Value,
        (params, seed): (Value, u32),
    ) -> Result<ShowFile> {
        let Some(path) = path else {
            let (effects, files) = Default::default();
            return Ok(ShowFile { definition, params, seed, effects, files });
        };
        // A parameter can stand for any name, so its values count wherever a cue has one.
        let values = Vec::from_iter([&definition["params"], &params].into_iter().flat_map(strings));
        let named = |key: &str| {
            let fields = definition["cues"].as_array().into_iter().flatten().map(|cue| &cue[key]);
            let names = fields.flat_map(|it| {
                if it.is_object() { [strings(it), values.clone()].concat() } else { strings(it) }
            });
            BTreeSet::from_iter(names)
        };
        let (mut effects, mut files) = (BTreeMap::new(), Vec::new());
        for name in named("effect").into_iter().filter(|it| check_name(it).is_ok()) {
            let file = path.with_file_name(format!("{name}.json"));
            if file.is_file() && file != path {
                effects.insert(name.to_owned(), effect_file::load(&file, &Options::default())?);
            }
        }
        for kind in AssetKind::ALL {
            for name in named(kind.noun()).into_iter().chain(named("params")) {
                effect_file::find_beside(path, (kind, name), &mut files, &mut Vec::new())
                    .map_err(anyhow::Error::msg)?;
            }
        }
        let show = ShowFile { definition, params, seed, effects, files };
        show.start(Stage::default()).with_context(|| path.display().to_string())?;
        Ok(show)
    }

    /// All that it and its effects name.
    pub fn files(&self) -> impl Iterator<Item = &AssetFile> {
        self.effects.values().flat_map(|it| &it.files).chain(&self.files)
    }

    /// A scene that begins it on tick 0.
    pub fn start(&self, stage: Stage) -> Result<Client> {
        let mut local = Local::new(stage);
        for file in self.files() {
            local.add_asset(file.kind, &file.name, &file.bytes)?;
        }
        for (name, file) in &self.effects {
            local = local.with_parsed_effect(name, file.effect.clone());
        }
        local.run(&self.definition, &self.params, self.seed)?;
        Ok(Client::local(local))
    }

    /// A tick soon after its cues have come and its particles have gone, if they do go.
    #[cfg_attr(not(feature = "viewer"), expect(dead_code, reason = "only an animation has an end"))]
    pub fn end(&self) -> Result<Option<Tick>> {
        let (mut client, mut timeline) = (self.start(Stage::default())?, Timeline::default());
        let last_cue = client.local_mut().map_or(Tick(0), |it| it.last_cue());
        let mut now = Tick(0);
        for tick in (last_cue.0 + 1..last_cue.0 + LONGEST_ENDING)
            .step_by(TICKS_PER_SECOND as usize)
            .map(Tick)
        {
            play(&mut client, &mut timeline, (std::mem::replace(&mut now, tick), tick));
            let mut editions =
                timeline.emitters().flat_map(|it| it.editions().map(move |edition| (it, edition)));
            if editions
                .all(|(it, edition)| timeline.last_death(edition) <= tick || it.is_cleared(tick))
            {
                return Ok(Some(tick));
            }
        }
        Ok(None)
    }
}

/// Brings a show's scene from one tick to a later one.
pub fn play(client: &mut Client, replica: &mut impl Replica, (from, to): (Tick, Tick)) {
    client.pass(std::time::Duration::from_micros((to.micros() - from.micros()).max(0) as u64));
    client.update(replica, drop);
}
