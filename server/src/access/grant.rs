//! What a token allows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkcast_json::check_name;
use sparkcast_protocol::Clearance;

use crate::base::pattern_covers;

/// Each role can do all that those before it can.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    View,
    Play,
    Admin,
}

impl Role {
    pub const ALL: [(&str, Role); 3] =
        [("view", Role::View), ("play", Role::Play), ("admin", Role::Admin)];

    pub fn name(self) -> &'static str {
        Role::ALL[self as usize].0
    }
}

pub(crate) fn check_pattern(pattern: &str) -> Result<(), String> {
    if pattern == "*" { Ok(()) } else { check_name(pattern.strip_suffix('*').unwrap_or(pattern)) }
}

/// A JWT's claims.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Grant {
    #[serde(rename = "jti")]
    pub id: String,
    #[serde(rename = "sub", default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub role: Role,
    /// Names, and prefixes that end in `*`.
    pub scenes: Vec<String>,
    /// In Unix seconds.
    #[serde(rename = "exp", default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<u64>,
    /// Likewise.
    #[serde(rename = "iat", default, skip_serializing_if = "Option::is_none")]
    pub minted: Option<u64>,
    /// The only effects that it may start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<String>>,
    /// The audiences that it belongs to, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// The ids of the token that minted it, of the one that minted that, and so on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub minted_by: Vec<String>,
}

impl Grant {
    /// The admin token's. Its id is no name, so it cannot be revoked.
    pub fn of_admin_token() -> Grant {
        Grant {
            id: String::new(),
            subject: None,
            role: Role::Admin,
            scenes: vec!["*".to_owned()],
            expires: None,
            minted: None,
            effects: None,
            groups: Vec::new(),
            minted_by: Vec::new(),
        }
    }

    /// Its id and those of the tokens that it came from. It ends if any of them is revoked.
    pub fn id_chain(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.minted_by).filter(|id| !id.is_empty())
    }

    /// Whether it covers a scene, or all that a prefix with `*` stands for.
    pub fn covers(&self, scene: &str) -> bool {
        self.scenes.iter().any(|pattern| pattern_covers(pattern, scene))
    }

    pub fn covers_all(&self) -> bool {
        self.scenes.iter().any(|pattern| pattern == "*")
    }

    pub fn may_start(&self, effect: &str) -> bool {
        self.effects.as_ref().is_none_or(|names| names.iter().any(|it| it == effect))
    }

    /// What it may see in its own scenes.
    pub fn clearance(&self) -> Clearance {
        if self.role == Role::Admin {
            Clearance::All
        } else {
            Clearance::Groups(self.groups.clone())
        }
    }

    /// Whose rate and retry keys its requests count as.
    pub fn caller(&self) -> String {
        self.subject
            .as_ref()
            .map_or_else(|| format!("token {}", self.id), |it| format!("subject {it}"))
    }

    /// Whose emitters it is confined to, unless it is an admin's.
    pub fn player(&self) -> Option<String> {
        let name = || self.subject.clone().unwrap_or_else(|| format!("token:{}", self.id));
        (self.role < Role::Admin).then(name)
    }
}
