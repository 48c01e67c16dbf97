//! Tokens: the admin's, and the JWTs that are minted with it.

mod grant;

use std::collections::HashSet;
use std::io;

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use parking_lot::RwLock;
use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};
use sparkcast_scene::Retry;
use subtle::ConstantTimeEq;
use tokio::sync::watch;

pub(crate) use self::grant::{Grant, Role, check_pattern, matches};
use crate::clock::wall;
use crate::error::Cause;
use crate::store::{Store, settings};

/// How long a minting is remembered for its retries, in microseconds.
const RETRY_MICROS: i64 = 3_600_000_000;

/// What access is decided by, as it is read at the start.
pub(crate) struct Secrets {
    /// Without it the server is open.
    pub admin_token: Option<String>,
    /// Whether that was made just now.
    pub is_new: bool,
    signing_secret: String,
    revoked: HashSet<String>,
}

impl Secrets {
    /// With no token `given`, one is made and kept if it is `needed`.
    pub fn load(db: &Connection, given: Option<String>, needed: bool) -> Result<Secrets, Cause> {
        let kept_or_new = |name| -> Result<(String, bool), Cause> {
            let Some(kept) = settings::get(db, name)? else {
                let new = random_hex::<24>()?;
                return settings::put(db, name, &new).map(|()| (new, true));
            };
            Ok((kept, false))
        };
        let made =
            (given.is_none() && needed).then(|| kept_or_new(settings::ADMIN_TOKEN)).transpose()?;
        let mut revoked = db.prepare("SELECT token_id FROM revocations")?;
        Ok(Secrets {
            is_new: made.as_ref().is_some_and(|&(_, is_new)| is_new),
            admin_token: given.or(made.map(|(token, _)| token)),
            signing_secret: kept_or_new(settings::SIGNING_SECRET)?.0,
            revoked: revoked.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?,
        })
    }
}

pub(crate) fn random_hex<const BYTES: usize>() -> io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(crate::hex(&bytes))
}

pub(crate) struct Access {
    store: Store,
    /// Hashed, so that comparing takes the same time whatever the length.
    admin_token: Option<[u8; 32]>,
    keys: (EncodingKey, DecodingKey),
    validation: Validation,
    revoked: RwLock<HashSet<String>>,
    minting: tokio::sync::Mutex<()>,
    /// Tells open streams to check their tokens again.
    pub changes: watch::Sender<()>,
}

impl Access {
    pub fn new(store: Store, secrets: Secrets) -> io::Result<Access> {
        // The secret keeps a weak admin token from being guessed from a JWT, and a new admin token
        // ends all that were minted under the old.
        let admin_token = secrets.admin_token.as_deref();
        let key = Sha256::digest(secrets.signing_secret + admin_token.unwrap_or_default());
        let keys =
            EncodingKey::from_secret(&key).and_then(|it| Ok((it, DecodingKey::from_secret(&key)?)));
        let mut validation = Validation::new(Algorithm::HS256);
        // Expiry is optional, and is checked with revocation for as long as a stream is open.
        validation.required_spec_claims.clear();
        validation.validate_exp = false;
        Ok(Access {
            store,
            admin_token: admin_token.map(|token| Sha256::digest(token).into()),
            keys: keys.map_err(io::Error::other)?,
            validation,
            revoked: RwLock::new(secrets.revoked),
            minting: Default::default(),
            changes: watch::Sender::new(()),
        })
    }

    /// Whether a request with no token is the admin's.
    pub fn is_open(&self) -> bool {
        self.admin_token.is_none()
    }

    /// What a token says, if it is this server's.
    pub fn read(&self, token: &str) -> Option<Grant> {
        if self.admin_token.is_some_and(|admin| admin.ct_eq(&Sha256::digest(token)).into()) {
            return Some(Grant::of_owner());
        }
        jsonwebtoken::decode(token, &self.keys.1, &self.validation).ok().map(|data| data.claims)
    }

    /// Why a grant no longer holds, if it does not.
    pub fn lapse(&self, grant: &Grant) -> Option<&'static str> {
        if grant.time_left().is_some_and(|left| left.is_zero()) {
            return Some("the token has expired");
        }
        self.revoked.read().contains(&grant.id).then_some("the token has been revoked")
    }

    pub fn sign(&self, grant: &Grant) -> io::Result<String> {
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), grant, &self.keys.0)
            .map_err(io::Error::other)
    }

    /// The grant that was first asked for under a retry's key, or nothing if that was another
    /// request's.
    pub async fn first_grant(&self, retry: Retry, grant: Grant) -> io::Result<Option<Grant>> {
        let (_turn, now, key) = (self.minting.lock().await, wall(), retry.key.clone());
        let query = "SELECT digest, claims FROM mintings WHERE key = ?1 AND made > ?2";
        let find = move |db: &Connection| {
            Ok(db
                .query_row(query, (key, now - RETRY_MICROS), |row| {
                    <(String, String)>::try_from(row)
                })
                .optional()?)
        };
        if let Some((digest, claims)) = self.store.read(find).await? {
            return Ok((digest == retry.digest)
                .then(|| serde_json::from_str(&claims))
                .transpose()?);
        }
        let row = (retry.key, retry.digest, serde_json::to_string(&grant)?, now);
        let keep = move |db: &Connection| {
            db.execute("DELETE FROM mintings WHERE made <= ?1", [now - RETRY_MICROS])?;
            Ok(db
                .execute("INSERT OR REPLACE INTO mintings VALUES (?1, ?2, ?3, ?4)", row)
                .map(drop)?)
        };
        self.store.write(keep).await.map(|()| Some(grant))
    }

    /// A revocation is kept for good: dropping it at its token's expiry would trust the clock.
    pub async fn revoke(&self, id: String) -> io::Result<()> {
        let row = [id.clone()];
        let insert = "INSERT OR IGNORE INTO revocations VALUES (?1)";
        self.store.write(move |db| Ok(db.execute(insert, row).map(drop)?)).await?;
        self.revoked.write().insert(id);
        self.changes.send_replace(());
        Ok(())
    }
}
