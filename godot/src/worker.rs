//! The thread that owns a scene. It touches nothing of Godot's.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use serde_json::Value;
use sparkcast_client::{Answer, Connection, Problem, SceneUrl, Tick, http};
use sparkcast_engine::{Camera, Event, Scene, Style};
use sparkcast_protocol::AssetKind;

use crate::axes::{Axes, Command, Pose};
use crate::draw::{Packed, Packer, Texels};

/// How long a command waits for the first connection, as it would for any later one.
const PATIENCE: Duration = Duration::from_secs(5);
/// Another game's stop, or this one's spawn, may still be on its way when an anchor's node goes.
const LINGER: Duration = Duration::from_secs(5);

pub enum Job {
    Send(u64, Command),
    /// Gives the scene a mesh, by its name and its OBJ file.
    Store(u64, String, Vec<u8>),
    AddFile(String, Vec<u8>),
    Checksum(u64, Tick),
    Preload(String, Value),
    Renew(String),
    /// Places an anchor, with whether it jumps there. `None` says that its node has gone.
    Anchor(String, Option<(Pose, bool)>),
    /// It is answered with a frame.
    Draw(Order),
}

pub struct Order {
    pub elapsed: Duration,
    pub axes: Axes,
    pub max_particles: u64,
    pub cameras: Vec<Camera>,
    pub marks: Marks,
}

/// The layers that have an artist's material, each with its number from 1.
#[derive(Default)]
pub struct Marks {
    pub layers: HashMap<String, u32>,
    /// By an emitter's id, or by all of it before its last hyphen.
    pub emitters: HashMap<String, HashMap<String, u32>>,
}

impl Marks {
    fn of(&self, emitter: &str, layer: &str) -> u32 {
        let own = if self.emitters.is_empty() { None } else { by_id(&self.emitters, emitter) };
        own.and_then(|it| it.get(layer)).or_else(|| self.layers.get(layer)).copied().unwrap_or(0)
    }
}

/// Looks under an id, then under all of it before its last hyphen, which is where a node's random part starts.
pub fn by_id<'a, T>(map: &'a HashMap<String, T>, id: &str) -> Option<&'a T> {
    map.get(id).or_else(|| map.get(id.rsplit_once('-')?.0))
}

pub struct Frame {
    pub events: Vec<Event>,
    /// Files that could not be added, each with the cause.
    pub problems: Vec<String>,
    pub tick: Option<Tick>,
    pub is_live: bool,
    pub y_down: bool,
    /// One for each camera.
    pub pictures: Vec<Vec<Packed>>,
    /// What is to be drawn once ahead of its use.
    pub preloaded: Vec<Style>,
    /// The textures that no earlier frame had.
    pub textures: Vec<Texels>,
    pub took: Duration,
}

struct Worker {
    scene: Scene,
    url: Option<SceneUrl>,
    /// Commands that wait to learn which way y points, or nothing once that is known.
    held: Option<VecDeque<(Instant, u64, Command)>>,
    /// The answers to uploads, which have threads of their own.
    uploads: (Sender<Event>, Receiver<Event>),
    problems: Vec<String>,
    packer: Packer,
    /// The anchors whose nodes have gone, each with when it was last needed.
    retired: HashMap<String, Instant>,
}

/// Starts a worker, which ends when the sender of its jobs is dropped.
pub fn start(url: Option<SceneUrl>) -> (Sender<Job>, Receiver<Frame>) {
    let ((jobs, inbox), (outbox, frames)) = (mpsc::channel(), mpsc::channel());
    std::thread::spawn(move || {
        let mut worker = Worker {
            scene: url.as_ref().map_or_else(Scene::local, |it| Scene::connect(it, "Godot")),
            held: url.as_ref().map(|_| VecDeque::new()),
            url,
            uploads: mpsc::channel(),
            problems: Vec::new(),
            packer: Packer::default(),
            retired: HashMap::new(),
        };
        inbox
            .into_iter()
            .filter_map(|job| worker.run(job))
            .for_each(|frame| _ = outbox.send(frame));
    });
    (jobs, frames)
}

/// For what the plug-in refuses itself.
pub fn refusal(detail: String) -> Answer {
    Answer::refused(Problem::new(
        (422, "invalid-field", "A field is wrong"),
        detail,
        String::new(),
        None,
    ))
}

impl Worker {
    fn run(&mut self, job: Job) -> Option<Frame> {
        let y_down = self.scene.timeline().stage().y_down;
        match job {
            Job::Send(request, command) => match &mut self.held {
                Some(held) => held.push_back((Instant::now(), request, command)),
                None => self.scene.send(request, command.into_json(y_down)),
            },
            Job::Store(request, name, file) => self.store(request, name, file),
            Job::AddFile(name, file) => {
                self.problems.extend(self.scene.add_file(&name, &file).err())
            }
            Job::Checksum(request, tick) => self.scene.ask_checksum(request, tick),
            Job::Preload(effect, fields) => self.scene.preload(&effect, fields),
            Job::Renew(token) => self.scene.client.renew(token),
            Job::Anchor(name, None) => _ = self.retired.insert(name, Instant::now()),
            Job::Anchor(name, Some((pose, jumps))) => {
                let is_back = self.retired.remove(&name).is_some();
                self.scene.anchors().place(&name, pose.anchor(y_down), jumps || is_back);
            }
            Job::Draw(order) => return Some(self.draw(order)),
        }
        None
    }

    fn store(&mut self, request: u64, name: String, file: Vec<u8>) {
        let answers = self.uploads.0.clone();
        let answer = move |result: Result<(), String>| {
            let answer =
                result.map_or_else(refusal, |()| Answer::accepted(201, Tick(0), None, None));
            _ = answers.send(Event::Answered { request, answer });
        };
        let (Some(url), token) = (self.url.clone(), self.scene.client.token()) else {
            return answer(self.scene.add_file(&format!("{name}.obj"), &file));
        };
        std::thread::spawn(move || {
            let stored = http::store(&url, token.as_deref(), (AssetKind::Mesh, &name), &file);
            answer(stored.map_err(|cause| format!("cannot store the solid's mesh: {cause}")))
        });
    }

    fn update(&mut self, elapsed: Duration) {
        self.scene.update(elapsed);
        self.scene.events.extend(self.uploads.1.try_iter());
        let Some(held) = &mut self.held else { return };
        while let Some((_, request, _)) = held.pop_front_if(|it| it.0.elapsed() > PATIENCE) {
            self.scene.events.push_back(Event::Unanswered { request });
        }
        if self.scene.client.settled().is_some() {
            for (_, request, command) in self.held.take().into_iter().flatten() {
                self.run(Job::Send(request, command));
            }
        }
    }

    /// An anchor stays where its node left it for as long as an emitter names it.
    fn forget_anchors(&mut self) {
        for (name, _) in Vec::from_iter(self.retired.extract_if(|_, it| it.elapsed() > LINGER)) {
            let is_named =
                self.scene.timeline().emitters().any(|it| it.anchor.as_ref() == Some(&name));
            match is_named {
                true => _ = self.retired.insert(name, Instant::now()),
                false => self.scene.anchors().remove(&name),
            }
        }
    }

    fn draw(&mut self, Order { elapsed, axes, max_particles, cameras, marks }: Order) -> Frame {
        let started = Instant::now();
        self.scene.set_max_particles(max_particles);
        self.update(elapsed);
        self.forget_anchors();
        let pictures = cameras.iter().map(|camera| {
            self.packer
                .pack(&self.scene.draw(camera, |emitter, layer| marks.of(emitter, layer)), axes)
        });
        let (pictures, events) =
            (pictures.collect(), Vec::from(std::mem::take(&mut self.scene.events)));
        let has_more = events.iter().any(|it| matches!(it, Event::Preloaded { .. }));
        let preloaded = if has_more { self.scene.preloaded_styles() } else { Vec::new() };
        preloaded.iter().for_each(|style| self.packer.prepare(style));
        Frame {
            events,
            problems: std::mem::take(&mut self.problems),
            tick: self.scene.moment().map(|it| it.tick),
            is_live: *self.scene.client.connection() == Connection::Live,
            y_down: self.scene.timeline().stage().y_down,
            pictures,
            preloaded,
            textures: self.packer.take_textures(),
            took: started.elapsed(),
        }
    }
}
