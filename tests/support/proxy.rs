use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

/// A link to a server that can be cut, and that counts what crosses it.
pub struct Proxy {
    pub address: String,
    link: Arc<Link>,
}

#[derive(Default)]
struct Link {
    is_cut: AtomicBool,
    bytes: AtomicUsize,
    viewers: Mutex<Vec<TcpStream>>,
}

impl Proxy {
    pub fn to(server: &str) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy =
            Proxy { address: listener.local_addr().unwrap().to_string(), link: Arc::default() };
        let (server, link) = (server.to_owned(), proxy.link.clone());
        thread::spawn(move || {
            for viewer in
                listener.incoming().flatten().filter(|_| !link.is_cut.load(Ordering::SeqCst))
            {
                let Ok(server) = TcpStream::connect(&server) else { continue };
                for (from, to) in [(&viewer, &server), (&server, &viewer)] {
                    let (from, to, link) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), link.clone());
                    thread::spawn(move || link.relay(from, to));
                }
                link.viewers.lock().unwrap().push(viewer);
            }
        });
        proxy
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

    pub fn connections(&self) -> usize {
        self.link.viewers.lock().unwrap().len()
    }

    /// In both directions together.
    pub fn bytes(&self) -> usize {
        self.link.bytes.load(Ordering::SeqCst)
    }
}

impl Link {
    fn relay(&self, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = [0; 4096];
        _ = to.set_nodelay(true);
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && to.write_all(&buffer[..length]).is_ok()
        {
            self.bytes.fetch_add(length, Ordering::SeqCst);
        }
        _ = to.shutdown(Shutdown::Both);
    }
}
