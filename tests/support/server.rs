use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;
use ureq::http::{Request, Response};

use super::{PATIENCE, Running, sparkcast};

/// `sparkcast serve` on a free port.
pub struct Server {
    pub address: String,
    agent: ureq::Agent,
    _process: Running,
}

impl Server {
    pub fn start() -> Server {
        Server::start_at("127.0.0.1:0")
    }

    pub fn start_at(address: &str) -> Server {
        let mut command = sparkcast(&["serve"]);
        let mut process =
            Running::start(command.env("SPARKCAST_LISTEN", address).stderr(Stdio::inherit()));
        let line =
            BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        Server {
            address: line.strip_prefix("listening on http://").unwrap().to_owned(),
            agent: config.timeout_global(Some(PATIENCE)).build().into(),
            _process: process,
        }
    }

    /// Sends "METHOD /path" as `curl -d` would. A path without its slash is below scene "s".
    pub fn raw(&self, request: &str, body: &str) -> Response<ureq::Body> {
        let (method, path) = request.split_once(' ').unwrap();
        let below = if path.starts_with('/') { "" } else { "/v1/scenes/s/" };
        let request =
            Request::builder().method(method).uri(format!("http://{}{below}{path}", self.address));
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        self.agent.run(request.body(body).unwrap()).unwrap()
    }

    /// Sends a body, or none for `null`, and checks the status.
    #[track_caller]
    pub fn expect(&self, status: u16, request: &str, body: Value) -> Value {
        let mut response =
            self.raw(request, &if body.is_null() { String::new() } else { body.to_string() });
        let text = response.body_mut().read_to_string().unwrap();
        assert_eq!(response.status(), status, "{request}: {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.expect(200, &format!("GET {path}"), Value::Null)
    }

    /// Scene "s".
    pub fn scene(&self) -> Value {
        self.get("/v1/scenes/s")
    }

    pub fn now(&self) -> i64 {
        self.scene()["tick"].as_i64().unwrap()
    }

    pub fn checksum(&self, tick: i64) -> Value {
        self.get(&format!("checksum?tick={tick}"))
    }
}
