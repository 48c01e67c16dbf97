//! The scenes that are running, by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::host::{Host, Services};
use crate::limits::Limit;
use crate::recovery::Recovered;

#[derive(Clone)]
pub(crate) struct Scenes {
    services: Arc<Services>,
    hosts: Arc<Mutex<BTreeMap<String, Arc<Host>>>>,
    closed: CancellationToken,
}

impl Scenes {
    pub fn start(services: Arc<Services>, recovered: Vec<Recovered>) -> Scenes {
        let scenes = Scenes { services, hosts: Arc::default(), closed: CancellationToken::new() };
        for Recovered { name, scene, entries } in recovered {
            let host = Host::recovered(&name, scenes.services.clone(), scene, entries);
            let mut hosts = scenes.hosts.lock();
            hosts.insert(name, scenes.spawn(host));
        }
        scenes
    }

    pub fn all(&self) -> Vec<Arc<Host>> {
        self.hosts.lock().values().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.hosts.lock().is_empty()
    }

    /// A scene's host, if it is running.
    pub fn running(&self, name: &str) -> Option<Arc<Host>> {
        self.hosts.lock().get(name).cloned()
    }

    /// The host of a scene that exists.
    pub fn find(&self, name: &str) -> Option<Arc<Host>> {
        self.running(name).filter(|host| host.read(|scene| scene.exists()))
    }

    /// The host of a scene, whether or not the scene exists. It runs while either is in use.
    pub fn host(&self, name: &str) -> Arc<Host> {
        self.host_among(&mut self.hosts.lock(), name)
    }

    /// The host for a command that may make its scene, unless there are too many.
    pub fn host_with_room(&self, name: &str) -> Result<Arc<Host>, Limit> {
        let (mut hosts, limit) = (self.hosts.lock(), self.services.limits.scenes);
        if hosts.len() >= limit.as_usize() && !hosts.get(name).is_some_and(|host| host.is_claimed())
        {
            limit.allows(hosts.values().filter(|host| host.is_claimed()).count() as u64 + 1)?;
        }
        Ok(self.host_among(&mut hosts, name))
    }

    /// Trims every log, so that the next start has nothing to replay, and stops the timers.
    pub async fn close(&self) {
        let hosts = self.all();
        futures_util::future::join_all(hosts.iter().map(|host| host.trim_log())).await;
        self.closed.cancel();
    }

    fn host_among(&self, hosts: &mut BTreeMap<String, Arc<Host>>, name: &str) -> Arc<Host> {
        let start = || self.spawn(Host::new(name, self.services.clone()));
        hosts.entry(name.to_owned()).or_insert_with(start).clone()
    }

    fn spawn(&self, host: Host) -> Arc<Host> {
        let host = Arc::new(host);
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(self.clone().run(host.clone())));
        host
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
