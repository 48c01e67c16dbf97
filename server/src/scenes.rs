//! The scenes that are running, by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::clock::Clock;
use crate::host::Host;
use crate::log::Log;

#[derive(Clone)]
pub(crate) struct Scenes {
    clock: Arc<Clock>,
    log: Arc<dyn Log>,
    hosts: Arc<Mutex<BTreeMap<String, Arc<Host>>>>,
}

impl Scenes {
    pub fn new(clock: Arc<Clock>, log: Arc<dyn Log>) -> Scenes {
        Scenes { clock, log, hosts: Arc::default() }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn all(&self) -> Vec<Arc<Host>> {
        self.hosts.lock().values().cloned().collect()
    }

    /// The host of a scene that exists.
    pub fn find(&self, name: &str) -> Option<Arc<Host>> {
        let host = self.hosts.lock().get(name).cloned();
        host.filter(|host| host.read(|scene| scene.exists()))
    }

    /// The host of a scene, whether or not the scene exists. It runs while either is in use.
    pub fn host(&self, name: &str) -> Arc<Host> {
        let start = || {
            let host = Arc::new(Host::new(name, self.clock.clone(), self.log.clone()));
            tokio::spawn(self.clone().run(host.clone()));
            host
        };
        self.hosts.lock().entry(name.to_owned()).or_insert_with(start).clone()
    }

    async fn run(self, host: Arc<Host>) {
        loop {
            host.serve_until_vacant().await;
            let mut hosts = self.hosts.lock();
            // This task and the map. Any other owner got it under the lock that is held here.
            if Arc::strong_count(&host) == 2 && host.is_vacant() {
                hosts.remove(host.name());
                return;
            }
        }
    }
}
