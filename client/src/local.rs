//! A scene with no server, on its caller's clock.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use sparkcast_effect::{
    Asset, AssetLimits, Assets, Effect, Mould, bake_collider, built_in_collider, gallery, source,
};
use sparkcast_json::{self as json, Node, Object, unknown};
use sparkcast_protocol::{AssetHash, AssetKind, Collider, Seed, Stage, Tick};
use sparkcast_scene::requests::answers::{Reason, answer, is_plural};
use sparkcast_scene::requests::{self, Asked, emitters, shows, verbs};
use sparkcast_scene::{Command, EmitterId, LocalScene, Outcome, PropCommand};

use crate::preload::Found;
use crate::replica::supply_from;
use crate::{ClientEvent, InputError, Moment, Replica, Request};

/// A hundred years.
const LONGEST: Duration = Duration::from_secs(3_155_760_000);

/// A scene for [`Client::local`](crate::Client::local), and what it can play besides the gallery. It
/// takes a server's commands, except shows.
#[derive(Default)]
pub struct Local {
    scene: LocalScene,
    effects: BTreeMap<String, Effect>,
    assets: Assets,
    files: Vec<Vec<u8>>,
    /// Copies of `files` by their hashes, until a solid is made of one.
    unbaked: BTreeMap<AssetHash, Vec<u8>>,
    colliders: BTreeMap<AssetHash, Collider>,
    time: Duration,
    /// The last tick that its caller has been given.
    shown: Option<Tick>,
    answers: Vec<ClientEvent>,
}

impl Local {
    /// An empty scene that is drawn with these settings.
    pub fn new(stage: Stage) -> Local {
        Local { scene: LocalScene::staged(stage), ..Local::default() }
    }

    /// Adds a PNG, JPEG or WebP file for later effects to name.
    pub fn with_texture(self, name: &str, file: &[u8]) -> Result<Local, InputError> {
        self.with_asset(AssetKind::Texture, name, file)
    }

    /// Likewise a glTF or OBJ file, which must need no other files.
    pub fn with_mesh(self, name: &str, file: &[u8]) -> Result<Local, InputError> {
        self.with_asset(AssetKind::Mesh, name, file)
    }

    /// Likewise a TrueType or OpenType font.
    pub fn with_font(self, name: &str, file: &[u8]) -> Result<Local, InputError> {
        self.with_asset(AssetKind::Font, name, file)
    }

    fn with_asset(mut self, kind: AssetKind, name: &str, file: &[u8]) -> Result<Local, InputError> {
        self.add_asset(kind, name, file).map(|()| self)
    }

    #[doc(hidden)]
    pub fn add_asset(
        &mut self,
        kind: AssetKind,
        name: &str,
        file: &[u8],
    ) -> Result<(), InputError> {
        let unreadable = |cause| format!("{} {name:?} is {cause}", kind.noun());
        let (asset, drawn) = Asset::read(kind, file, AssetLimits::WIDEST).map_err(unreadable)?;
        self.assets.insert(kind, name, asset);
        self.unbaked.extend(drawn.iter().map(|file| (AssetHash::of(file), file.clone())));
        self.files.extend(drawn);
        Ok(())
    }

    /// Adds an effect, from its file's contents.
    pub fn with_effect(mut self, name: &str, file: &[u8]) -> Result<Local, InputError> {
        self.add_effect(name, file).map(|()| self)
    }

    #[doc(hidden)]
    pub fn add_effect(&mut self, name: &str, file: &[u8]) -> Result<(), InputError> {
        let effect = source::read(file, |root| Effect::read_with(root, &self.assets));
        let effect = effect.map_err(|error| format!("{name}:{error}"))?;
        self.effects.insert(name.to_owned(), effect);
        Ok(())
    }

    /// Replaces its assets. Their files are the caller's to give to a viewer.
    #[doc(hidden)]
    pub fn with_parsed_assets(self, assets: Assets) -> Local {
        Local { assets, ..self }
    }

    #[doc(hidden)]
    pub fn with_parsed_effect(mut self, name: &str, effect: Effect) -> Local {
        self.effects.insert(name.to_owned(), effect);
        self
    }

    /// Gives up its textures' files and its baked meshes, for a viewer to draw with.
    #[doc(hidden)]
    pub fn take_files(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.files)
    }

    pub(crate) fn pass(&mut self, time: Duration) {
        self.time = self.time.saturating_add(time).min(LONGEST);
    }

    pub(crate) fn settled(&self) -> Option<Tick> {
        self.shown
    }

    pub(crate) fn update(
        &mut self,
        replica: &mut impl Replica,
        callback: &mut impl FnMut(ClientEvent),
    ) -> Moment {
        let moment = Moment::at_micros(self.time.as_micros() as i64);
        let last = self.shown.replace(moment.tick);
        // A tick ahead, so that a command never lands on one that has been computed.
        self.scene.pass_to(moment.tick + 1);
        let events = self.scene.take_events();
        if last.is_none() {
            replica.load(self.scene.seek(moment.tick + 1).clone());
            callback(ClientEvent::Connected);
        } else {
            events.into_iter().for_each(|event| _ = replica.apply(event));
        }
        supply_from(&self.colliders, replica);
        self.answers.drain(..).for_each(&mut *callback);
        let first = last.map_or(Tick(0), |last| last + 1);
        self.scene
            .particle_events(first..=moment.tick)
            .map(ClientEvent::Particle)
            .for_each(callback);
        moment
    }

    pub(crate) fn send(&mut self, request: Request, command: &Value) {
        let outcome = self.perform(request, command).map_err(Into::into);
        self.answers.push(ClientEvent::Answered(request, answer(outcome, is_plural(command))));
    }

    pub(crate) fn program(&self, name: &str) -> Found {
        let effect = self.effects.get(name).or_else(|| gallery::get(name));
        effect.map(|it| it.compiled().template.with_steps(&[])).ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> String {
        unknown(
            "effect",
            name,
            self.effects.keys().map(String::as_str).chain(gallery::all().map(|it| it.0)),
        )
    }

    /// Starts a show from its definition.
    #[doc(hidden)]
    pub fn run(&mut self, show: &Value, params: &Value, seed: u32) -> Result<(), InputError> {
        let given = Some(Node::root(params)).filter(|it| !it.value().is_null());
        let read = |cue: &Node, more: &[&str]| self.read(Request(0), cue, more);
        let command = shows::run_alone(&Node::root(show), given.as_ref(), Seed(seed), read);
        let command = command.map_err(|reason| reason.detail)?;
        self.scene.submit(command).map_err(|refusal| refusal.to_string())?;
        Ok(())
    }

    /// When the last cue of its shows comes.
    #[doc(hidden)]
    pub fn last_cue(&self) -> Tick {
        self.scene.last_cue()
    }

    fn perform(&mut self, request: Request, command: &Value) -> Result<Outcome, Reason> {
        // Nothing can outlast this connection, so a tie changes nothing.
        let more: &[_] = if verbs::can_tie(command) { &["tied"] } else { &[] };
        let command = self.read(request, &Node::root(command), more)?;
        let collider = self.baked_for(&command);
        let outcome = self.scene.submit(command).map_err(|refusal| Reason::from(&refusal))?;
        collider.into_iter().for_each(|it| self.scene.supply(it));
        Ok(outcome)
    }

    /// Reads a command, and bakes any collider that it needs.
    fn read(&mut self, request: Request, command: &Node, more: &[&str]) -> Result<Command, Reason> {
        let (verb, fields) = verbs::fields(command, more)?;
        let command = match requests::read(verb, &fields, &self.assets)? {
            Asked::Ready(command) => {
                command.with_assets(&self.assets, |id| Vec::from_iter(self.scene.font_user(id)))
            }
            Asked::Spawn(id) => self.spawn(id, request, &fields)?,
            Asked::Put(kind, id, spec) => {
                Command::Prop(kind, PropCommand::Put(id.unwrap_or_else(|| new_id(request)), spec))
            }
            Asked::Run => {
                return Err(fields.required("show")?.error("a local scene has no shows").into());
            }
        };
        mould_of(&command)
            .map(|it| self.bake(it))
            .transpose()
            .map_err(|cause| fields.node().error(cause))?;
        Ok(command)
    }

    fn baked_for(&self, command: &Command) -> Option<Collider> {
        self.colliders.get(&mould_of(command)?.hash).cloned()
    }

    /// Bakes a mould's collider, unless that has been done.
    fn bake(&mut self, Mould { hash, .. }: &Mould) -> Result<(), String> {
        if let Some(file) = self.unbaked.remove(hash) {
            self.colliders.insert(hash.clone(), bake_collider(&file)?);
        } else if !self.colliders.contains_key(hash) {
            let collider = built_in_collider(hash).ok_or("this scene was not given the file")?;
            self.colliders.insert(hash.clone(), collider);
        }
        Ok(())
    }

    fn spawn(
        &self,
        id: Option<EmitterId>,
        request: Request,
        fields: &Object,
    ) -> json::Result<Command> {
        let mut spec = emitters::spec(fields, |given, overrides, _| {
            let compile = |effect: &Effect, assets: &Assets| {
                effect.compile_with(overrides, assets, given.pointer())
            };
            let Some(name) = given.value().as_str() else {
                return compile(&Effect::read_with(given, &self.assets)?, &self.assets);
            };
            match (self.effects.get(name), gallery::get(name)) {
                (Some(own), _) => compile(own, &self.assets),
                (None, Some(built_in)) => compile(built_in, &self.assets.for_gallery()),
                (None, None) => Err(given.error(self.unknown(name))),
            }
        })?;
        spec.digest = id.is_some().then(|| fields.node().value().to_string());
        let id = id.unwrap_or_else(|| EmitterId(new_id(request)));
        Ok(Command::Create(id, Box::new(spec)))
    }
}

fn mould_of(command: &Command) -> Option<&Mould> {
    let Command::Prop(_, command) = command else { return None };
    command.definition()?.mould.as_ref()
}

fn new_id(request: Request) -> String {
    format!("local-{:016x}", request.0)
}

#[cfg(test)]
mod tests;
