//! Sparkcast's C library. `sparkcast.h` is generated from these files, so their comments are for C's readers.
//!
//! Every pointer must be null, or valid for what its type and its call say.

#![expect(clippy::missing_safety_doc, reason = "the one rule stands above, and in the guide")]

mod drawing;
mod events;
mod status;

use std::ffi::c_char;
use std::time::Duration;

use serde_json::Value;
use sparkcast_client::{Connection, SceneUrl, Tick};
use sparkcast_sim::anchor::Anchor;

use self::drawing::{Batch, Camera, Canvas, Texture};
use self::events::{Event, Inbox};
use self::status::{Failure, Status, given, guarded, json, optional_text, text};

/// A scene on a server, or a local one. One thread at a time may use it, and that may be any thread.
pub struct Scene {
    scene: sparkcast_engine::Scene,
    inbox: Inbox,
    canvas: Canvas,
    requests: u64,
    /// A panic may have left it half changed.
    is_broken: bool,
}

const _: () = {
    const fn moves_between_threads<T: Send>() {}
    moves_between_threads::<sparkcast_engine::Scene>();
};

/// How a scene stands after an update.
#[repr(C)]
pub struct State {
    /// What the particles have been brought to, 60 to a second. It is 0 until the scene's clock is known.
    pub tick: i64,
    /// Whether it hears every event now. A local scene always does.
    pub is_live: bool,
    /// Whether y points down in the scene's positions.
    pub y_down: bool,
}

/// Where the emitters that name an anchor are drawn.
#[repr(C)]
pub struct Placement {
    pub position: [f64; 3],
    /// A quaternion, as x, y, z and w. All zeros is upright.
    pub rotation: [f64; 4],
    /// Multiplies all lengths. 0 stands for 1.
    pub scale: f64,
    /// Whether it jumps there. Otherwise it glides, and leaves a trail.
    pub jumps: bool,
}

impl Scene {
    fn open(scene: sparkcast_engine::Scene) -> *mut Scene {
        let (inbox, canvas) = Default::default();
        Box::into_raw(Box::new(Scene { scene, inbox, canvas, requests: 0, is_broken: false }))
    }

    fn next_request(&mut self, out: Option<&mut u64>) -> u64 {
        self.requests += 1;
        out.into_iter().for_each(|it| *it = self.requests);
        self.requests
    }
}

fn with(scene: Option<&mut Scene>, call: impl FnOnce(&mut Scene) -> Result<(), Failure>) -> Status {
    guarded(|| {
        let scene = given(scene, "scene")?;
        if std::mem::replace(&mut scene.is_broken, true) {
            return Err(Failure::broken());
        }
        let result = call(scene);
        scene.is_broken = false;
        result
    })
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Starts connecting to a scene's page, such as "http://localhost:7878/view/arena", and returns at once. `token` may be
/// NULL. It reconnects by itself. Give `*scene` to `sparkcast_close` in the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sparkcast_connect(
    url: *const c_char,
    token: *const c_char,
    scene: Option<&mut *mut Scene>,
) -> Status {
    guarded(|| {
        let scene = given(scene, "scene")?;
        *scene = std::ptr::null_mut();
        let (url, token) = unsafe { (text(url, "url")?, optional_text(token, "token")?) };
        let url: SceneUrl = url.parse().map_err(|cause| format!("url: {cause}"))?;
        let url = url.or_token(token.filter(|it| !it.is_empty()).map(str::to_owned));
        *scene = Scene::open(sparkcast_engine::Scene::connect(&url, "C library"));
        Ok(())
    })
}

/// Starts a scene with no server, which knows the gallery. Give `*scene` to `sparkcast_close` in the end.
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_local(scene: Option<&mut *mut Scene>) -> Status {
    guarded(|| {
        *given(scene, "scene")? = Scene::open(sparkcast_engine::Scene::local());
        Ok(())
    })
}

/// Leaves a scene, and frees it with all that it has lent. Its last commands still go out, if the program goes on. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sparkcast_close(scene: *mut Scene) {
    guarded(|| {
        drop((!scene.is_null()).then(|| unsafe { Box::from_raw(scene) }));
        Ok(())
    });
}

/// Gives a local scene a file. Its name's ending says what it is: "spell.json" is the effect "spell", and "rune.png" a
/// texture. Add textures, meshes and fonts before the effects that name them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sparkcast_add_file(
    scene: Option<&mut Scene>,
    name: *const c_char,
    bytes: *const u8,
    length: usize,
) -> Status {
    with(scene, |it| {
        let name = unsafe { text(name, "name") }?;
        let file = unsafe {
            std::slice::from_raw_parts(given((!bytes.is_null()).then_some(bytes), "bytes")?, length)
        };
        Ok(it.scene.add_file(name, file)?)
    })
}

/// Sends a command, as JSON, and returns at once. Its answer is a later event with the number in `*request`. `request`
/// may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sparkcast_send(
    scene: Option<&mut Scene>,
    command: *const c_char,
    request: Option<&mut u64>,
) -> Status {
    with(scene, |it| {
        let command = json(unsafe { text(command, "command") }?, "command")?;
        let request = it.next_request(request);
        it.scene.send(request, command);
        Ok(())
    })
}

/// Has it fetch an effect's textures and meshes, and get ready to predict its spawns. `fields` is NULL, or a JSON object
/// with the `params` and the `schedule` of those spawns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sparkcast_preload(
    scene: Option<&mut Scene>,
    effect: *const c_char,
    fields: *const c_char,
) -> Status {
    with(scene, |it| {
        let (effect, fields) =
            unsafe { (text(effect, "effect")?, optional_text(fields, "fields")?) };
        it.scene.preload(effect, fields.map_or(Ok(Value::Null), |it| json(it, "fields"))?);
        Ok(())
    })
}

/// Asks for the checksum of all the particles at a tick. It comes as an event once that tick has been shown and can no
/// longer change. `request` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_checksum_at(
    scene: Option<&mut Scene>,
    tick: i64,
    request: Option<&mut u64>,
) -> Status {
    with(scene, |it| {
        let request = it.next_request(request);
        it.scene.ask_checksum(request, Tick(tick));
        Ok(())
    })
}

/// Goes on with a new token, without a break if the old one has not yet expired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sparkcast_renew(
    scene: Option<&mut Scene>,
    token: *const c_char,
) -> Status {
    with(scene, |it| {
        it.scene.client.renew(unsafe { text(token, "token") }?.to_owned());
        Ok(())
    })
}

/// Places an anchor as of the next update, or with NULL forgets it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sparkcast_set_anchor(
    scene: Option<&mut Scene>,
    name: *const c_char,
    placement: Option<&Placement>,
) -> Status {
    with(scene, |it| {
        let name = unsafe { text(name, "name") }?;
        match placement {
            Some(&Placement { position, rotation, scale, jumps }) => {
                let mut numbers = position.into_iter().chain(rotation).chain([scale]);
                if !numbers.all(f64::is_finite) || scale < 0.0 {
                    return Err("placement: its numbers must be finite, and its scale not below 0"
                        .to_owned()
                        .into());
                }
                let anchor = Anchor::at(position).rotated(rotation).scaled(if scale == 0.0 {
                    1.0
                } else {
                    scale
                });
                it.scene.anchors().place(name, anchor, jumps);
            }
            None => it.scene.anchors().remove(name),
        }
        Ok(())
    })
}

/// Takes in what has arrived, and brings the particles to the present. Call it on every frame. `seconds` moves a local
/// scene's clock, and a server keeps its own. It never waits for the network. `state` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_update(
    scene: Option<&mut Scene>,
    seconds: f64,
    state: Option<&mut State>,
) -> Status {
    with(scene, |Scene { scene, inbox, canvas, .. }| {
        let elapsed = Duration::try_from_secs_f64(seconds);
        scene.update(
            elapsed.map_err(|_| format!("seconds: expected 0 or more, and got {seconds}"))?,
        );
        inbox.released.extend(canvas.take_released());
        if let Some(state) = state {
            *state = State {
                tick: scene.moment().map_or(0, |it| it.tick.0),
                is_live: *scene.client.connection() == Connection::Live,
                y_down: scene.timeline().stage().y_down,
            };
        }
        Ok(())
    })
}

/// Takes the oldest event into `*event`. With none left its kind is `SPARKCAST_EVENT_KIND_NONE`. Its text is lent until the
/// next poll.
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_poll(scene: Option<&mut Scene>, event: Option<&mut Event>) -> Status {
    with(scene, |it| {
        *given(event, "event")? = it.inbox.next(&mut it.scene.events);
        Ok(())
    })
}

/// Works out the triangles that a camera sees as of the last update. Draw the `*count` batches at `*batches` in order.
/// They are lent until the next draw.
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_draw(
    scene: Option<&mut Scene>,
    camera: Option<&Camera>,
    batches: Option<&mut *const Batch>,
    count: Option<&mut usize>,
) -> Status {
    with(scene, |it| {
        let (batches, count) = (given(batches, "batches")?, given(count, "count")?);
        (*batches, *count) = (std::ptr::null(), 0);
        let drawn = it.canvas.draw(&mut it.scene, given(camera, "camera")?)?;
        (*batches, *count) = (drawn.as_ptr(), drawn.len());
        Ok(())
    })
}

/// Reads a texture that a batch names. An id stands for the same pixels until an event releases it, so upload each
/// once. They are lent until the next update.
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_texture(
    scene: Option<&mut Scene>,
    id: u32,
    texture: Option<&mut Texture>,
) -> Status {
    with(scene, |it| {
        *given(texture, "texture")? = it.canvas.texture(id)?;
        Ok(())
    })
}
