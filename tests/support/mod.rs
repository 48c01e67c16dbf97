mod display;
mod nginx;
mod server;

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
pub use sparkcast_harness::{Nats, Proxy};

pub use self::display::Display;
pub use self::nginx::Nginx;
pub use self::server::{ADMIN, Caller, Home, Server, Socket};

/// Generous, since it only decides how long a broken test hangs.
pub const PATIENCE: Duration = Duration::from_secs(400);
pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures");
pub const MILLION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/million.json");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Lavapipe,
    Gl,
    SwiftShader,
}

impl Backend {
    pub fn select(self, command: &mut Command) -> &mut Command {
        let (backend, name) = match self {
            Backend::Lavapipe => ("vulkan", "llvmpipe"),
            Backend::Gl => ("gl", "llvmpipe"),
            Backend::SwiftShader => ("vulkan", "SwiftShader"),
        };
        if self == Backend::SwiftShader {
            let driver = std::env::var("SPARKCAST_SWIFTSHADER");
            let driver = driver.as_deref().unwrap_or("/usr/lib/chromium/vk_swiftshader_icd.json");
            assert!(
                Path::new(driver).exists(),
                "no {driver}: install chromium, or set SPARKCAST_SWIFTSHADER"
            );
            command.env("VK_ICD_FILENAMES", driver);
        }
        command
            .env("LIBGL_ALWAYS_SOFTWARE", "1")
            .env("WGPU_BACKEND", backend)
            .env("WGPU_ADAPTER_NAME", name)
    }

    pub fn is_named_by(self, adapter: &Value) -> bool {
        let adapter = adapter.as_str().unwrap();
        match self {
            Backend::Lavapipe => adapter.contains("llvmpipe") && adapter.ends_with("Vulkan"),
            Backend::Gl => adapter.contains("llvmpipe") && adapter.ends_with("Gl"),
            Backend::SwiftShader => adapter.contains("SwiftShader"),
        }
    }
}

/// The binary with these arguments, and no display.
pub fn sparkcast(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sparkcast"));
    command.args(arguments).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
        .env_remove("SPARKCAST_TOKEN")
        .env_remove("SPARKCAST_SERVER")
        .env_remove("SPARKCAST_NATS");
    // Debian's NATS is older than a node would take.
    command.env("SPARKCAST_NATS_ACCEPT_LOSS", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// A library that the workspace's build has left beside the binary.
pub fn built(name: &str) -> std::path::PathBuf {
    let path = Path::new(env!("CARGO_BIN_EXE_sparkcast")).with_file_name("deps").join(name);
    assert!(path.exists(), "{} is missing: run cargo build --workspace", path.display());
    path
}

/// A process that ends with the test.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Running {
        Running(command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }

    pub fn signal(&self, name: &str) {
        let status = Command::new("kill").args([name, &self.0.id().to_string()]).status();
        assert!(status.unwrap().success());
    }

    /// Waits for a process that prints little.
    pub fn output(mut self) -> Output {
        let status = eventually("the process ends", || self.0.try_wait().unwrap());
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        self.0.stdout.take().map(|mut pipe| pipe.read_to_end(&mut stdout));
        self.0.stderr.take().map(|mut pipe| pipe.read_to_end(&mut stderr));
        Output { status, stdout, stderr }
    }

    pub fn text(self) -> String {
        let Output { status, stdout, stderr } = self.output();
        let stdout = String::from_utf8(stdout).unwrap();
        assert!(status.success(), "{stdout}{}", String::from_utf8_lossy(&stderr));
        stdout
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// What must agree between all who compute a tick.
pub fn tally(report: &Value) -> (u64, String) {
    let (particles, checksum) = (report["particles"].as_u64(), report["checksum"].as_str());
    particles.zip(checksum.map(str::to_owned)).unwrap_or_else(|| panic!("no tally in {report}"))
}

/// A PNG's width, height and pixels.
pub fn read_png(path: &Path) -> (u32, u32, Vec<[u8; 4]>) {
    let file = std::io::BufReader::new(std::fs::File::open(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    (info.width, info.height, bytes.as_chunks().0.to_vec())
}

pub fn png_file(width: u32, height: u32) -> Vec<u8> {
    grey_png(width, height, 200)
}

/// A PNG file of one colour.
pub fn grey_png(width: u32, height: u32, grey: u8) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, width, height).write_header().unwrap();
    writer.write_image_data(&vec![grey; (width * height) as usize]).unwrap();
    writer.finish().unwrap();
    file
}

/// A headless viewer of scene "s".
pub fn viewer(address: &str, backend: Backend, tick: i64, options: &[&str]) -> Running {
    let (url, tick) = (format!("http://{address}/view/s"), tick.to_string());
    let mut command = sparkcast(&["view", &url, "--headless", "--tick", &tick, "--json"]);
    Running::start(backend.select(command.args(options)))
}

/// What a viewer of scene "s" shows at a tick, in 100 × 100 pixels.
pub fn picture(server: &Server, backend: Backend, tick: i64) -> Vec<[u8; 4]> {
    let path = server.home.path("picture.png");
    viewer(&server.address, backend, tick, &["--size", "100x100", "--out", path.to_str().unwrap()])
        .text();
    read_png(&path).2
}

/// What a gallery effect at the origin comes to, this many ticks after its start.
pub fn rendered(effect: &str, seed: u32, ticks: i64) -> (u64, String) {
    let (seed, time) = (seed.to_string(), (ticks as f64 / 60.0).to_string());
    tally(
        &Running::start(&mut sparkcast(&[
            "render", effect, "--seed", &seed, "--time", &time, "--cpu", "--json",
        ]))
        .json(),
    )
}

/// Makes a process's wall clock read this many seconds later than it is.
pub fn with_clock_moved(command: &mut Command, seconds: i64) -> &mut Command {
    // The wrapper would stand between a test and the process that it kills.
    let ask =
        || Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output();
    // It fails if a killed server that had the same process id left its semaphore behind.
    let mut answers = (0..100).map(|_| ask().expect("faketime is not installed"));
    let answer = answers.find(|it| it.status.success()).expect("faketime does not run");
    let library = String::from_utf8(answer.stdout).unwrap();
    command.env("LD_PRELOAD", library.trim()).env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    command.env("FAKETIME", format!("{seconds:+}"))
}

/// The present by this machine's clock.
pub fn wall_tick() -> i64 {
    (std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() * 60.0) as i64
}

#[track_caller]
pub fn assert_fails(command: &mut Command, code: i32, cause: &str) {
    let output = Running::start(command).output();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(code) && stderr.contains(cause),
        "{}: {stderr}",
        output.status
    );
    assert!(output.stdout.is_empty());
}

/// Writes a certificate for a host and its key, and the authority that signed it as `trusted`.
pub fn issue(home: &Home, host: &str, trusted: &str) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, trusted);
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
            .unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new([host.to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    for (name, pem) in [
        (trusted, authority.pem()),
        ("key.pem", key.serialize_pem()),
        ("cert.pem", certificate.pem()),
    ] {
        std::fs::write(home.path(name), pem).unwrap();
    }
}

/// A PNG file that does not compress, of about `side` squared bytes.
pub fn noisy_png(side: u32) -> Vec<u8> {
    let (mut file, mut pixels) = (Vec::new(), vec![0; (side * side) as usize]);
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    let mut writer = png::Encoder::new(&mut file, side, side).write_header().unwrap();
    writer.write_image_data(&pixels).unwrap();
    writer.finish().unwrap();
    file
}

/// Whether an answer is the expected one, apart from fields that it has gained.
pub fn contains(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(key, it)| contains(&found[key], it))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| contains(a, b))
        }
        _ => found == expected,
    }
}
