//! Fires a trigger for one call.

use std::slice::from_ref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sparkcast_json::Node;
use sparkcast_protocol::{Answer, Tick};
use sparkcast_scene::requests::answers::{Kind, is_plural};
use sparkcast_scene::{Alert, Command, Outcome, QueueCommand, Retry, Scene, time_of};

use super::body::Body;
use super::pictures;
use super::rules::USUAL_HOLD;
use super::values::{Template, Values};
use crate::base::digest;
use crate::library::Trigger;
use crate::operations::app::submit;
use crate::operations::commands::answer;
use crate::operations::last_calls::CallOutcome;
use crate::operations::reader::{check_stored, with_reader};
use crate::operations::{App, Problem, Result};

const REST_AFTER_REFUSAL: Duration = Duration::from_secs(1);

pub(crate) struct Call<'a> {
    pub body: &'a Body,
    /// Its sender's name for it, which is the same when that sends it again.
    pub id: Option<&'a str>,
    pub mode: CallMode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallMode {
    Real,
    /// It knows no cooldown.
    Test,
    /// It only says what would be played.
    DryRun,
}

/// What became of a call.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Fired {
    /// The command's. Its status is 202 if it was queued, and 204 if it was skipped.
    #[serde(flatten)]
    pub answer: Answer,
    /// Why nothing was fired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// What had to be left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// For a test: the values of the trigger's parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<Values>,
}

impl Fired {
    pub fn skipped(why: impl Into<String>) -> Fired {
        Fired { skipped: Some(why.into()), ..Fired::with_status(204) }
    }

    fn with_status(status: u16) -> Fired {
        let mut fired = Fired::default();
        fired.answer.status = status;
        fired
    }

    fn of(app: &App, Trigger { rules, .. }: &Trigger, outcome: Outcome) -> Fired {
        let mut answer = answer(app, Ok(outcome), is_plural(&rules.command));
        answer.status = if rules.queue { 202 } else { answer.status };
        Fired { answer, ..Fired::default() }
    }
}

/// The trigger behind a secret, as all nodes have it by now.
pub(crate) async fn find(app: &App, secret: &str) -> Result<Arc<Trigger>> {
    app.services.storage.catch_up(app.services.storage.beat().await?).await?;
    let trigger = by_secret(app, secret)?;
    app.check_rate(format!("trigger {} {}", trigger.scene, trigger.name), 1).map(|()| trigger)
}

fn by_secret(app: &App, secret: &str) -> Result<Arc<Trigger>> {
    let trigger = app.library.catalogue.read().shows_and_triggers.hook(secret);
    trigger.ok_or_else(|| Problem::not_found("no trigger has this address"))
}

pub(crate) async fn fire(app: &Arc<App>, trigger: &Trigger, call: Call<'_>) -> Result<Fired> {
    let (Trigger { scene, secret, cooldown, rules, .. }, Call { body, id, mode }) = (trigger, call);
    if let Some(unmet) = rules.when.iter().find(|it| !body.meets(it)) {
        return Ok(Fired::skipped(format!("the condition on {} does not hold", unmet.from)));
    }
    let _held = app.visit(scene, app.services.storage.cluster().map(|it| it.last_beat())).await?;
    let look = |read: &dyn Fn(&Scene) -> Option<Result<Outcome>>| {
        app.scenes.running(scene).and_then(|host| host.live.read(|it| read(it)))
    };
    let retry = id.map(|id| digest(format!("{secret} {id}")));
    let retry = retry.map(|key| Retry { digest: key.clone(), key, player: None });
    let cooling = (mode == CallMode::Real).then(|| digest(format!("{secret} {cooldown}")));
    // A repeat or a flood is answered before it costs a fetch, a compilation or a write.
    let early = |scene: &Scene| {
        let first = retry.as_ref().and_then(|it| scene.receipt(it));
        let refusal = || cooling.as_ref().and_then(|it| scene.cooling(it)).map(Err);
        Some(first.or_else(refusal)?.map_err(Problem::from))
    };
    if let Some(outcome) = look(&early) {
        return Ok(Fired::of(app, trigger, outcome?));
    }

    let (template, mut warnings) = (Template::of(app, rules)?, Vec::new());
    let mut choices = template.choices(body, &mut warnings);
    let addresses = pictures::take_addresses(rules, &mut choices, &mut warnings);
    if mode == CallMode::DryRun {
        let read = |command: &Value| check_stored(app, &Node::root(command));
        let (_, mut values) = template.fit((&choices, &body.query), read, &mut warnings)?;
        values.extend(pictures::listed(&addresses));
        return Ok(Fired { warnings, params: Some(values), ..Fired::with_status(200) });
    }
    let fetched = pictures::fetch_all(app, rules, &addresses, &mut choices, &mut warnings).await;

    // Whoever deletes its scene waits for this.
    let ticket = app.library.ticket();
    let mut refused = trigger.turn.lock().await;
    by_secret(app, secret)?;
    if let Some(outcome) = look(&early) {
        return Ok(Fired::of(app, trigger, outcome?));
    } else if mode == CallMode::Real
        && !rules.queue
        && refused.is_some_and(|it| it.elapsed() < REST_AFTER_REFUSAL)
    {
        let detail = "the scene has just refused this trigger's command";
        return Err(Problem::new(Kind::TooFast, detail));
    }
    let sending = with_reader(app, None, [&rules.command], |mut reader| {
        reader.fetched = fetched;
        let read = |command: &Value| reader.read(app, &Node::root(command), &[]);
        let (mut command, mut values) =
            template.fit((&choices, &body.query), read, &mut warnings)?;
        values.extend(pictures::listed(&addresses));
        if rules.queue {
            command = queued(app, trigger, values.clone(), command);
        }
        let host = app.host_for(scene, None, from_ref(&command))?;
        if let Some(trigger) = cooling.clone() {
            command = Command::Cooled { trigger, ticks: *cooldown, command: command.into() };
        }
        if let Some(retry) = retry.clone() {
            command = Command::Once(retry, command.into());
        }
        let outcome = submit(host, command);
        Ok(async move {
            let outcome = outcome.await.inspect_err(|_| *refused = Some(Instant::now()));
            drop((refused, ticket));
            outcome.map(|it| (it, values))
        })
    });
    let (outcome, values) = sending?.await?;
    let params = (mode == CallMode::Test).then_some(values);
    Ok(Fired { warnings, params, ..Fired::of(app, trigger, outcome) })
}

/// Keeps a real call as its trigger's last.
pub(crate) fn note_call(app: &App, trigger: &Trigger, body: &Body, fired: &Result<Fired>) {
    let outcome = match fired {
        Err(problem) => (CallOutcome::Refused, problem.detail.clone()),
        Ok(Fired { skipped: Some(why), .. }) => (CallOutcome::Skipped, why.clone()),
        Ok(it) if trigger.rules.queue => (CallOutcome::Queued, it.warnings.join("\n")),
        Ok(it) => (CallOutcome::Fired, it.warnings.join("\n")),
    };
    let is_empty = body.value.as_object().is_some_and(|it| it.is_empty());
    let query = is_empty.then(|| Body::form(body.query.iter().cloned()));
    let sent = query.as_ref().unwrap_or(&body.value);
    app.last_calls.note(&trigger.secret, app.services.clock.now(), sent, outcome);
}

fn queued(app: &App, trigger: &Trigger, params: Values, command: Command) -> Command {
    let alert = Alert {
        id: app.new_id(),
        trigger: trigger.name.clone(),
        params,
        hold: trigger.rules.hold.unwrap_or(USUAL_HOLD),
        queued_at: time_of(Tick::at_micros(app.services.clock.now())),
    };
    Command::Queue(QueueCommand::Add(alert.into(), command.into()))
}
