use std::fs;
use std::net::TcpStream;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering};

use tempfile::TempDir;

use super::{Caller, Running, eventually};

/// nginx in front of a server.
pub struct Nginx {
    caller: Caller,
    _process: Running,
    _folder: TempDir,
}

impl Nginx {
    /// With these directives for its one location, in which the usual address stands for the server's.
    pub fn before(server: &Caller, directives: &str) -> Nginx {
        // A loopback address of its own, so that the port is free.
        static STARTED: AtomicU8 = AtomicU8::new(1);
        let [.., high, low] = std::process::id().to_be_bytes();
        let address =
            format!("127.{}.{low}.{}:18080", high | 128, STARTED.fetch_add(1, Ordering::SeqCst));
        let folder = tempfile::tempdir().unwrap();
        let directives = directives.replace("127.0.0.1:7878", &server.address);
        let places = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|it| format!("{it}_temp_path {it};"));
        let config = format!(
            "daemon off; master_process off; pid pid; error_log stderr; events {{}}
             http {{ access_log off; {} server {{ listen {address}; location / {{ {directives} }} }} }}",
            places.concat()
        );
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let mut command = Command::new("nginx");
        // Debian puts it where only root's PATH looks.
        command.env("PATH", std::env::var("PATH").unwrap_or_default() + ":/usr/sbin");
        let mut process = Running::start(
            command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path()),
        );
        eventually("nginx listens", || {
            assert_eq!(process.0.try_wait().unwrap(), None);
            TcpStream::connect(&address).ok()
        });
        let mut caller = server.clone();
        caller.address = address;
        Nginx { caller, _process: process, _folder: folder }
    }
}

impl std::ops::Deref for Nginx {
    type Target = Caller;
    fn deref(&self) -> &Caller {
        &self.caller
    }
}
