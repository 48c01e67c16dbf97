//! Follows a scene without a window.

use std::thread::sleep;
use std::time::{Duration, Instant};

use sparkcast_protocol::Tick;

use crate::{Camera, Canvas, Connection, Error, Follower, Gpu, SceneUrl, Tile, Viewer};

/// How long a server that has never answered is tried for.
const FIRST_PATIENCE: Duration = Duration::from_secs(3);
/// How long a server that has answered may stay away.
const LATER_PATIENCE: Duration = Duration::from_secs(60);

/// What to follow, and how.
pub struct Following<'a> {
    /// The scene.
    pub url: &'a SceneUrl,
    /// Where to stop. Without it, at the present.
    pub tick: Option<Tick>,
    /// The time from one frame to the next.
    pub frame: Duration,
    /// How many seconds ahead of the clock it follows.
    pub offset: f64,
    /// Its part of a video wall.
    pub tile: Tile,
    /// Where to draw each frame on the way, if anywhere.
    pub drawing: Option<(&'a Camera, &'a Canvas)>,
}

/// Simulates in step with the scene, as a window would, until the tick is settled and the textures
/// have come. Gives the viewer at that tick.
pub fn follow(gpu: &Gpu, following: &Following) -> Result<(Viewer, Tick), Error> {
    let (mut viewer, mut follower) = (Viewer::new(gpu), Follower::connect(following.url));
    viewer.set_tile(following.tile);
    follower.client.set_offset(following.offset);
    let (mut wanted, mut give_up) = (following.tick, Instant::now() + FIRST_PATIENCE);
    loop {
        let started = Instant::now();
        viewer.awaited = wanted.unwrap_or(Tick::NEVER);
        let moment = follower.update(&mut viewer, drop);
        match follower.client.connection() {
            Connection::Live => give_up = started + LATER_PATIENCE,
            Connection::Lost(_) if started < give_up => {}
            Connection::Lost(cause) | Connection::Refused(cause) => {
                let (url, cause) = (following.url.to_string(), cause.clone());
                return Err(Error::Unreachable { url, cause });
            }
            _ => {}
        }
        if let Some(moment) = moment {
            let (wanted, earliest) =
                (*wanted.get_or_insert(moment.tick), viewer.timeline().earliest());
            if wanted < earliest {
                return Err(Error::Forgotten { wanted, earliest });
            }
            let has_come = moment.tick >= wanted;
            viewer.advance(if has_come { wanted.into() } else { moment })?;
            let is_whole = !follower.is_fetching() && !viewer.timeline().awaits_colliders();
            if has_come && follower.client.settled() >= Some(wanted) && is_whole {
                return Ok((viewer, wanted));
            } else if has_come {
                follower.client.ask_settled();
            } else if let Some((camera, canvas)) = following.drawing {
                viewer.draw(camera, canvas)?;
            }
            gpu.finish()?;
        }
        sleep(following.frame.saturating_sub(started.elapsed()));
    }
}
