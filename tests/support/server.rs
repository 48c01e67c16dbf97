use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{ChildStdout, Command};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use sparkcast_protocol::SIMULATION;
use tempfile::TempDir;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};
use ureq::http::{Request, Response};

use super::{Nats, PATIENCE, Running, eventually, sparkcast};

pub const ADMIN: &str = "the-admin-token";

/// A folder for a server's data and log, which may outlast it.
#[derive(Clone)]
pub struct Home {
    folder: Arc<TempDir>,
    /// With it, the servers that are started here are nodes of one cluster.
    nats: Option<Arc<Mutex<Nats>>>,
}

impl Home {
    pub fn new() -> Home {
        Home { folder: Arc::new(tempfile::tempdir().unwrap()), nats: None }
    }

    pub fn on(nats: Nats) -> Home {
        Home { nats: Some(Arc::new(Mutex::new(nats))), ..Home::new() }
    }

    pub fn nats(&self) -> MutexGuard<'_, Nats> {
        self.nats.as_ref().unwrap().lock().unwrap()
    }

    pub fn server(&self, options: &[&str]) -> Server {
        self.start(&mut self.serve(options))
    }

    /// On the address that another had.
    pub fn server_at(&self, address: &str, options: &[&str]) -> Server {
        self.start(self.serve(options).env("SPARKCAST_LISTEN", address))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("data/sparkcast.db")).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// `sparkcast serve` on this data and a free port.
    pub fn serve(&self, options: &[&str]) -> Command {
        let mut command = sparkcast(&["serve"]);
        command
            .args(options)
            .env("SPARKCAST_LISTEN", "127.0.0.1:0")
            .env("SPARKCAST_DATA", self.path("data"));
        self.nats.as_ref().map(|_| command.env("SPARKCAST_NATS", self.nats().urls()));
        command
    }

    pub fn start(&self, command: &mut Command) -> Server {
        let log = File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut process = Running::start(command.stderr(log));
        let mut stdout = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let line = stdout.next().unwrap_or_else(|| panic!("no server: {}", self.log())).unwrap();
        let address = line.split_once("://").unwrap().1.replace("0.0.0.0", "127.0.0.1");
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(PATIENCE)).build().into();
        Server {
            caller: Caller { address, agent, headers: Vec::new() },
            stdout,
            process,
            home: self.clone(),
        }
    }
}

/// A running server. Dropping it is `kill -9`.
pub struct Server {
    caller: Caller,
    pub stdout: Lines<BufReader<ChildStdout>>,
    pub process: Running,
    pub home: Home,
}

impl std::ops::Deref for Server {
    type Target = Caller;
    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl Server {
    pub fn start() -> Server {
        Server::with(&[])
    }

    pub fn with(options: &[&str]) -> Server {
        Home::new().server(options)
    }

    /// Kills it, and starts it again on the same data and port.
    pub fn crash(self, options: &[&str]) -> Server {
        let (home, address) = (self.home.clone(), self.address.clone());
        drop(self);
        home.server_at(&address, options)
    }

    pub fn terminate(&self) {
        self.process.signal("-TERM");
    }

    /// Stops it in good order.
    pub fn stop(mut self) -> Home {
        self.terminate();
        assert!(eventually("the server stops", || self.process.0.try_wait().unwrap()).success());
        self.home.clone()
    }
}

/// Sends requests to a server.
#[derive(Clone)]
pub struct Caller {
    pub address: String,
    agent: ureq::Agent,
    headers: Vec<(String, String)>,
}

impl Caller {
    pub fn header(&self, name: &str, value: &str) -> Caller {
        let mut caller = self.clone();
        caller.headers.push((name.to_owned(), value.to_owned()));
        caller
    }

    pub fn bearing(&self, token: &str) -> Caller {
        self.header("authorization", &format!("Bearer {token}"))
    }

    /// Sends "METHOD /path" as `curl -d` would. A path without its slash is below scene "s".
    pub fn attempt(&self, request: &str, body: &[u8]) -> Result<Response<ureq::Body>, ureq::Error> {
        let (method, path) = request.split_once(' ').unwrap();
        let below = if path.starts_with('/') { "" } else { "/v1/scenes/s/" };
        let request =
            Request::builder().method(method).uri(format!("http://{}{below}{path}", self.address));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        self.agent.run(
            request.header("content-type", "application/x-www-form-urlencoded").body(body).unwrap(),
        )
    }

    pub fn raw(&self, request: &str, body: impl AsRef<[u8]>) -> Response<ureq::Body> {
        self.attempt(request, body.as_ref()).unwrap()
    }

    /// Sends a body, or none for `null`, and checks the status.
    #[track_caller]
    pub fn expect(&self, status: u16, request: &str, body: Value) -> Value {
        let mut response =
            self.raw(request, if body.is_null() { String::new() } else { body.to_string() });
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

    /// All of a scene's emitters.
    pub fn emitters(&self, scene: &str) -> Vec<Value> {
        let (mut emitters, mut after) = (Vec::new(), json!(""));
        while let Some(id) = after.as_str() {
            let mut page = self.get(&format!("/v1/scenes/{scene}/emitters?limit=1000&after={id}"));
            emitters.append(page["emitters"].as_array_mut().unwrap());
            after = page["next"].take();
        }
        emitters
    }

    pub fn ids(&self, scene: &str) -> BTreeSet<String> {
        self.emitters(scene).iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect()
    }

    /// The value of the metric whose line starts so.
    pub fn metric(&self, name: &str) -> f64 {
        let text = self.raw("GET /metrics", "").body_mut().read_to_string().unwrap();
        let value = text.lines().find_map(|line| line.strip_prefix(&format!("sparkcast_{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in {text}")).parse().unwrap()
    }

    /// A token for scene "s" alone.
    pub fn token(&self, role: &str, subject: &str) -> String {
        let asked = json!({ "scenes": ["s"], "role": role, "subject": subject });
        self.expect(201, "POST /v1/tokens", asked)["token"].as_str().unwrap().to_owned()
    }

    pub fn events(&self, path: &str) -> Events {
        let response = self.raw(&format!("GET {path}"), "");
        assert_eq!(response.status(), 200);
        let mut events = Events {
            lines: BufReader::new(response.into_body().into_reader()).lines(),
            id: String::new(),
        };
        assert_eq!(events.block(), None);
        events
    }

    pub fn tcp(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Scene "s"'s websocket, with a query string or none.
    pub fn socket(&self, query: &str) -> Socket {
        let more = query.replacen('?', "&", 1);
        Socket(
            tungstenite::client(
                format!("ws://{}/v1/scenes/s/stream?simulation={SIMULATION}{more}", self.address),
                self.tcp(),
            )
            .unwrap()
            .0,
        )
    }
}

/// A stream of server-sent events' data.
pub struct Events {
    lines: Lines<BufReader<ureq::BodyReader<'static>>>,
    /// What a browser would send as `Last-Event-ID`.
    pub id: String,
}

impl Events {
    fn block(&mut self) -> Option<Value> {
        let mut data = None;
        while let Some((field, value)) = self.lines.next().unwrap().unwrap().split_once(": ") {
            match field {
                "id" => self.id = value.to_owned(),
                "data" => data = Some(serde_json::from_str(value).unwrap()),
                _ => {}
            }
        }
        data
    }

    pub fn receive(&mut self) -> Value {
        std::iter::repeat_with(|| self.block()).flatten().next().unwrap()
    }
}

pub struct Socket(pub WebSocket<TcpStream>);

impl Socket {
    pub fn send(&mut self, message: impl ToString) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        loop {
            match self.0.read().unwrap() {
                Message::Text(text) => return serde_json::from_str(&text).unwrap(),
                Message::Close(farewell) => panic!("closed: {farewell:?}"),
                _ => {}
            }
        }
    }

    /// Reads on to the next message of a type.
    pub fn wait_for(&mut self, kind: &str) -> Value {
        std::iter::repeat_with(|| self.receive()).find(|it| it["type"] == kind).unwrap()
    }

    /// Sends a command, and checks its answer's status.
    #[track_caller]
    pub fn expect(&mut self, status: u16, command: Value) -> Value {
        self.send(json!({ "type": "command", "request": 7, "command": command }));
        let answer = self.wait_for("answer");
        assert!(answer["status"] == status && answer["request"] == 7, "{answer} for {command}");
        answer
    }

    /// Reads on to the close frame, and gives its code and reason.
    pub fn farewell(&mut self) -> (u16, String) {
        loop {
            if let Message::Close(Some(frame)) = self.0.read().unwrap() {
                return (frame.code.into(), frame.reason.to_string());
            }
        }
    }
}
