//! Mints, lists and revokes tokens.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_json::{self as json, Node};
use sparkcast_scene::Refusal;
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::requests::emitters::{MAX_SUBJECT_BYTES, groups, groups_schema, subject};
use sparkcast_scene::requests::schema::{keys, name_schema, object};

use super::app::App;
use super::callers::Caller;
use super::commands::Body;
use super::lists::Page;
use super::problem::{Problem, Result};
use crate::access::{Grant, Role, check_pattern};
use crate::base::random_hex;

/// So that a token fits in an address.
const MAX_SCENES: usize = 32;
/// A hundred years.
const MAX_SECONDS: u32 = 3_155_760_000;
const MAX_EFFECTS: usize = 64;
const MAX_MINTERS: usize = 16;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Token {
    /// The JWT. The server keeps no copy.
    token: String,
    #[serde(flatten)]
    summary: TokenSummary,
}

#[derive(Serialize, JsonSchema)]
struct TokenSummary {
    /// What to revoke it by; its `jti`.
    id: String,
    role: Role,
    scenes: Vec<String>,
    subject: Option<String>,
    /// The only ones that it may start, or null for all.
    effects: Option<Vec<String>>,
    /// The audiences that it belongs to.
    groups: Vec<String>,
    /// In Unix seconds, or null for never.
    expires: Option<u64>,
    /// In Unix seconds.
    minted: Option<u64>,
    /// The id of the token that minted it, or null for the admin token.
    minted_by: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TokenList {
    tokens: Vec<TokenSummary>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<String>,
}

impl From<Grant> for TokenSummary {
    fn from(
        Grant { id, subject, role, scenes, expires, minted, effects, groups, minted_by }: Grant,
    ) -> Self {
        let minted_by = minted_by.into_iter().next();
        TokenSummary { id, role, scenes, subject, effects, groups, expires, minted, minted_by }
    }
}

pub(crate) fn schema() -> Value {
    let pattern = json!({ "type": "string", "pattern": r"^([A-Za-z0-9_-]{1,64}\*?|\*)$" });
    let fields = json!({
        "scenes": {
            "type": "array", "items": pattern, "minItems": 1, "maxItems": MAX_SCENES,
            "description": "Names, and prefixes that end in `*`",
        },
        "role": { "type": "string", "enum": Role::ALL.map(|(name, _)| name), "description": "`view`, `play` or `admin`" },
        "subject": { "type": "string", "maxLength": MAX_SUBJECT_BYTES, "description": "Who it is for" },
        "effects": {
            "type": "array", "items": name_schema("An effect"), "minItems": 1, "maxItems": MAX_EFFECTS,
            "description": "For the role `play`: the only ones that it may start. Default: all",
        },
        "groups": groups_schema("The audiences that it belongs to. An admin sees all of them"),
        "expires_in": { "type": "integer", "minimum": 1, "maximum": MAX_SECONDS, "description": "Seconds. Default: never, or from an admin of some scenes until its own token expires" },
    });
    object(
        fields,
        &["scenes", "role"],
        json!({ "scenes": ["match-7"], "role": "play", "subject": "p1", "expires_in": 3600 }),
    )
}

fn grant(body: &Node, id: String, minted_by: Vec<String>, now: i64) -> json::Result<Grant> {
    let fields = body.object(&keys(&schema()))?;
    let pattern = |node: &Node| {
        let text = node.text()?;
        check_pattern(text).map(|()| text.to_owned()).map_err(|message| node.error(message))
    };
    let subject = fields.optional("subject", subject)?;
    let role = fields.required("role")?.choice("role", &Role::ALL)?;
    let effects = |node: &Node| match role {
        Role::Play => {
            node.list(1..=MAX_EFFECTS)?.iter().map(|it| Ok(it.name()?.to_owned())).collect()
        }
        _ => Err(node.error("only a token with the role \"play\" can be held to some effects")),
    };
    // Rounded up, so that it lasts no less than was asked.
    let now = now as u64 / 1_000_000 + 1;
    let effects = fields.optional("effects", effects)?;
    let scenes = fields.required("scenes")?.list(1..=MAX_SCENES)?;
    let scenes = scenes.iter().map(pattern).collect::<json::Result<_>>()?;
    let seconds = fields.optional("expires_in", |it| it.whole(1..=MAX_SECONDS))?;
    let expires = seconds.map(|seconds| now + u64::from(seconds));
    let groups = fields.optional("groups", groups)?.unwrap_or_default().groups().to_vec();
    Ok(Grant { id, subject, role, minted: Some(now), effects, groups, minted_by, scenes, expires })
}

/// The caller's own, if it is an admin of some scenes only. It then deals only with the tokens that come from it.
fn limited(caller: &Caller) -> Option<&Grant> {
    caller.grant().filter(|it| !it.covers_all())
}

/// Refuses a token that is wider or longer than its minter's.
fn hold_within(grant: &mut Grant, minter: &Grant) -> Result<()> {
    let forbid =
        |detail: String, pointer: &str| Err(Problem::new(Kind::Forbidden, detail).at(pointer));
    if let Some(index) = grant.scenes.iter().position(|it| !minter.covers(it)) {
        let detail = format!(
            "this token covers {}, and can mint none for {:?}",
            minter.scenes.join(", "),
            grant.scenes[index]
        );
        return forbid(detail, &format!("/scenes/{index}"));
    }
    if let Some(end) = minter.expires.filter(|&end| grant.expires > Some(end)) {
        let left = end.saturating_sub(grant.minted.unwrap_or_default());
        return forbid(
            format!("this token expires in {left} s, and can mint none that lasts longer"),
            "/expires_in",
        );
    }
    grant.expires = grant.expires.or(minter.expires);
    Ok(())
}

pub(crate) fn list(app: &App, caller: &Caller, page: &Page) -> TokenList {
    let minter = limited(caller).map(|it| &it.id);
    let found = app.access.list(&page.after, page.size.saturating_add(1), minter);
    let (tokens, next) = page.of(found.into_iter().map(|grant| (grant.id.clone(), grant.into())));
    TokenList { tokens, next }
}

pub(crate) async fn mint(app: &App, caller: &Caller, body: Body) -> Result<Token> {
    let minters: Vec<_> = caller.grant().into_iter().flat_map(Grant::id_chain).cloned().collect();
    if minters.len() > MAX_MINTERS {
        let detail = format!(
            "this token is over {MAX_MINTERS} mintings away from the admin token, and can mint no other"
        );
        return Err(Problem::new(Kind::Forbidden, detail));
    }
    let mut grant = grant(&body.root(), random_hex::<12>()?, minters, app.services.clock.civil())?;
    if let Some(minter) = limited(caller) {
        hold_within(&mut grant, minter)?;
    }
    if let Some(mut retry) = body.retry {
        // Admins of different scenes may have the same subject.
        retry.key.extend(limited(caller).map(|it| it.id.as_str()));
        grant = app.access.first_grant(retry, grant).await?.ok_or(Refusal::KeyReused)?;
    }
    let token = app.access.mint(&grant).await?;
    let Grant { id, subject, role, scenes, expires, .. } = &grant;
    tracing::info!(id, ?subject, role = role.name(), ?scenes, expires, "minted a token");
    Ok(Token { token, summary: grant.into() })
}

pub(crate) async fn revoke(app: &App, caller: &Caller, id: &str) -> Result<()> {
    // Only what looks like an id is logged or kept: it could be the admin token, given by mistake.
    if id.len() != 24 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Problem::not_found("a token's id has 24 hex digits"));
    }
    app.access.revoke(&id.to_lowercase(), limited(caller).map(|it| &it.id)).await?;
    tracing::info!(id, "revoked a token");
    Ok(())
}
