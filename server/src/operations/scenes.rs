//! Lists, makes, changes and deletes scenes, and lists their viewers.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_json::{self as json, Node};
use sparkcast_protocol::{Clearance, Program, Stage, Tick, ToneMapping};
use sparkcast_scene::requests::props;
use sparkcast_scene::requests::schema::{keys, name_schema, object};
use sparkcast_scene::{Command, Outcome, Preload, Refusal, Scene, Settings, SettingsPatch};

use super::app::{App, submit};
use super::callers::Caller;
use super::camera;
use super::lists::Page;
use super::problem::{Problem, Result};
use super::{edits, light};
use crate::scenes::{Host, Presence, Services};
use crate::storage::ViewerQuery;

/// In seconds. A scene's history is kept for that much beyond its ten seconds.
const MAX_LEAD: f64 = Settings::MAX_LEAD as f64 / 1e6;
const MAX_AUDIT: f64 = 86_400.0;
const MAX_PRELOAD: usize = 256;
/// To merge a camera into one that other nodes keep changing.
const MAX_ATTEMPTS: usize = 100;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Scene")]
pub(crate) struct SceneView {
    name: String,
    /// The present.
    tick: i64,
    /// Seconds from a command to its effect.
    lead: f64,
    /// The most particles alive at once.
    budget: u32,
    /// `#rrggbbaa`.
    background: String,
    /// How much glow is added around light.
    bloom: f32,
    /// What becomes of light beyond white.
    #[schemars(with = "String")]
    tone_mapping: ToneMapping,
    /// What shades the layers that are `lit`.
    light: Value,
    /// Where viewers look from. It is null if each frames what is there.
    camera: Option<Value>,
    /// Whether y points down in its positions and angles.
    y_down: bool,
    /// Whether it can be viewed without a token.
    public: bool,
    /// About how many seconds lie between audits of its viewers, or 0 for none.
    audit: f64,
    /// The velocity of the air, in units a second.
    wind: [f64; 3],
    /// The share of that by which gusts add to it and take from it.
    gusts: f64,
    /// The effects that its viewers get ready for, in order of name.
    preload: Vec<String>,
    emitters: usize,
    /// How much of the budget is set aside.
    reserved_particles: u64,
    viewers: usize,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct SceneList {
    scenes: Vec<SceneView>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<String>,
}

pub(crate) fn schema() -> Value {
    let fields = json!({
        "lead": { "type": "number", "minimum": 0, "maximum": MAX_LEAD, "description": "Seconds from a command to its effect" },
        "budget": { "type": "integer", "minimum": 0, "maximum": Program::MAX_PARTICLES, "description": "The most particles alive at once" },
        "background": { "type": "string", "description": "A CSS colour" },
        "bloom": { "type": "number", "minimum": 0, "maximum": Stage::MAX_BLOOM, "description": "How much glow is added around light" },
        "tone_mapping": { "type": "string", "enum": ["soft", "clip", "filmic", null], "description": "What becomes of light beyond white" },
        "light": light::schema(),
        "camera": camera::schema(),
        "y_down": { "type": "boolean", "description": "Whether y points down in positions and angles. Effects stay upright" },
        "public": { "type": "boolean", "description": "Whether it can be viewed without a token" },
        "audit": { "type": "number", "minimum": 0, "maximum": MAX_AUDIT, "description": "Seconds between audits of its viewers, or 0 for none" },
        "preload": { "type": "array", "maxItems": MAX_PRELOAD, "items": name_schema("A stored effect"), "description": "The effects that its viewers get ready for" },
    });
    let mut schema = object(fields, &[], json!({ "background": "#05060f", "lead": 0.1 }));
    for key in keys(&props::WIND) {
        schema["properties"][key] = props::WIND["properties"][key].clone();
    }
    schema
}

fn view(app: &App, host: &Host, clearance: &Clearance) -> SceneView {
    host.live.read(|scene| describe(&host.live.name, scene, clearance)).with_viewers(app)
}

impl SceneView {
    fn with_viewers(self, app: &App) -> SceneView {
        SceneView { viewers: app.scenes.count_viewers(&self.name), ..self }
    }
}

fn describe(name: &str, scene: &Scene, clearance: &Clearance) -> SceneView {
    let (emitters, reserved_particles) = scene.load_seen_with(clearance);
    let Settings { lead, budget, stage, public, audit, wind, gusts } = scene.settings();
    SceneView {
        name: name.to_owned(),
        tick: scene.now().0,
        lead: lead as f64 / 1e6,
        budget,
        background: format!("#{:08x}", u32::from_be_bytes(stage.background)),
        bloom: stage.bloom,
        tone_mapping: stage.tone_mapping,
        light: light::write(stage.light),
        camera: stage.camera.map(camera::write),
        y_down: stage.y_down,
        public,
        audit: audit as f64 / 1e6,
        wind,
        gusts,
        preload: scene.preloaded().keys().cloned().collect(),
        emitters,
        reserved_particles,
        viewers: 0,
    }
}

/// The settings in a body. One that is `null` goes back to its default.
fn settings(body: &Node, old: Settings) -> json::Result<SettingsPatch> {
    let fields = body.object(&keys(&schema()))?;
    let reset = |key| body.value().get(key).map(|_| Settings::default());
    let lead = fields.optional("lead", |lead| lead.number(0.0..=MAX_LEAD))?;
    let budget = fields.optional("budget", |budget| budget.whole(0..=Program::MAX_PARTICLES))?;
    let background = fields.optional("background", Node::color_bytes)?;
    let audit = fields.optional("audit", |audit| audit.number(0.0..=MAX_AUDIT))?;
    let public = fields.optional("public", Node::flag)?;
    let y_down =
        fields.optional("y_down", Node::flag)?.or(reset("y_down").map(|it| it.stage.y_down));
    // Emitters stay where they are when the axis turns, and so does the camera.
    let is_flipped = y_down.is_some_and(|it| it != old.stage.y_down);
    let kept = old.stage.camera.map(|it| if is_flipped { camera::flipped(it) } else { it });
    let camera = fields.optional("camera", |it| camera::read(it, kept))?;
    let old_light = if is_flipped { light::flipped(old.stage.light) } else { old.stage.light };
    let light = fields.optional("light", |it| light::read(it, old_light))?;
    let drop_camera = reset("camera").is_some();
    let bloom = fields.optional("bloom", |bloom| bloom.number(0.0..=Stage::MAX_BLOOM))?;
    let tone_mapping =
        fields.optional("tone_mapping", |it| it.choice("tone mapping", &ToneMapping::ALL))?;
    Ok(SettingsPatch {
        bloom: bloom.map(|bloom| bloom as f32).or(reset("bloom").map(|it| it.stage.bloom)),
        tone_mapping: tone_mapping.or(reset("tone_mapping").map(|it| it.stage.tone_mapping)),
        lead: lead
            .map(|seconds| (seconds * 1e6).round() as i64)
            .or(reset("lead").map(|it| it.lead)),
        budget: budget.or(reset("budget").map(|it| it.budget)),
        background: background.or(reset("background").map(|it| it.stage.background)),
        camera: camera.or(kept.filter(|_| is_flipped && !drop_camera)),
        light: light
            .or(reset("light").map(|it| it.stage.light))
            .or(is_flipped.then_some(old_light)),
        drop_camera,
        y_down,
        based_on: (camera.is_some() || light.is_some() || y_down.is_some()).then_some(old.stage),
        audit: audit
            .map(|seconds| (seconds * 1e6).ceil() as i64)
            .or(reset("audit").map(|it| it.audit)),
        public: public.or(reset("public").map(|it| it.public)),
        ..props::wind(&fields)?
    })
}

/// The effects that a body preloads, if it says. `null` is none.
fn preload(app: &App, body: &Node) -> json::Result<Option<Preload>> {
    let names = body.any_object()?.optional("preload", |it| it.list(0..=MAX_PRELOAD))?;
    let compile = |node: Node| {
        let name = node.name()?;
        let stored = app.library.effect(name).map_err(|absent| node.error(absent))?;
        Ok((name.to_owned(), stored.effect.compiled().clone()))
    };
    let effects = names.into_iter().flatten().map(compile).collect::<json::Result<_>>()?;
    Ok(body.value().get("preload").map(|_| effects))
}

/// Applies a change of settings, and with it a body's `preload`, or neither.
async fn configure(
    app: &App,
    host: &Host,
    command: Command,
    body: &Node<'_>,
) -> Result<Result<Outcome, Refusal>> {
    let ticket = app.library.ticket();
    let is_reset =
        matches!(command, Command::Open(_)) && host.live.read(|it| !it.preloaded().is_empty());
    let Some(effects) = preload(app, body)?.or(is_reset.then(Preload::new)) else {
        return Ok(host.live.submit(command).await?);
    };
    let names = effects.keys().cloned().collect();
    let both = Command::Together(vec![command, Command::Preload { effects, is_edit: false }]);
    let outcome = host.live.submit(both).await?;
    edits::catch_up(app, ticket, &names).await;
    match outcome {
        Ok(mut outcome) => Ok(Ok(outcome.parts.swap_remove(0))),
        Err(Refusal::Part(0, refusal)) => Ok(Err(*refusal)),
        Err(refusal) => Err(Problem::from(refusal).at("/preload")),
    }
}

/// Follows a command that may have left the scene no longer public.
fn configured(app: &App, outcome: Result<Outcome>) -> Result<Outcome> {
    outcome.inspect(|_| app.services.recheck.send_replace(())).map_err(|it| it.blaming("/budget"))
}

/// Those that the caller's token covers.
pub(crate) async fn list(app: &App, caller: &Caller, page: &Page) -> Result<SceneList> {
    let is_wanted =
        |name: &str| *name > *page.after && caller.grant().is_some_and(|it| it.covers(name));
    let look = |name: &str, it: &mut Scene| {
        it.exists().then(|| (name.to_owned(), describe(name, it, &caller.clearance())))
    };
    let found = app.scenes.survey(is_wanted, look, page.size.saturating_add(1)).await?;
    let (scenes, next) = page.of(found);
    Ok(SceneList { scenes: scenes.into_iter().map(|it| it.with_viewers(app)).collect(), next })
}

pub(crate) fn read(app: &App, caller: &Caller, scene: &str) -> Result<SceneView> {
    app.existing(scene).map(|host| view(app, &host, &caller.clearance()))
}

/// Also says whether it is new.
pub(crate) async fn put(app: &App, scene: &str, body: &Node<'_>) -> Result<(SceneView, bool)> {
    let command = Command::Open(settings(body, Settings::default())?.onto(Settings::default()));
    // Before a place is taken for a scene that would not be made.
    preload(app, body)?;
    let host = app.with_room(scene, None)?;
    let _turn = host.configuring.lock().await;
    let outcome = configured(app, configure(app, &host, command, body).await?.map_err(Into::into))?;
    Ok((view(app, &host, &Clearance::All), outcome.is_new))
}

pub(crate) async fn update(app: &App, scene: &str, body: &Node<'_>) -> Result<SceneView> {
    let host = app.existing(scene)?;
    let _turn = host.configuring.lock().await;
    let mut attempts = 1..MAX_ATTEMPTS;
    let outcome = loop {
        let command = Command::Adjust(settings(body, host.live.read(|it| it.settings()))?.into());
        match configure(app, &host, command, body).await? {
            Err(Refusal::Outdated) if attempts.next().is_some() => {}
            outcome => break outcome,
        }
    };
    configured(app, outcome.map_err(Into::into)).map(|_| view(app, &host, &Clearance::All))
}

/// Gives the tick at which it takes effect.
pub(crate) async fn delete(app: &App, scene: &str) -> Result<Tick> {
    let Services { storage, set_aside, clock, .. } = &*app.services;
    // First, so that none can make the scene again.
    let has_triggers = !app.library.catalogue.read().triggers_of(scene).is_empty();
    if has_triggers {
        app.library.edit().await?.remove_triggers(scene).await?;
        app.drain().await?;
    }
    let is_damaged = set_aside.contains(scene);
    if is_damaged {
        storage.discard_scene(scene).await?;
        set_aside.remove(scene);
    }
    if is_damaged || has_triggers && app.scenes.find(scene).is_none() {
        return Ok(Tick::at_micros(clock.now()));
    }
    Ok(configured(app, submit(app.existing(scene)?, Command::Close).await)?.tick)
}

/// A page of a scene's viewers, by id, and the id after which the next begins.
pub(crate) async fn viewers(
    app: &App,
    scene: String,
    page: Page,
) -> Result<(Vec<(String, Presence)>, Option<String>)> {
    let query = ViewerQuery { scene, after: page.after.clone(), most: page.size + 1 };
    let found = app.scenes.list_viewers(&query).await;
    // Screens may be waiting for a scene that is yet to be made.
    let is_awaited = |host: Arc<Host>| !host.roster.after("", 1).is_empty();
    if found.is_empty() && !app.scenes.running(&query.scene).is_some_and(is_awaited) {
        app.existing(&query.scene)?;
    }
    Ok(page.of(found.into_iter().map(|it| (it.0.clone(), it))))
}
