//! The secret addresses that fire triggers.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use multer::Multipart;
use serde_json::{Value, json};
use sparkcast_scene::requests::answers::Kind;

use crate::base::wall;
use crate::http::api::Api;
use crate::http::request::{self, Names, Query, State, malformed};
use crate::http::senders::{Envelope, Message};
use crate::library::Trigger;
use crate::operations::triggers::{self, Body, Call, CallMode, Fired, read_body};
use crate::operations::{App, Guard, Problem, Result};

pub(crate) const HOOK: &str = "/v1/hooks/{secret}";

pub(super) fn routes(api: &mut Api) {
    api.route("POST /v1/hooks/{secret}", Guard::Open, receive)
        .named("fireTrigger", "Fire a trigger, with any body. The query fills parameters")
        .answers::<Fired>(
            200,
            "It fired, was queued or was skipped. Twitch's challenge is answered in plain text",
        );
    api.route("GET /v1/hooks/{secret}", Guard::Open, receive)
        .named(
            "fireTriggerByGet",
            "Fire a trigger that has `allow_get`. The query fills parameters",
        )
        .answers::<Fired>(200, "It fired, was queued or was skipped");
}

async fn receive(
    app: State,
    Names([secret]): Names<1>,
    query: Query,
    request: Request,
) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let bytes = request::bytes(body, app.services.limits.body_bytes, &app, None).await;
    let trigger = triggers::find(&app, &secret).await?;
    if parts.method != Method::POST && !trigger.rules.allow_get {
        let refusal = Problem::new(
            Kind::MethodNotAllowed,
            "this trigger takes only POST, unless it is given \"allow_get\"",
        );
        let body = Body { value: json!({}), query: query.pairs().to_vec() };
        triggers::note_call(&app, &trigger, &body, &Err(refusal.clone()));
        return Ok(([(ALLOW, "POST")], refusal).into_response());
    } else if parts.method == Method::HEAD || parts.headers.contains_key("sec-purpose") {
        // A browser that loads an address ahead would otherwise keep this answer, and never call.
        return Err(Problem::new(
            Kind::MethodNotAllowed,
            "a trigger is not fired by HEAD, or ahead of time",
        ));
    }
    let read = match &bytes {
        Ok(bytes) => read_any(&parts.headers, bytes).await,
        Err(problem) => Err(problem.clone()),
    };
    let body = Body { value: read.clone().unwrap_or_default(), query: query.pairs().to_vec() };
    let fired = answer(&app, &trigger, (&parts, bytes), (&body, read.err())).await;
    triggers::note_call(&app, &trigger, &body, &fired);
    let fired = fired?;
    let answer = match (Envelope(&parts.headers).message(None), body.value["challenge"].as_str()) {
        (Message::Challenge, Some(challenge)) => challenge.to_owned().into_response(),
        _ => Json(fired).into_response(),
    };
    Ok(([(CACHE_CONTROL, "no-store")], answer).into_response())
}

/// A body that cannot be read matters only to a trigger that looks into it.
async fn answer(
    app: &Arc<App>,
    trigger: &Trigger,
    (parts, bytes): (&Parts, Result<Vec<u8>>),
    (body, unreadable): (&Body, Option<Problem>),
) -> Result<Fired> {
    let (envelope, signature) = (Envelope(&parts.headers), trigger.rules.signature.as_ref());
    if let Some(signature) = signature {
        envelope.verify(signature, &bytes?, wall())?;
    }
    match envelope.message(signature) {
        Message::Challenge => return Ok(Fired::skipped("it is Twitch's challenge")),
        Message::Other(why) => return Ok(Fired::skipped(why)),
        Message::Event => {
            unreadable.filter(|_| trigger.rules.pointers().next().is_some()).map_or(Ok(()), Err)?
        }
    }
    match triggers::fire(app, trigger, Call { body, id: envelope.id(), mode: CallMode::Real }).await
    {
        // Twitch ends a subscription whose calls keep failing.
        Err(problem) if problem.kind == Kind::TooFast && envelope.is_from_twitch() => {
            Ok(Fired::skipped(problem.detail))
        }
        fired => fired,
    }
}

/// JSON, or a form of either kind without its files.
pub(super) async fn read_any(headers: &HeaderMap, bytes: &[u8]) -> Result<Value> {
    let media_type = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let Some(boundary) = media_type.and_then(|it| multer::parse_boundary(it).ok()) else {
        return read_body(bytes).map_err(|error| Problem::new(Kind::BadJson, error.message));
    };
    let unreadable = |error| malformed(format!("the form cannot be read: {error}"));
    let mut form = Multipart::new(stream::iter([Ok::<_, Infallible>(bytes.to_vec())]), boundary);
    let mut fields = Vec::new();
    while let Some(part) = form.next_field().await.map_err(unreadable)? {
        if let (Some(name), None) = (part.name().map(str::to_owned), part.file_name()) {
            fields.push((name, part.text().await.map_err(unreadable)?));
        }
    }
    Ok(Body::form(fields))
}
