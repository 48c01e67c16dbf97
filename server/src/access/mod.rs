//! Tokens: the admin's, and the JWTs that are minted with it. It reads, mints, lists and revokes them.

mod grant;
mod register;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use sha2::{Digest, Sha256};
use sparkcast_scene::Retry;
use subtle::ConstantTimeEq;

pub(crate) use self::grant::{Grant, Role, check_pattern};
pub(crate) use self::register::Register;
use crate::base::{Clock, digest, random_hex};
use crate::storage::{Minting, Opened, Row, Storage, Table};

const ADMIN_TOKEN: &str = "admin_token";
const SIGNING_SECRET: &str = "signing_secret";
/// In seconds. A token that is to last longer is listed.
const LASTING: u64 = 86_400;
/// Its record outlasts it by this long, in case the clock is wrong.
const RECORD_KEPT: u64 = 400 * 86_400;

/// What the admin token is.
pub(crate) enum Admin {
    /// There is none, and the server is open.
    Nobody,
    Given(String),
    /// The server makes one, and keeps it.
    Made,
}

/// A secret, and whether it was made just now.
async fn kept_or_new(storage: &Storage, name: &str) -> io::Result<(String, bool)> {
    let new = serde_json::to_string(&random_hex::<24>()?)?;
    let kept = match storage.get(Table::Settings, name).await? {
        Some(kept) => kept,
        None => storage.offer(Table::Settings, name, new.clone()).await?,
    };
    let damaged = |cause| io::Error::other(format!("the setting {name} is damaged: {cause}"));
    Ok((serde_json::from_str(&kept).map_err(damaged)?, kept == new))
}

/// Its secrets are read at each use, since a cluster whose NATS has lost them gets new ones.
pub(crate) struct Access {
    storage: Storage,
    clock: Arc<Clock>,
    admin: Admin,
    validation: Validation,
    register: Arc<Register>,
    minting: tokio::sync::Mutex<()>,
}

impl Access {
    /// The storage keeps the register up to date.
    pub fn new(opened: &Opened, admin: Admin, register: Arc<Register>) -> Access {
        let (storage, clock) = (opened.storage.clone(), opened.clock.clone());
        let mut validation = Validation::new(Algorithm::HS256);
        // Expiry is optional, and is checked with revocation for as long as a stream is open.
        validation.required_spec_claims.clear();
        validation.validate_exp = false;
        Access { storage, clock, admin, validation, register, minting: Default::default() }
    }

    /// Makes the secrets that are missing. Gives the admin token if the server keeps that, and
    /// whether it is new.
    pub async fn provide_secrets(&self) -> io::Result<Option<(String, bool)>> {
        kept_or_new(&self.storage, SIGNING_SECRET).await?;
        match self.admin {
            Admin::Made => kept_or_new(&self.storage, ADMIN_TOKEN).await.map(Some),
            _ => Ok(None),
        }
    }

    /// Whether a request with no token is the admin's.
    pub fn is_open(&self) -> bool {
        matches!(self.admin, Admin::Nobody)
    }

    fn admin_token(&self) -> Option<String> {
        match &self.admin {
            Admin::Nobody => None,
            Admin::Given(token) => Some(token.clone()),
            Admin::Made => self.register.secret(ADMIN_TOKEN),
        }
    }

    /// The secret keeps a weak admin token from being guessed from a JWT, and a new admin token ends
    /// all that were minted under the old.
    fn key(&self) -> Option<[u8; 32]> {
        let secret = self.register.secret(SIGNING_SECRET)?;
        Some(Sha256::digest(secret + &self.admin_token().unwrap_or_default()).into())
    }

    /// What only the server's own pages can read, and so shows that a request is theirs.
    pub fn page_pass(&self) -> Option<String> {
        Some(digest([&self.key()?[..], b"page"].concat()))
    }

    /// What a token says, if it is this server's.
    pub fn read(&self, token: &str) -> Option<Grant> {
        // Hashed, so that comparing takes the same time whatever the length.
        let is_same =
            |admin: String| Sha256::digest(admin)[..].ct_eq(&Sha256::digest(token)).into();
        if self.admin_token().is_some_and(is_same) {
            return Some(Grant::of_admin_token());
        }
        let key = DecodingKey::from_secret(&self.key()?).ok()?;
        jsonwebtoken::decode(token, &key, &self.validation).ok().map(|data| data.claims)
    }

    pub fn time_left(&self, grant: &Grant) -> Option<Duration> {
        let now = || Duration::from_micros(self.clock.civil() as u64);
        grant.expires.map(|expires| Duration::from_secs(expires).saturating_sub(now()))
    }

    /// Why a grant no longer holds, if it does not.
    pub fn lapse(&self, grant: &Grant) -> Option<&'static str> {
        if self.time_left(grant).is_some_and(|left| left.is_zero()) {
            return Some("the token has expired");
        }
        self.register.is_revoked(grant).then_some("the token has been revoked")
    }

    /// Gives the token, once a lasting one is listed.
    pub async fn mint(&self, grant: &Grant) -> io::Result<String> {
        let key = self.key().ok_or_else(|| io::Error::other("the signing secret is lost"))?;
        let sign = |key| jsonwebtoken::encode(&Header::new(Algorithm::HS256), grant, &key);
        let token = EncodingKey::from_secret(&key).and_then(sign).map_err(io::Error::other)?;
        if grant.expires.zip(grant.minted).is_none_or(|(end, start)| end - start > LASTING) {
            let row = Row::put(Table::Tokens, &grant.id, serde_json::to_string(grant)?);
            self.storage.write(vec![row], Vec::new()).await?;
        }
        Ok(token)
    }

    /// The lasting tokens that still work, in order of id: all, or those that come from one.
    pub fn list(&self, after: &str, most: usize, minter: Option<&String>) -> Vec<Grant> {
        let is_meant = |grant: &Grant| minter.is_none_or(|it| grant.minted_by.contains(it));
        self.register.find(after, most, |grant| is_meant(grant) && self.lapse(grant).is_none())
    }

    /// Deletes the records of those that no longer do.
    pub async fn tidy(&self) -> io::Result<()> {
        let long_ago = (self.clock.civil() as u64 / 1_000_000).saturating_sub(RECORD_KEPT);
        let is_over = |it: &Grant| {
            self.register.is_revoked(it) || it.expires.is_some_and(|end| end < long_ago)
        };
        let over = self.register.find("", usize::MAX, is_over).into_iter();
        match over.map(|grant| Row::delete(Table::Tokens, grant.id)).collect::<Vec<_>>() {
            rows if rows.is_empty() => Ok(()),
            rows => self.storage.write(rows, Vec::new()).await,
        }
    }

    /// The grant that was first asked for under a retry's key, or nothing if that was another
    /// request's.
    pub async fn first_grant(&self, retry: Retry, grant: Grant) -> io::Result<Option<Grant>> {
        let (_turn, made) = (self.minting.lock().await, self.clock.civil());
        let kept = self.storage.get(Table::Mintings, &retry.key).await?;
        let row = match kept.filter(|row| Minting::is_kept(row, made)) {
            Some(row) => row,
            None => {
                let (digest, claims) = (retry.digest.clone(), serde_json::to_string(&grant)?);
                let row = serde_json::to_string(&Minting { digest, claims, made })?;
                self.storage.offer(Table::Mintings, &retry.key, row).await?
            }
        };
        let Minting { digest, claims, .. } = serde_json::from_str(&row)?;
        Ok((digest == retry.digest).then(|| serde_json::from_str(&claims)).transpose()?)
    }

    /// A revocation is kept for good: dropping it at its token's expiry would trust the clock. With a
    /// minter, it holds only if the token comes from that one.
    pub async fn revoke(&self, id: &str, minter: Option<&String>) -> io::Result<()> {
        let id = minter.map_or(id.to_owned(), |minter| register::revocation_by(minter, id));
        self.storage.write(vec![Row::put(Table::Revocations, id, "")], Vec::new()).await
    }
}
