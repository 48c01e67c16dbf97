//! Requests, with a server's problem as their error.

use anyhow::{Context, Result, bail};
use serde_json::Value;
use sparkcast_client::http::AGENT;
use ureq::http::{Method, Request, Response};

/// A page of a thousand emitters with the most labels is under 64 MiB.
const MAX_ANSWER_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Client {
    root: String,
    token: Option<String>,
}

impl Client {
    pub fn new(server: &str, token: Option<String>) -> Client {
        // A scene's link will do, and its token must not reach a message.
        let (server, query) = server.split_once('?').unwrap_or((server, ""));
        let server = server.rsplit_once("/view/").map_or(server, |(root, _)| root);
        let linked = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "token");
        let token = linked.map(|(_, token)| token.into_owned()).or(token);
        let scheme = if server.contains("://") { "" } else { "http://" };
        let root = format!("{scheme}{}", server.trim_end_matches('/'));
        Client { root, token: token.filter(|token| !token.is_empty()) }
    }

    pub fn root(&self) -> &str {
        &self.root
    }

    /// Sends JSON, or no body for `null`.
    pub fn json(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        read_json(self.send(method, path, body.as_bytes())?)
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.json(Method::GET, path, &Value::Null)
    }

    /// Sends any body, and gives an answer that is a success.
    pub fn send(&self, method: Method, path: &str, body: &[u8]) -> Result<Response<ureq::Body>> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.root));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let request = request
            .body(body)
            .with_context(|| format!("{} or the token is malformed", self.root))?;
        let response = AGENT.run(request).with_context(|| format!("cannot reach {}", self.root))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem = read_json(response).unwrap_or_default();
        let hint = if status == 401 && self.token.is_none() {
            " (use --token or SPARKCAST_TOKEN)"
        } else {
            ""
        };
        match problem["detail"].as_str() {
            Some(detail) => bail!("{detail}{hint}"),
            None => bail!("{} answered {status}", self.root),
        }
    }
}

/// An answer's JSON, or `null` if it has no body.
pub fn read_json(mut response: Response<ureq::Body>) -> Result<Value> {
    let bytes = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(&bytes).context("the answer is not JSON; is that a Sparkcast server?")
}
