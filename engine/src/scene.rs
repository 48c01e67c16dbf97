//! Keeps a client, its particles and their textures in step.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use sparkcast_client::{Client, ClientEvent, Fetcher, Local, Moment, Reports, Request, SceneUrl};
use sparkcast_protocol::{AssetHash, AssetKind, Facing, Program, Report, Tick, Timeline};
use sparkcast_sim::anchor::Anchors;
use sparkcast_sim::draw::{DrawBatch, Drawing};

use crate::assets::{Asset, Assets};
use crate::particles::Particles;
use crate::{Batch, Camera, Event, Picture, Style};

/// An engine that takes no events must not run out of memory.
const MAX_EVENTS: usize = 100_000;

/// A scene on a server, or a local one.
pub struct Scene {
    pub client: Client,
    /// What has happened, oldest first.
    pub events: VecDeque<Event>,
    particles: Particles,
    assets: Assets,
    fetcher: Option<Fetcher<Asset>>,
    drawing: Drawing,
    moment: Option<Moment>,
    frames: u64,
    /// What the server lists it as drawing with.
    engine: String,
    reports: Reports,
    /// The caller's numbers for the commands that have no answer yet.
    requests: HashMap<Request, u64>,
    checksums: Vec<(u64, Tick)>,
    /// The last connection trouble and preloading progress that it gave events for.
    trouble: Option<String>,
    progress: [usize; 2],
}

impl Scene {
    /// How many particles it keeps unless it is told otherwise. One core steps and draws about so many in a frame.
    pub const MAX_PARTICLES: u64 = 250_000;

    /// Starts connecting, and returns at once.
    pub fn connect(url: &SceneUrl, engine: &str) -> Scene {
        let fetcher = Some(Fetcher::start(url.clone(), Asset::decode));
        Scene { fetcher, engine: engine.to_owned(), ..Scene::of(Client::connect(url)) }
    }

    /// Its clock moves only by [`update`](Self::update).
    pub fn local() -> Scene {
        Scene::of(Client::local(Local::default()))
    }

    fn of(client: Client) -> Scene {
        Scene {
            client,
            events: VecDeque::new(),
            particles: Particles::at_most(Scene::MAX_PARTICLES),
            assets: Assets::default(),
            fetcher: None,
            drawing: Drawing::default(),
            moment: None,
            frames: 0,
            engine: String::new(),
            reports: Reports::default(),
            requests: HashMap::new(),
            checksums: Vec::new(),
            trouble: None,
            progress: [0; 2],
        }
    }

    /// What a file is for a local scene, by its name's ending: an effect, or else an asset of some kind.
    pub fn kind_of(file_name: &str) -> Result<Option<AssetKind>, String> {
        match AssetKind::ALL.into_iter().find(|kind| kind.stem(file_name) != file_name) {
            None if !file_name.to_ascii_lowercase().ends_with(".json") => {
                let endings = AssetKind::ALL.map(AssetKind::extensions).concat().join(", .");
                Err(format!("{file_name:?} does not end in .json, .{endings}"))
            }
            kind => Ok(kind),
        }
    }

    /// Gives a local scene an effect, or a texture, a mesh or a font for later effects to name.
    pub fn add_file(&mut self, file_name: &str, file: &[u8]) -> Result<(), String> {
        let local =
            self.client.local_mut().ok_or("a server's scene takes its files from the server")?;
        let added = match Scene::kind_of(file_name)? {
            Some(kind) => local.add_asset(kind, file_name, file),
            None => local.add_effect(&file_name[..file_name.len() - ".json".len()], file),
        };
        added.map_err(|error| error.to_string())?;
        for file in local.take_files() {
            let asset = Asset::decode(&file).map_err(|error| error.to_string())?;
            self.assets.0.entry(AssetHash::of(&file)).or_insert(asset);
        }
        Ok(())
    }

    /// Sends a command. Its answer is an event with this `request`.
    pub fn send(&mut self, request: u64, command: Value) {
        self.requests.insert(self.client.send(command), request);
    }

    /// Asks for the checksum of all the scene's particles at a tick. It is an event once that tick has been
    /// shown and can no longer change.
    pub fn ask_checksum(&mut self, request: u64, tick: Tick) {
        self.checksums.push((request, tick));
    }

    /// Where the emitters that name an anchor are drawn, in the axes of the API.
    pub fn anchors(&mut self) -> &mut Anchors {
        &mut self.particles.anchors
    }

    /// Beyond about so many particles in view, it keeps a half, a quarter and so on.
    pub fn set_max_particles(&mut self, most: u64) {
        self.particles.most = most;
    }

    pub fn timeline(&self) -> &Timeline {
        &self.particles.timeline
    }

    /// What the last update brought the particles to, once the scene's clock is known.
    pub fn moment(&self) -> Option<Moment> {
        self.moment
    }

    /// Takes in what has arrived, and brings the particles to the present. `elapsed` moves a local scene's clock.
    pub fn update(&mut self, elapsed: Duration) {
        self.client.pass(elapsed);
        let Scene { client, particles, events, requests, .. } = self;
        self.moment = client.update(particles, |event| events.extend(translate(event, requests)));
        let trouble = client.connection().trouble();
        if trouble != self.trouble.as_deref() {
            self.trouble = trouble.map(str::to_owned);
            events.extend(self.trouble.clone().map(|reason| Event::Disconnected { reason }));
        }
        if events.len() > MAX_EVENTS {
            events.drain(..=events.len() - MAX_EVENTS);
            events.push_front(Event::Missed);
        }
        self.fetch();
        let Some(Moment { tick, .. }) = self.moment else { return };
        self.particles.advance(tick);
        self.frames += 1;
        self.answer_checksums(tick);
        self.tell_progress();
        self.reports.update(&self.client, self.frames, || Report {
            tick: Some(tick),
            adapter: Some(self.engine.clone()),
            ..Report::default()
        });
    }

    /// The particles as of the last update. `mark` gives a number other than 0 to each layer that the caller draws in
    /// a way of its own, by its emitter's id and its name.
    pub fn draw(&mut self, camera: &Camera, mark: impl Fn(&str, &str) -> u32) -> Picture<'_> {
        let view = camera.viewpoint(self.moment.map_or(0.0, |it| it.behind));
        if self.moment.is_some() {
            self.particles.look(camera.frustum(), self.frames);
        }
        let (Particles { simulation, timeline, anchors, .. }, drawing) =
            (&self.particles, &mut self.drawing);
        drawing.is_srgb = Some(camera.is_srgb);
        drawing.fill_marked((simulation, timeline, anchors), &view, mark);
        let stage = timeline.stage();
        let light = (stage.light, stage.light.sunward(stage.y_down));
        Picture { batches: Batch::all_of(drawing, &self.assets), view, light, drawing }
    }

    /// What the layers of the preloaded effects are drawn with, as far as their files have come.
    pub fn preloaded_styles(&self) -> Vec<Style> {
        let mut styles = Vec::new();
        for program in preloads(&self.particles) {
            for (index, layer) in program.layers.iter().enumerate() {
                let (batch, is_ribbon) =
                    (DrawBatch::of_layer(program, index), layer.look.facing == Facing::Ribbon);
                styles.extend(Style::all_of(&batch, is_ribbon, &self.assets));
            }
        }
        styles
    }

    fn fetch(&mut self) {
        let Scene { fetcher: Some(fetcher), particles, assets, client, .. } = self else { return };
        let used =
            || particles.timeline.assets().chain(preloads(particles).flat_map(|it| it.assets()));
        fetcher.receive(|hash, asset| {
            assets.evict(used().map(|it| it.1));
            assets.0.insert(hash, asset);
        });
        fetcher.ask(used().filter(|it| !assets.0.contains_key(it.1)), client);
    }

    fn answer_checksums(&mut self, present: Tick) {
        let timeline = &self.particles.timeline;
        let settled = self.client.settled().filter(|_| !timeline.awaits_colliders());
        let is_due =
            |it: &mut (u64, Tick)| settled.is_some_and(|settled| it.1 <= settled.min(present));
        for (request, tick) in self.checksums.extract_if(.., is_due) {
            self.events.push_back(if tick < timeline.earliest() {
                let reason = format!(
                    "tick {tick} is too long ago: the scene's history starts at tick {}",
                    timeline.earliest()
                );
                Event::NoChecksum { request, reason }
            } else {
                let tally = sparkcast_sim::tally(timeline, tick);
                Event::Checksum {
                    request,
                    tick,
                    particles: tally.particles,
                    checksum: tally.checksum.to_string(),
                }
            });
        }
    }

    fn tell_progress(&mut self) {
        let has_assets =
            |it: &&Arc<Program>| it.assets().all(|it| self.assets.0.contains_key(it.1));
        let total = preloads(&self.particles).count();
        let ready = preloads(&self.particles).filter(has_assets).count();
        let [ready, total] = self.client.preload_progress([ready, total]);
        if std::mem::replace(&mut self.progress, [ready, total]) != [ready, total] {
            self.events.push_back(Event::Preloaded { ready, total });
        }
    }

    /// Has it get ready for an effect, and to predict spawns with the `params` and the `schedule` among some
    /// fields. An [`Event::Preloaded`] follows, even if it was ready before.
    pub fn preload(&mut self, effect: &str, fields: Value) {
        self.client.preload_spawn(effect, fields);
        self.progress = [usize::MAX; 2];
    }
}

fn preloads(particles: &Particles) -> impl Iterator<Item = &Arc<Program>> {
    particles.timeline.preloaded().chain(particles.asked.values())
}

fn translate(event: ClientEvent, requests: &mut HashMap<Request, u64>) -> Option<Event> {
    Some(match event {
        ClientEvent::Connected => Event::Connected,
        ClientEvent::Answered(request, answer) => {
            Event::Answered { request: requests.remove(&request)?, answer }
        }
        ClientEvent::Unanswered(request) => {
            Event::Unanswered { request: requests.remove(&request)? }
        }
        ClientEvent::Particle(event) => Event::Particle(event),
        ClientEvent::Missed => Event::Missed,
        ClientEvent::InSync(tick) => Event::InSync { tick },
        ClientEvent::Desync { tick, .. } => Event::Desync { tick },
        ClientEvent::NotPreloaded { effect, reason, .. } => Event::NotPreloaded { effect, reason },
        ClientEvent::NotPredicted { request, reason, .. } => {
            Event::NotPredicted { request: *requests.get(&request)?, reason }
        }
        _ => return None,
    })
}
