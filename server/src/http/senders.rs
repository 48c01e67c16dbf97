//! What Twitch's EventSub and GitHub put around a webhook's body: signatures, ids and messages of their own.

use aws_lc_rs::hmac;
use axum::http::HeaderMap;
use data_encoding::HEXLOWER_PERMISSIVE;
use jiff::Timestamp;
use sparkcast_scene::requests::answers::Kind;

use crate::library::{Signature, Signer};
use crate::operations::{Problem, Result};

const TWITCH_ID: &str = "twitch-eventsub-message-id";
const TWITCH_TIME: &str = "twitch-eventsub-message-timestamp";
/// Twitch's rule against replays.
const OLDEST_MICROS: u64 = 600_000_000;

/// A call's headers.
pub(super) struct Envelope<'a>(pub &'a HeaderMap);

pub(super) enum Message {
    Event,
    /// Twitch wants the body's `challenge` back.
    Challenge,
    /// It is no event, for this reason.
    Other(&'static str),
}

impl<'a> Envelope<'a> {
    fn header(&self, name: &str) -> Option<&'a str> {
        self.0.get(name)?.to_str().ok()
    }

    /// The same each time that the call is sent.
    pub fn id(&self) -> Option<&'a str> {
        [TWITCH_ID, "x-github-delivery", "idempotency-key"]
            .into_iter()
            .find_map(|it| self.header(it))
    }

    pub fn is_from_twitch(&self) -> bool {
        self.header(TWITCH_ID).is_some()
    }

    pub fn message(&self, signature: Option<&Signature>) -> Message {
        let is_for_github = signature.is_some_and(|it| it.signer == Signer::GitHub);
        match self.header("twitch-eventsub-message-type") {
            Some("webhook_callback_verification") => Message::Challenge,
            Some("revocation") => Message::Other("Twitch has revoked the subscription"),
            _ if is_for_github && self.header("x-github-event") == Some("ping") => {
                Message::Other("it is GitHub's ping")
            }
            _ => Message::Event,
        }
    }

    /// Refuses a body that was not signed with a secret. `now` is in Unix microseconds.
    pub fn verify(
        &self,
        Signature { signer, secret }: &Signature,
        body: &[u8],
        now: i64,
    ) -> Result<()> {
        let refuse = |why: String| Problem::new(Kind::Forbidden, why);
        let needed = |name| {
            self.header(name).ok_or_else(|| refuse(format!("the call lacks the header {name}")))
        };
        let (given, signed) = match signer {
            Signer::GitHub => (needed("x-hub-signature-256")?, body.to_vec()),
            Signer::Twitch => (
                needed("twitch-eventsub-message-signature")?,
                [needed(TWITCH_ID)?.as_bytes(), needed(TWITCH_TIME)?.as_bytes(), body].concat(),
            ),
        };
        let tag = given.strip_prefix("sha256=").map(|it| HEXLOWER_PERMISSIVE.decode(it.as_bytes()));
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        if hmac::verify(&key, &signed, &tag.and_then(|it| it.ok()).unwrap_or_default()).is_err() {
            return Err(refuse("the signature was not made with the trigger's secret".to_owned()));
        }
        let is_recent = |sent: Timestamp| sent.as_microsecond().abs_diff(now) <= OLDEST_MICROS;
        if *signer == Signer::Twitch && !needed(TWITCH_TIME)?.parse().is_ok_and(is_recent) {
            return Err(refuse(
                "the message's time is over ten minutes from the server's".to_owned(),
            ));
        }
        Ok(())
    }
}
