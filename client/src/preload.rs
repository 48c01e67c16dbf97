//! The programs of the effects that a client is asked to preload.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use sparkcast_protocol::Program;
use tokio::sync::watch;

use crate::{ClientEvent, Replica, SceneUrl, http};

const RETRY: Duration = Duration::from_secs(1);

/// An effect's program, or why it cannot be had.
pub(crate) type Found = Result<Arc<Program>, String>;

pub(crate) struct Preloads {
    sender: mpsc::Sender<(String, Found)>,
    arrivals: mpsc::Receiver<(String, Found)>,
    /// How many have yet to be handed over.
    pub awaited: usize,
}

impl Preloads {
    pub fn new() -> Preloads {
        let (sender, arrivals) = mpsc::channel();
        Preloads { sender, arrivals, awaited: 0 }
    }

    pub fn add(&mut self, effect: String, found: Found) {
        self.awaited += 1;
        _ = self.sender.send((effect, found));
    }

    /// Fetches programs on a thread of its own, which keeps trying until the client is dropped.
    pub fn fetch(
        &mut self,
        effects: Vec<String>,
        url: SceneUrl,
        token: watch::Receiver<Option<String>>,
    ) {
        self.awaited += effects.len();
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            effects.into_iter().try_for_each(|effect| {
                loop {
                    token.has_changed().ok()?;
                    let token = token.borrow().clone();
                    match http::program(&url, token.as_deref(), &effect) {
                        Ok(found) => return sender.send((effect, found)).ok(),
                        Err(_) => std::thread::sleep(RETRY),
                    }
                }
            })
        });
    }

    pub fn hand_over(
        &mut self,
        replica: &mut impl Replica,
        callback: &mut impl FnMut(ClientEvent),
    ) {
        for (effect, found) in self.arrivals.try_iter() {
            self.awaited -= 1;
            match found {
                Ok(program) => replica.preload(effect, program),
                Err(reason) => callback(ClientEvent::NotPreloaded { effect, reason }),
            }
        }
    }
}
