//! Turns a scene's events into signals and answers.

use std::cell::Cell;
use std::time::Instant;

use godot::prelude::*;
use serde_json::json;
use sparkcast_client::{Answer, ParticleEvent, Problem, Stage};
use sparkcast_engine::Event;

use crate::axes::{Axes, Command};
use crate::json::to_dictionary;
use crate::link::{Asker, Link, Outcome};
use crate::request::Request;
use crate::worker::{by_id, refusal};

/// Something to tell scripts.
pub enum Notice {
    Signal(&'static str, Vec<Variant>),
    Disconnected(String),
    /// With what to warn of if nothing listens.
    Refused(Vec<Variant>, String),
    Answer(Request, VarDictionary),
}

impl Notice {
    pub fn tell(self, scene: &mut Gd<Node>) {
        let (signal, arguments, warning) = match self {
            Notice::Answer(request, answer) => return request.finish(&answer),
            // An earlier one's listener has freed it.
            _ if !scene.is_instance_valid() => return,
            Notice::Signal(signal, arguments) => (signal, arguments, None),
            Notice::Disconnected(reason) => {
                ("disconnected", vec![reason.to_variant()], Some(reason))
            }
            Notice::Refused(arguments, warning) => ("refused", arguments, Some(warning)),
        };
        if let Some(warning) = warning.filter(|_| !scene.has_connections(signal)) {
            godot_warn!("Sparkcast: {warning}");
        }
        scene.emit_signal(signal, &arguments);
    }
}

pub fn unanswered(reason: &str) -> VarDictionary {
    to_dictionary(
        &json!({ "ok": false, "status": 0, "problem": { "status": 0, "detail": reason } }),
    )
}

fn dictionary(answer: &Answer) -> VarDictionary {
    let mut fields = json!(answer);
    fields["ok"] = answer.problem.is_none().into();
    to_dictionary(&fields)
}

/// `who` starts the warning: a node's name and a colon, or nothing for a script.
fn refused(who: &str, command: Option<Command>, problem: &Problem, y_down: bool) -> Notice {
    let warning = format!("{who}a {} was refused: {}", verb(command.as_ref()), problem.detail);
    let arguments = [command.unwrap_or_default().into_json(y_down), json!(problem)];
    Notice::Refused(arguments.iter().map(|it| to_dictionary(it).to_variant()).collect(), warning)
}

fn verb(command: Option<&Command>) -> &str {
    command.and_then(|it| it.fields.get("type")?.as_str()).unwrap_or("request")
}

/// Tells a node how its request went. Says whether the request came after its effect had ended by itself.
fn settle(outcome: &Cell<Outcome>, command: Option<&Command>, problem: Option<&Problem>) -> bool {
    let makes = command.is_none() || matches!(verb(command), "spawn" | "solid");
    let is_settled = matches!(outcome.get(), Outcome::Refused(_) | Outcome::Over);
    match problem {
        _ if is_settled => {}
        None => outcome.set(Outcome::Accepted),
        Some(_) if makes => outcome.set(Outcome::Refused(Instant::now())),
        Some(it) if it.status == 404 => outcome.set(Outcome::Over),
        Some(_) => {}
    }
    let finds_nothing = problem.is_some_and(|it| it.status == 404 || it.kind.ends_with(":expired"));
    finds_nothing && !makes && verb(command) != "burst"
}

/// A node's request that is no command stands for the storing of a mesh.
pub fn answer(
    (asker, command): (Asker, Option<Command>),
    (answer, y_down): (Answer, bool),
    notices: &mut Vec<Notice>,
) {
    let problem = answer.problem.as_ref();
    match asker {
        Asker::Script(request) => {
            notices.extend(problem.map(|it| refused("", command, it, y_down)));
            notices.push(Notice::Answer(request, dictionary(&answer)));
        }
        Asker::Node(outcome, name) => {
            let is_over = settle(&outcome, command.as_ref(), problem);
            if let (Some(problem), Some(name), false) = (problem, name, is_over) {
                notices.push(refused(&format!("{name}: "), command, problem, y_down));
            }
        }
    }
}

fn particle(event: &ParticleEvent, (link, axes, y_down): (&Link, Axes, bool)) -> Notice {
    let vector =
        |it, is_length| axes.vector(Stage::default().with_y_down(y_down).flip(it), is_length);
    let mut fields = to_dictionary(&json!(event));
    fields.set("position", &vector(event.position, true));
    let Some(contact) = &event.contact else {
        return Notice::Signal("died", vec![fields.to_variant()]);
    };
    fields.set("normal", &vector(contact.normal, false));
    fields.set("velocity", &vector(contact.velocity, true));
    let bodies = link.bodies.borrow();
    let body = contact.solid.as_deref().and_then(|id| by_id(&bodies, id));
    fields.set(
        "collider",
        &body.and_then(|&it| Gd::<Node>::try_from_instance_id(it).ok()).to_variant(),
    );
    Notice::Signal("hit", vec![fields.to_variant()])
}

pub fn translate(
    event: Event,
    scene @ (link, _, y_down): (&Link, Axes, bool),
    notices: &mut Vec<Notice>,
) {
    let take = |request: u64| link.awaited.borrow_mut().remove(&request);
    let reply = |request, answer| match take(request)? {
        (Asker::Script(it), _) => Some(Notice::Answer(it, answer)),
        (Asker::Node(..), _) => None,
    };
    let signal = |name, arguments: &[Variant]| Some(Notice::Signal(name, arguments.to_vec()));
    let notice = match event {
        Event::Connected => signal("connected", &[]),
        Event::Disconnected { reason } => Some(Notice::Disconnected(reason)),
        Event::Particle(event) => Some(particle(&event, scene)),
        Event::Missed => signal("missed", &[]),
        Event::InSync { tick } => signal("audited", &[tick.0.to_variant(), true.to_variant()]),
        Event::Desync { tick } => signal("audited", &[tick.0.to_variant(), false.to_variant()]),
        Event::Preloaded { ready, total } => {
            signal("preload_progressed", &[ready, total].map(|it| (it as i64).to_variant()))
        }
        Event::Answered { request, answer: given } => {
            if let Some(asked) = take(request) {
                answer(asked, (given, y_down), notices);
            }
            None
        }
        Event::NoChecksum { request, reason } => reply(request, dictionary(&refusal(reason))),
        Event::NotPreloaded { effect, reason } => {
            let command = Command::new("preload").with("effect", effect);
            refusal(reason).problem.map(|it| refused("", Some(command), &it, y_down))
        }
        Event::NotPredicted { request, reason } => {
            // A one-shot node asks for it whether or not its effect is preloaded.
            if matches!(link.awaited.borrow().get(&request), Some((Asker::Script(_), _))) {
                godot_warn!("Sparkcast: a spawn was not predicted: {reason}");
            }
            None
        }
        Event::Unanswered { request } => {
            reply(request, unanswered("the link to the server failed"))
        }
        Event::Checksum { request, tick, particles, checksum } => {
            let fields = json!({ "ok": true, "status": 200, "tick": tick, "particles": particles, "checksum": checksum });
            reply(request, to_dictionary(&fields))
        }
    };
    notices.extend(notice);
}

/// How far a script's wait for preloading has come. Only a frame that was ordered after it can tell of its end.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Asked,
    Ordered,
    Drawn,
}

#[derive(Default)]
pub struct Preloads(Vec<(Request, Wait, Vec<String>, Answer)>);

impl Preloads {
    pub fn add(&mut self, effects: Vec<String>) -> Signal {
        let (request, signal) = Request::start();
        let wait = if effects.is_empty() { Wait::Drawn } else { Wait::Asked };
        self.0.push((
            request,
            wait,
            effects,
            Answer::accepted(200, Default::default(), None, None),
        ));
        signal
    }

    pub fn note_order(&mut self) {
        self.0.iter_mut().filter(|it| it.1 == Wait::Asked).for_each(|it| it.1 = Wait::Ordered);
    }

    pub fn hear(&mut self, event: &Event) {
        for (_, wait, effects, answer) in self.0.iter_mut().filter(|it| it.1 != Wait::Asked) {
            match event {
                Event::Preloaded { ready, total } => {
                    *wait = if ready == total { Wait::Drawn } else { Wait::Ordered }
                }
                Event::NotPreloaded { effect, reason } if effects.contains(effect) => {
                    *answer = refusal(reason.clone())
                }
                _ => {}
            }
        }
    }

    /// Answers those whose effects an earlier frame has drawn.
    pub fn finish(&mut self, notices: &mut Vec<Notice>) {
        let done = self.0.extract_if(.., |it| it.1 == Wait::Drawn);
        notices
            .extend(done.map(|(request, .., answer)| Notice::Answer(request, dictionary(&answer))));
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = Request> {
        self.0.drain(..).map(|it| it.0)
    }
}
