//! A link to a server that can be slow, stall and be cut, and that counts what crosses it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, RwLock, mpsc};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

pub struct Proxy {
    pub address: String,
    link: Arc<Link>,
}

struct Link {
    /// In milliseconds, drawn for each read in each direction. Bytes keep their order.
    delay: RangeInclusive<u64>,
    /// Bytes a second in each direction, or 0 for any.
    rate: AtomicUsize,
    /// Held for writing while it stalls.
    flow: RwLock<()>,
    is_cut: AtomicBool,
    bytes: AtomicUsize,
    viewers: Mutex<Vec<TcpStream>>,
}

impl Proxy {
    pub fn to(server: &str) -> Proxy {
        Proxy::balancing(&[server])
    }

    /// Gives each connection to the next of these that takes it.
    pub fn balancing(servers: &[&str]) -> Proxy {
        Proxy::delayed(servers, 0..=0)
    }

    /// With 110 to 190 ms of delay each way.
    pub fn slow(server: &str) -> Proxy {
        Proxy::delayed(&[server], 110..=190)
    }

    /// With so many milliseconds each way.
    pub fn delayed(servers: &[&str], delay: RangeInclusive<u64>) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (rate, flow, is_cut, bytes, viewers) = Default::default();
        let link = Arc::new(Link { delay, rate, flow, is_cut, bytes, viewers });
        let proxy =
            Proxy { address: listener.local_addr().unwrap().to_string(), link: link.clone() };
        let mut servers: Vec<_> = servers.iter().map(|it| it.to_string()).collect();
        thread::spawn(move || {
            for viewer in
                listener.incoming().flatten().filter(|_| !link.is_cut.load(Ordering::SeqCst))
            {
                let server = servers.iter().find_map(|it| TcpStream::connect(it).ok());
                servers.rotate_left(1);
                let Some(server) = server else { continue };
                let mut viewers = link.viewers.lock().unwrap();
                for (way, (from, to)) in (0..).zip([(&viewer, &server), (&server, &viewer)]) {
                    let (from, to, link) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), link.clone());
                    let seed = viewers.len() as u64 * 2 + way;
                    thread::spawn(move || link.relay(from, to, seed));
                }
                viewers.push(viewer);
            }
        });
        proxy
    }

    /// Lets each connection have so many bytes a second, or with 0 any.
    pub fn throttle(&self, rate: usize) {
        self.link.rate.store(rate, Ordering::SeqCst);
    }

    /// Lets nothing through for a time, and returns after it.
    pub fn stall(&self, time: Duration) {
        let _stalled = self.link.flow.write();
        sleep(time);
    }

    pub fn is_stalled(&self) -> bool {
        self.link.flow.try_read().is_err()
    }

    pub fn cut(&self) {
        self.link.is_cut.store(true, Ordering::SeqCst);
        self.link
            .viewers
            .lock()
            .unwrap()
            .iter()
            .for_each(|viewer| _ = viewer.shutdown(Shutdown::Both));
    }

    pub fn mend(&self) {
        self.link.is_cut.store(false, Ordering::SeqCst);
    }

    /// Ten seconds with a stall of 0.3 s, one of 1 s, and a cut of 0.5 s.
    pub fn misbehave(&self) {
        for stall in [300, 1000] {
            sleep(Duration::from_secs(2));
            self.stall(Duration::from_millis(stall));
        }
        sleep(Duration::from_millis(1200));
        self.cut();
        sleep(Duration::from_millis(500));
        self.mend();
        sleep(Duration::from_secs(3));
    }

    pub fn connections(&self) -> usize {
        self.link.viewers.lock().unwrap().len()
    }

    /// In both directions together.
    pub fn bytes(&self) -> usize {
        self.link.bytes.load(Ordering::SeqCst)
    }
}

impl Link {
    fn relay(&self, mut from: TcpStream, mut to: TcpStream, seed: u64) {
        let (wire, arrivals) = mpsc::sync_channel::<(Instant, Vec<u8>)>(1024);
        _ = to.set_nodelay(true);
        thread::scope(|scope| {
            scope.spawn(move || {
                for (due, bytes) in arrivals {
                    sleep(due.saturating_duration_since(Instant::now()));
                    let micros =
                        (bytes.len() * 1_000_000).checked_div(self.rate.load(Ordering::SeqCst));
                    sleep(Duration::from_micros(micros.unwrap_or(0) as u64));
                    drop(self.flow.read());
                    if self.is_cut.load(Ordering::SeqCst) || to.write_all(&bytes).is_err() {
                        break;
                    }
                    self.bytes.fetch_add(bytes.len(), Ordering::SeqCst);
                }
                _ = to.shutdown(Shutdown::Both);
            });
            let (mut buffer, mut rng, wire) = ([0; 4096], fastrand::Rng::with_seed(seed), wire);
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                let due = Instant::now() + Duration::from_millis(rng.u64(self.delay.clone()));
                if wire.send((due, buffer[..length].to_vec())).is_err() {
                    break;
                }
            }
        });
    }
}
