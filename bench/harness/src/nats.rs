//! Real `nats-server` processes on loopback, which can be killed and started again.

use std::fs::{self, File};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU8, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

const CLIENT_PORT: usize = 14220;
const ROUTE_PORT: usize = 16220;
const MONITOR_PORT: usize = 18220;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Nats {
    /// A loopback address of its own, so that nothing takes a server's ports while it is down.
    pub host: String,
    folder: TempDir,
    servers: Vec<Option<Child>>,
}

impl Nats {
    /// With more than one, they are a cluster.
    pub fn start(count: usize) -> Nats {
        Nats::configured(count, |_| String::new())
    }

    /// With more configuration, which is given their address.
    pub fn configured(count: usize, more: impl FnOnce(&str) -> String) -> Nats {
        Nats::start_in(TempDir::new().unwrap(), count, more)
    }

    pub fn start_in(folder: TempDir, count: usize, more: impl FnOnce(&str) -> String) -> Nats {
        static STARTED: AtomicU8 = AtomicU8::new(1);
        let [.., high, low] = std::process::id().to_be_bytes();
        let host = format!("127.{}.{low}.{}", high | 128, STARTED.fetch_add(1, Ordering::SeqCst));
        let (more, sync) =
            (more(&host), if Nats::syncs() { ", sync_interval: always" } else { "" });
        let routes: Vec<_> =
            (0..count).map(|it| format!("nats://{host}:{}", ROUTE_PORT + it)).collect();
        for index in 0..count {
            let [client, route, monitor] =
                [CLIENT_PORT, ROUTE_PORT, MONITOR_PORT].map(|it| it + index);
            let mut config = format!(
                "server_name: n{index}\nlisten: \"{host}:{client}\"\nhttp: \"{host}:{monitor}\"\n\
                 jetstream {{ store_dir: {:?}{sync} }}\n{more}\n",
                folder.path().join(index.to_string())
            );
            if count > 1 {
                config += &format!(
                    "cluster {{ name: c, listen: \"{host}:{route}\", routes: {routes:?} }}"
                );
            }
            fs::write(folder.path().join(format!("{index}.conf")), config).unwrap();
        }
        let mut nats = Nats { host, folder, servers: (0..count).map(|_| None).collect() };
        nats.revive();
        nats
    }

    /// Such as `nats-server: v2.9.10`.
    pub fn version() -> String {
        let output = nats_server().arg("--version").output();
        String::from_utf8_lossy(&output.expect("nats-server is not installed").stdout).trim().into()
    }

    /// Whether a write is on the disk before it is acknowledged, which 2.9 has no setting for.
    pub fn syncs() -> bool {
        !Nats::version().contains("v2.9.")
    }

    pub fn address(&self, index: usize) -> String {
        format!("{}:{}", self.host, CLIENT_PORT + index)
    }

    /// All of them, as `--nats` takes them.
    pub fn urls(&self) -> String {
        let urls = (0..self.servers.len()).map(|it| format!("nats://{}", self.address(it)));
        urls.collect::<Vec<_>>().join(",")
    }

    /// Starts those that are not running, and waits until they listen.
    pub fn revive(&mut self) {
        for (index, server) in self.servers.iter_mut().enumerate().filter(|it| it.1.is_none()) {
            let path = |extension| self.folder.path().join(format!("{index}.{extension}"));
            let log = File::options().create(true).append(true).open(path("log")).unwrap();
            let mut command = nats_server();
            command.arg("--config").arg(path("conf")).stderr(log);
            *server = Some(command.spawn().unwrap());
        }
        for index in 0..self.servers.len() {
            self.wait("it listens", || TcpStream::connect(self.address(index)).ok());
        }
    }

    /// With `kill -9`.
    pub fn kill(&mut self, index: usize) {
        if let Some(mut server) = self.servers[index].take() {
            _ = server.kill();
            _ = server.wait();
        }
    }

    pub fn kill_all(&mut self) {
        self.servers.iter_mut().flatten().for_each(|server| _ = server.kill());
        (0..self.servers.len()).for_each(|index| self.kill(index));
    }

    /// Kills them, and starts them again with empty stores.
    pub fn wipe(&mut self) {
        self.kill_all();
        for index in 0..self.servers.len() {
            fs::remove_dir_all(self.folder.path().join(index.to_string())).unwrap();
        }
        self.revive();
    }

    /// The server that leads a stream, by its own word.
    pub fn leader_of(&self, stream: &str) -> usize {
        let leads = |&index: &usize| {
            self.stream(index, stream)
                .is_some_and(|it| it["cluster"]["leader"] == format!("n{index}"))
        };
        self.wait("the stream has a leader", || (0..self.servers.len()).find(leads))
    }

    /// What a server says of a stream.
    pub fn stream(&self, index: usize, name: &str) -> Option<Value> {
        let url =
            format!("http://{}:{}/jsz?streams=true&config=true", self.host, MONITOR_PORT + index);
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let report: Value = agent.get(url).call().ok()?.body_mut().read_json().ok()?;
        let streams = report["account_details"][0]["stream_detail"].as_array()?;
        streams.iter().find(|it| it["name"] == name).cloned()
    }

    fn wait<T>(&self, what: &str, check: impl Fn() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(found) = check() {
                return found;
            }
            let log = || fs::read_to_string(self.folder.path().join("0.log")).unwrap_or_default();
            assert!(started.elapsed() < PATIENCE, "gave up on NATS before {what}: {}", log());
            sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        self.kill_all();
    }
}

fn nats_server() -> Command {
    let mut command = Command::new("nats-server");
    // Debian puts it where only root's PATH looks.
    command.env("PATH", std::env::var("PATH").unwrap_or_default() + ":/usr/sbin");
    command
}
