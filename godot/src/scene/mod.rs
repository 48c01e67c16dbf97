//! `SparkcastScene`: its properties, signals and methods.

mod notices;
mod session;

use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::notify::NodeNotification;
use godot::classes::{Camera3D, Engine};
use godot::prelude::*;
use sparkcast_client::Tick;
use sparkcast_engine::Scene;

use self::notices::Notice;
use self::session::{Address, Session};
use crate::axes::{Axes, Command};
use crate::dictionary::{Fields, Materials};
use crate::draw::{Screen, Settings};
use crate::json;
use crate::nodes::{self, Roster};
use crate::worker::Job;

/// A scene of particles that every player sees alike.
///
/// With a `url` it follows a scene on a Sparkcast server, and reconnects by itself. With none it runs a local scene, which
/// takes the same commands and plays the gallery and the effects in `res://effects`. In the editor it is always local.
///
/// It draws in 2D below a CanvasItem or a CanvasLayer, and in 3D below a Node3D. Elsewhere, as an autoload, it follows the
/// viewport's camera. A Vector2 or a Vector3 that you give it is a place in Godot's world.
///
/// Each command returns at once, with a signal that you can `await` for its answer. That is a dictionary with `ok`, `status`
/// and either `tick` and `id`, or a `problem` whose `detail` says why it was refused.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct SparkcastScene {
    /// The scene's page on a server, such as `http://localhost:7878/view/arena`. When it is empty, the scene is local.
    #[export(placeholder = "Local, or http://localhost:7878/view/NAME")]
    url: GString,
    /// What lets this game play in that scene. A new one takes over without a break. Set it from a script, since a saved one
    /// ships with the game.
    #[export]
    token: GString,
    /// Your own materials for the layers of any effect, by the layers' names. `COLOR` and `INSTANCE_CUSTOM` are as with Godot's
    /// own particles.
    #[export]
    materials: Materials,
    /// Whether it draws. It goes on with the scene either way.
    #[export_group(name = "Drawing")]
    #[export]
    #[init(val = true)]
    visible: bool,
    /// The visibility layers that the viewport's camera sees it on.
    #[export(flags_3d_render)]
    #[init(val = 1)]
    layers: u32,
    /// Whether opaque meshes cast shadows.
    #[export]
    #[init(val = true)]
    cast_shadows: bool,
    /// In 2D, how many pixels one of the scene's units is. About 100 suits the gallery, and 1 suits effects that are made in pixels.
    #[export(range = (0.001, 1000.0, 0.001, or_greater, hide_slider))]
    #[init(val = 1.0)]
    pixels_per_unit: f64,
    /// In 2D, what is added to its parent's. With the same, it is drawn in the order of the tree.
    #[export(range = (-4096.0, 4096.0, 1.0))]
    z_index: i32,
    /// Beyond about so many particles in view, it draws a half of them, or a quarter, and so on.
    #[export_group(name = "Performance")]
    #[export(range = (1.0, 1_000_000.0, 1.0, or_greater))]
    #[init(val = Scene::MAX_PARTICLES as i64)]
    max_particles: i64,
    /// Whether it leaves out the emitters that none of its cameras sees. Turn it off for mirrors.
    #[export]
    #[init(val = true)]
    skip_unseen: bool,
    /// The longest that a frame waits for the particles, which have a thread of their own. Those that take longer are shown a
    /// frame late. Below 0 it always waits, as it does when Godot writes a movie.
    #[export(range = (-1.0, 16.0, 0.1, or_greater, suffix = "ms"))]
    #[init(val = 3.0)]
    max_wait_ms: f64,
    /// How often a second its nodes tell a server that they have moved. Particles glide in between.
    #[export(range = (5.0, 60.0, 1.0))]
    #[init(val = 20.0)]
    moves_per_second: f64,
    session: Option<Session>,
    /// What scripts are told on the next frame.
    notices: Vec<Notice>,
    roster: Roster,
    screen: Screen,
    /// Those that a script has added.
    files: Vec<(String, Vec<u8>)>,
    base: Base<Node>,
}

#[godot_api]
impl SparkcastScene {
    /// It has joined its scene, or joined again. A local scene does on its first frame.
    #[signal]
    fn connected();

    /// It cannot reach its scene, or is not let in. It keeps trying.
    #[signal]
    fn disconnected(reason: GString);

    /// A particle of a layer with `"events": ["collided"]` has hit a solid. The dictionary has `emitter`, `layer`, `id`, `tick`,
    /// `position`, `normal`, `velocity` and `solid`. For a `SparkcastSolid`, `collider` is the body that has its shape.
    #[signal]
    fn hit(event: VarDictionary);

    /// A particle of a layer with `"events": ["died"]` has died. The dictionary has `emitter`, `layer`, `id`, `tick` and `position`.
    #[signal]
    fn died(event: VarDictionary);

    /// The link was down for so long that some hits and deaths may be missing.
    #[signal]
    fn missed();

    /// A command of a script or of a node was refused. While nothing is connected to this, each refusal is a warning.
    #[signal]
    fn refused(command: VarDictionary, problem: VarDictionary);

    /// The server has checked this game's particles against its own. After a failed check they are fetched anew.
    #[signal]
    fn audited(tick: i64, has_passed: bool);

    /// So many of the effects that it or its scene preloads are ready.
    #[signal]
    fn preload_progressed(ready: i64, total: i64);

    /// Starts an effect `at` a vector or a transform. `fields` are any others of a new emitter, such as `id`, `params` or
    /// `schedule`. With `"predict": true`, a preloaded one-shot effect shows on the next frame.
    #[func]
    fn spawn(
        &mut self,
        effect: GString,
        at: Variant,
        #[opt(default = Fields::default())] fields: Fields,
    ) -> Signal {
        self.ask(Command::new("spawn").with("effect", effect.to_string()), &at, &fields)
    }

    /// Glides an emitter `to` a vector or a transform, over the time since its last move. `fields` can change its `params`,
    /// `target`, `tint` or `intensity` too. With only those, give `null` as the place.
    #[func(rename = move)]
    fn move_to(
        &mut self,
        id: GString,
        to: Variant,
        #[opt(default = Fields::default())] fields: Fields,
    ) -> Signal {
        self.ask(Command::new("move").with("id", id.to_string()), &to, &fields)
    }

    /// Has an emitter make so many particles now.
    #[func]
    fn burst(&mut self, id: GString, count: i64) -> Signal {
        self.ask(
            Command::new("burst").with("id", id.to_string()).with("count", count),
            &Variant::nil(),
            &VarDictionary::new(),
        )
    }

    /// Stops an emitter. Its particles live out, unless `clears` is true.
    #[func]
    fn stop(&mut self, id: GString, #[opt(default = false)] clears: bool) -> Signal {
        let fields = if clears {
            vdict! { "particles" => "clear" }
        } else {
            VarDictionary::new()
        };
        self.ask(Command::new("stop").with("id", id.to_string()), &Variant::nil(), &fields)
    }

    /// Sends any command, such as `{"type": "wind", "wind": Vector3(3, 0, 0)}`.
    #[func]
    fn send(&mut self, command: Fields) -> Signal {
        self.ask(Command::default(), &Variant::nil(), &command)
    }

    /// Gets ready for some effects, so that none stutters when it first fires and each can be predicted. Each is a name, or a
    /// dictionary with `effect` and the `params` and `schedule` that it will be spawned with. The answer comes when all are ready.
    #[func]
    fn preload(&mut self, effects: AnyArray) -> Signal {
        let effects = json::to_json(&effects.to_variant());
        self.session().preload(effects)
    }

    /// The `checksum` and the number of all the scene's `particles` at a tick. It is the same for every viewer and the server.
    /// The answer comes once that tick has been shown and can no longer change. Ticks are kept for ten seconds.
    #[func]
    fn checksum_at(&mut self, tick: i64) -> Signal {
        self.session().ask(None, |request| Job::Checksum(request, Tick(tick)))
    }

    /// The tick that it shows, of which there are 60 to a second. It is 0 until it knows the scene's clock.
    #[func]
    fn get_tick(&self) -> i64 {
        self.session.as_ref().map_or(0, |it| it.tick.0)
    }

    /// Whether it hears every event of its scene now.
    #[func]
    fn is_live(&self) -> bool {
        self.session.as_ref().is_some_and(|it| it.is_live)
    }

    /// Gives a local scene a file, as if it were in the folder of effects. Add a texture, a mesh or a font before the effects
    /// that name it.
    #[func]
    fn add_file(&mut self, file_name: GString, contents: PackedByteArray) {
        let (name, file) = (file_name.to_string(), contents.to_vec());
        self.session().link.run(Job::AddFile(name.clone(), file.clone()));
        self.files.retain(|it| it.0 != name);
        self.files.push((name, file));
    }

    /// Also draws for another camera, as in a split screen, with the particles turned toward that. They are on `on_layers`,
    /// which only this camera's `cull_mask` should have. Its mask should leave out `layers`.
    #[func]
    fn add_camera(&mut self, camera: Gd<Camera3D>, on_layers: u32) {
        self.remove_camera(camera.clone());
        self.screen.cameras.push((camera, on_layers));
    }

    /// Stops drawing for a camera that was added.
    #[func]
    fn remove_camera(&mut self, camera: Gd<Camera3D>) {
        self.screen.cameras.retain(|it| it.0.is_instance_valid() && it.0 != camera);
    }
}

#[godot_api]
impl INode for SparkcastScene {
    // A script on the node would take the place of `enter_tree`, and cannot take that of this.
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE => {
                nodes::preview::give_way_to(&self.base());
                if self.screen.root.is_none() {
                    let root =
                        self.screen.root.insert(SparkcastFrames::new_alloc().upcast()).clone();
                    self.base_mut().add_child_ex(&root).internal(InternalMode::BACK).done();
                }
            }
            NodeNotification::EXIT_TREE => {
                self.close();
                // No frame of its own may come to tell them.
                let mut answers = Vec::from_iter(
                    self.notices.drain(..).filter(|it| matches!(it, Notice::Answer(..))),
                );
                if !answers.is_empty() {
                    let mut node = self.to_gd().upcast();
                    let tell =
                        move |_: &[&Variant]| answers.drain(..).for_each(|it| it.tell(&mut node));
                    Callable::from_fn("answer", tell).call_deferred(&[]);
                }
            }
            _ => {}
        }
    }
}

/// A scene's hidden child, which gives it its frames even while the game is paused.
#[derive(GodotClass)]
#[class(tool, init, internal, base = Node)]
struct SparkcastFrames {
    base: Base<Node>,
}

#[godot_api]
impl INode for SparkcastFrames {
    fn enter_tree(&mut self) {
        self.base_mut().set_process_mode(ProcessMode::ALWAYS);
    }

    fn process(&mut self, _: f64) {
        if let Some(Ok(mut scene)) = self.base().get_parent().map(Gd::try_cast::<SparkcastScene>) {
            // After the game has moved its nodes and its camera.
            scene.run_deferred_gd(SparkcastScene::frame);
        }
    }
}

impl SparkcastScene {
    fn frame(mut this: Gd<Self>) {
        let mut node = this.clone().upcast::<Node>();
        if !node.is_inside_tree() {
            return;
        }
        let notices = this.bind_mut().advance(&node);
        // Scripts may call back from these, so the scene is no longer borrowed.
        notices.into_iter().for_each(|it| it.tell(&mut node));
    }

    fn advance(&mut self, node: &Gd<Node>) -> Vec<Notice> {
        let parent =
            node.get_parent().filter(|it| it.is_class("Node3D") || it.is_class("CanvasItem"));
        let settings = Settings {
            layers: self.layers,
            casts_shadows: self.cast_shadows,
            z_index: self.z_index,
            is_visible: self.visible
                && parent.is_none_or(|mut it| it.call("is_visible_in_tree", &[]).booleanize()),
            skips_unseen: self.skip_unseen,
        };
        self.session();
        let viewport = node.get_viewport();
        let by_camera = || match viewport? {
            it if it.get_camera_3d().is_some() => Some(false),
            it => it.get_camera_2d().map(|_| true),
        };
        let is_2d = self.roster.gather(node, nodes::is_2d(node).or_else(by_camera));
        let options = session::FrameOptions {
            axes: Axes { is_2d, ..self.axes() },
            settings,
            max_particles: self.max_particles.max(1) as u64,
            max_wait_ms: self.max_wait_ms,
            moves_per_second: self.moves_per_second,
        };
        let mut notices = std::mem::take(&mut self.notices);
        if let Some(session) = &mut self.session {
            session.advance(node, (&mut self.roster, &mut self.screen, &self.materials), options);
            notices.append(&mut session.notices);
        }
        notices
    }

    fn axes(&self) -> Axes {
        Axes { is_2d: true, pixels_per_unit: self.pixels_per_unit.max(1e-3) }
    }

    /// It is opened when first needed, and again when `url` has changed.
    fn session(&mut self) -> &mut Session {
        let url =
            if Engine::singleton().is_editor_hint() { GString::new() } else { self.url.clone() };
        let address = Address { url, token: self.token.clone() };
        if self.session.as_mut().is_some_and(|it| !it.is_at(&address)) {
            self.close();
        }
        self.session.get_or_insert_with(|| Session::open(address, &self.files))
    }

    fn close(&mut self) {
        self.roster.release();
        self.screen.clear();
        self.notices.extend(self.session.take().into_iter().flat_map(Session::close));
    }

    fn ask(&mut self, command: Command, at: &Variant, fields: &AnyDictionary) -> Signal {
        let axes = self.axes();
        match json::place(at, axes).and_then(|place| Ok(place.and(json::command(fields, axes)?))) {
            Ok(more) => {
                let command = command.and(more);
                self.session().ask(Some(command.clone()), |request| Job::Send(request, command))
            }
            Err(cause) => self.session().refuse(command, cause),
        }
    }
}
