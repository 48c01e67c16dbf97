use serde_json::{Value, json};
use sparkcast_effect::{Effect, gallery};
use sparkcast_json::Node;
use sparkcast_protocol::{ParticleEvent, Position, Seed, Tick, Timeline};
use sparkcast_scene::{
    Action, Command, EmitterId, EmitterSpec, EmitterState, Entry, Notice, Outcome, Refusal, Scene,
    Settings, Update,
};
use sparkcast_sim::{Appearance, Tally};

/// Any real tick will do as a test's tick 0.
const ZERO: Tick = Tick(107_890_000_000);

pub fn effect(definition: Value) -> Effect {
    Effect::read(&Node::root(&definition)).unwrap()
}

pub fn one_layer(layer: Value) -> Effect {
    effect(json!({ "layers": [layer] }))
}

pub fn built_in(name: &str) -> &'static Effect {
    gallery::get(name).unwrap()
}

pub fn id(name: &str) -> EmitterId {
    EmitterId(name.to_owned())
}

pub fn spec(effect: &Effect) -> EmitterSpec {
    EmitterSpec::new(effect.compiled().clone(), Seed(7))
}

/// An emitter that follows the edits of the stored effect "e".
pub fn stored(effect: &Effect) -> EmitterSpec {
    EmitterSpec { effect: Some("e".into()), overrides: Some("{}".into()), ..spec(effect) }
}

pub fn edit_to(effect: &Effect, emitters: Vec<EmitterId>) -> Command {
    Command::Edit {
        effect: "e".into(),
        overrides: "{}".into(),
        compiled: effect.compiled().clone(),
        emitters,
    }
}

pub fn length(vector: [f64; 3]) -> f64 {
    vector.iter().map(|axis| axis * axis).sum::<f64>().sqrt()
}

pub fn minus(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

pub fn plus(a: [f64; 3], b: [f64; 3], times: f64) -> [f64; 3] {
    [0, 1, 2].map(|axis| a[axis] + b[axis] * times)
}

pub fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

#[track_caller]
pub fn assert_near(found: [f64; 3], expected: [f64; 3], within: f64) {
    assert!(length(minus(found, expected)) <= within, "{found:?}, not {expected:?}");
}

/// One particle that starts so.
pub fn thrown(position: [f64; 3], velocity: [f64; 3], update: Value) -> Value {
    let init = json!([{ "type": "constant", "position": position }, { "type": "constant", "velocity": velocity }]);
    json!({ "emit": { "burst": 1, "duration": 11 }, "life": 11, "init": init, "update": update })
}

/// A particle in plain units.
#[derive(Clone, Debug)]
pub struct Seen {
    pub layer: String,
    pub id: String,
    pub key: u32,
    pub age: u32,
    pub life: u32,
    pub position: [f64; 3],
    pub velocity: [f64; 3],
    pub look: Appearance,
}

/// A scene on a virtual clock. Its ticks count from the start.
pub struct Rig {
    pub scene: Scene,
    pub notices: Vec<Notice>,
    /// Built from the events alone, as a viewer's is.
    pub heard: Timeline,
}

impl Rig {
    pub fn empty() -> Rig {
        let mut rig =
            Rig { scene: Scene::default(), notices: Vec::new(), heard: Timeline::default() };
        rig.scene.advance(ZERO.micros() - Settings::default().lead);
        rig
    }

    /// A scene without lead, in which emitter "it" starts at tick 0.
    pub fn playing(effect: &Effect) -> Rig {
        Rig::running(spec(effect))
    }

    pub fn running(spec: EmitterSpec) -> Rig {
        let mut rig = Rig::empty();
        rig.submit(Command::Open(Settings { lead: 0, ..Settings::default() })).unwrap();
        rig.go(0).create("it", spec).unwrap();
        rig
    }

    pub fn relative(tick: Tick) -> i64 {
        tick - ZERO
    }

    pub fn go(&mut self, tick: i64) -> &mut Rig {
        self.scene.advance((ZERO + tick).micros());
        self.notices.extend(self.scene.take_notices());
        self.scene.take_events().into_iter().for_each(|event| _ = self.heard.apply(event));
        self
    }

    /// Goes through every tick on the way.
    pub fn walk(&mut self, until: i64) -> &mut Rig {
        (Rig::relative(self.scene.now())..=until).for_each(|tick| _ = self.go(tick));
        self
    }

    pub fn submit(&mut self, command: Command) -> Result<Outcome, Refusal> {
        self.scene.apply(Entry { stamp: self.scene.now().micros(), command })
    }

    pub fn create(&mut self, name: &str, spec: EmitterSpec) -> Result<Outcome, Refusal> {
        self.submit(Command::Create(id(name), Box::new(spec)))
    }

    pub fn act(&mut self, action: Action) -> Result<Outcome, Refusal> {
        self.submit(Command::Change(id("it"), action))
    }

    pub fn move_to(&mut self, place: [f64; 3], glide: u32) {
        self.act(Action::move_to(Position::from_units(place), glide)).unwrap();
    }

    pub fn steer(&mut self, update: Update) {
        self.act(update.into()).unwrap();
    }

    pub fn burst(&mut self, count: u32, layer: Option<&str>) -> Result<Outcome, Refusal> {
        self.act(Action::Burst { count, layer: layer.map(str::to_owned), position: None })
    }

    pub fn state(&self) -> Option<EmitterState> {
        self.scene.emitter(&id("it")).ok().map(|view| view.state)
    }

    /// Each notice so far, as "type@tick".
    pub fn story(&self) -> String {
        let line = |it: &Notice| format!("{:?}@{}", it.kind, Rig::relative(it.tick)).to_lowercase();
        self.notices.iter().map(line).collect::<Vec<_>>().join(" ")
    }

    pub fn tally(&mut self) -> Tally {
        self.tally_at(Rig::relative(self.scene.now()))
    }

    pub fn tally_at(&mut self, tick: i64) -> Tally {
        sparkcast_sim::tally(self.scene.timeline(), ZERO + tick)
    }

    pub fn particles(&mut self) -> Vec<Seen> {
        let now = self.scene.now();
        let seen = |it: sparkcast_sim::Sighting| Seen {
            layer: it.layer.name.clone(),
            id: it.id.to_string(),
            key: it.particle.key,
            age: it.particle.age,
            life: it.particle.life,
            position: it.particle.position.to_units(),
            velocity: it.velocity,
            look: it.appearance,
        };
        sparkcast_sim::particles(self.scene.timeline(), now).into_iter().map(seen).collect()
    }

    /// What layers with `events` report of the last so many ticks.
    pub fn reported(&mut self, ticks: i64) -> Vec<ParticleEvent> {
        let now = self.scene.now();
        let found = sparkcast_sim::Reporter::default()
            .events(self.scene.timeline(), now - (ticks - 1)..=now);
        found.into_iter().map(|it| it.1).collect()
    }

    /// The particles born on this tick.
    pub fn newborn(&mut self) -> Vec<Seen> {
        self.particles().into_iter().filter(|particle| particle.age == 0).collect()
    }
}
