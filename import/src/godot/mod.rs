//! Godot 4's scenes. Each `GPUParticles` or `CPUParticles` node becomes a layer, or a few.
//!
//! `text`, `project` and `tree` read the files into nodes. `family` makes layers of an emitter, from its
//! `timing`, its `motion` and its `look`.

mod curves;
mod emitter;
mod family;
mod launch;
mod look;
mod motion;
mod object;
mod placement;
mod project;
mod raster;
mod shapes;
mod surroundings;
mod text;
mod timing;
mod tree;

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::{Value, json};

use self::emitter::is_emitter;
use self::family::{Families, Family, sub_emitter};
use self::placement::Placement;
use self::project::Project;
use self::surroundings::{Surroundings, warn_of_animations};
use self::text::File;
use self::timing::Schedule;
use self::tree::{Id, Tree};
use crate::fields::quoted;
use crate::written::MAX_LAYERS;
use crate::{Context, Error, Result};

pub(crate) const FORMAT: &str = "Godot";
pub(crate) const BINARY: &str = "this is one of Godot's binary files. Open the scene in Godot 4, \
    choose Scene > Save Scene As, and give it the ending .tscn";
const GODOT_3: &str = "this is a Godot 3 scene. To convert it, import a copy of its project into Godot 4 and \
    choose \"Convert Full Project\", or run `godot --convert-3to4` in it. Then open the scene, check its particles, \
    and save it";
/// The emitters that a message names.
const MAX_NAMED: usize = 50;
/// The emitters that are offered as choices, and that are looked at for the whole scene.
const MAX_LISTED: usize = 1024;

/// The options' scale and flip are part of the result.
pub(crate) fn convert(text: &str, context: &mut Context) -> Result<Value> {
    let file = Rc::new(File::read("", text)?);
    check_kind(&file, context)?;
    let chosen = context.options.emitter.clone();
    let mut project = Project::new(context);
    let tree = Tree::read(&file, &mut project)?;
    let emitters = tree.all(is_emitter);
    if emitters.is_empty() {
        let causes = project.context.warnings.clone().into_list().into_iter().take(3);
        let none = "this scene has no GPUParticles or CPUParticles node".to_owned();
        return Err(Error(Vec::from_iter([none].into_iter().chain(causes)).join(". ")));
    }
    project.context.emitters = emitters.iter().take(MAX_LISTED).map(|&it| tree.path(it)).collect();
    let (starters, surroundings) = match chosen {
        Some(path) => (vec![choose(&tree, &emitters, &path)?], None),
        None => (starters(&tree, &emitters)?, Some(Surroundings::of(&tree)?)),
    };

    let mut families = Families { tree: &tree, surroundings, names: Vec::new() };
    let (mut read, mut room) = (Vec::new(), MAX_LAYERS);
    for (index, &id) in starters.iter().enumerate() {
        let family = (room > 0).then(|| families.read(id, &mut project)).transpose()?;
        let Some(family) = family.filter(|it| it.layers.len() <= room) else {
            let (left, advice) = (paths(&tree, &starters[index..]), "Import them one by one");
            let what = format_args!(
                "an effect has {MAX_LAYERS} layers, so these are left out: {left}. {advice}"
            );
            project.context.warnings.add("emitters", what);
            break;
        };
        room -= family.layers.len();
        read.push(family);
    }
    let members = Vec::from_iter(read.iter().flat_map(|it| it.members.clone()));
    warn_of_animations(&tree, &members, &mut project)?;
    Ok(join(read, room, &mut families))
}

fn check_kind(file: &File, context: &Context) -> Result<()> {
    if file.header.tag != "gd_scene" {
        return Err(Error(format!(
            "this is a Godot resource, a {}, and not a scene. Import a .tscn file that uses it",
            quoted(file.header.text("type"))
        )));
    }
    // The project converter renames the classes, and leaves the format until the scene is next saved.
    let is_converted = |class: &str| is_emitter(class) && class != "CPUParticles2D";
    if file.has_old_format() {
        if !file.nodes.iter().any(|it| is_converted(it.text("type"))) {
            return Err(Error(GODOT_3.to_owned()));
        }
        let what = "Godot 3 saved this scene. Check its particles in Godot 4, which does not use the old keys either";
        context.warnings.add("format", what);
    }
    Ok(())
}

fn choose(tree: &Tree, emitters: &[Id], path: &str) -> Result<Id> {
    tree.find(0, path).filter(|it| emitters.contains(it)).ok_or_else(|| {
        let (path, known) = (quoted(path), paths(tree, emitters));
        Error(format!("there is no emitter at {path:?}. The scene's are at {known}"))
    })
}

fn paths(tree: &Tree, nodes: &[Id]) -> String {
    let named = nodes.iter().take(MAX_NAMED).map(|&it| format!("{:?}", quoted(&tree.path(it))));
    let more = nodes.get(MAX_NAMED).map(|_| format!("and {} more", nodes.len() - MAX_NAMED));
    Vec::from_iter(named.chain(more)).join(", ")
}

/// The emitters that are no other's sub-emitter, from the back to the front.
fn starters(tree: &Tree, emitters: &[Id]) -> Result<Vec<Id>> {
    let emitters = &emitters[..emitters.len().min(MAX_LISTED)];
    let children: HashSet<_> = emitters.iter().filter_map(|&it| sub_emitter(tree, it)).collect();
    let mut starters = Vec::from_iter(emitters.iter().filter(|it| !children.contains(it)));
    if starters.is_empty() {
        starters.push(&emitters[0]);
    }
    let with_depth = |&id: &Id| Ok((Placement::of(tree, id)?.z_index, id));
    let mut starters = starters.into_iter().map(with_depth).collect::<Result<Vec<_>>>()?;
    starters.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(starters.into_iter().map(|it| it.1).collect())
}

/// `room` is how many more layers there may be.
fn join(read: Vec<Family>, mut room: usize, families: &mut Families) -> Value {
    let schedule = Schedule::of(&Vec::from_iter(read.iter().map(|it| &it.timing)));
    let mut layers = Vec::new();
    for Family { timing, layers: own, .. } in &read {
        let emits = timing.emits(&schedule, room + 1);
        room -= emits.len() - 1;
        for (index, emit) in emits.into_iter().enumerate() {
            let mut layer = own[0].clone();
            layer["emit"] = emit;
            if index > 0 {
                layer["name"] = json!(families.unique(own[0]["name"].as_str().unwrap_or_default()));
            }
            layers.push(layer);
        }
        layers.extend_from_slice(&own[1..]);
    }
    json!({ "schedule": schedule.written(), "layers": layers })
}
