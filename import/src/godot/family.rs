//! The layers of one emitter that starts by itself: its own, and those of its sub-emitters and trails.

use serde_json::{Value, json};
use sparkcast_protocol::Layer;

use super::emitter::{Emitter, is_emitter};
use super::look;
use super::motion::{Birth, Motion};
use super::placement::Placement;
use super::project::Project;
use super::surroundings::Surroundings;
use super::timing::Timing;
use super::tree::{Id, Tree};
use crate::Result;
use crate::written::{MAX_CHILD_ENTRIES, MAX_PATH_RATE, MIN_PATH_RATE, object};

/// With a trail below the last, they are within an effect's eight generations.
const MAX_SUB_EMITTERS: usize = 6;

// Godot's `sub_emitter_mode`. The one after these is "at start".
const DISABLED: u32 = 0;
const CONSTANT: u32 = 1;
const AT_END: u32 = 2;
const AT_COLLISION: u32 = 3;

pub(super) struct Family {
    pub timing: Timing,
    /// The first has yet to get its `emit`.
    pub layers: Vec<Value>,
    pub members: Vec<Id>,
}

/// What the families of a scene share.
pub(super) struct Families<'a> {
    pub tree: &'a Tree,
    /// None where one emitter is taken alone.
    pub surroundings: Option<Surroundings>,
    /// The names that layers have taken.
    pub names: Vec<String>,
}

/// The emitter that a node's `sub_emitter` names, unless that is the node itself.
pub(super) fn sub_emitter(tree: &Tree, id: Id) -> Option<Id> {
    let found = tree.find(id, tree.object(id).text("sub_emitter")?)?;
    (found != id && is_emitter(&tree.nodes[found].class)).then_some(found)
}

impl Families<'_> {
    pub fn read(&mut self, id: Id, project: &mut Project) -> Result<Family> {
        let emitter = self.emitter(id, project)?;
        let timing = Timing::read(&emitter)?;
        let mut family = Family { timing, layers: Vec::new(), members: Vec::new() };
        let births = emitter.amount / emitter.period;
        self.add(&mut family, (id, &emitter), (Birth::Own, births), project)?;
        family.layers[0]["space"] = emitter.is_local.then_some("local").into();
        Ok(family)
    }

    fn emitter(&self, id: Id, project: &mut Project) -> Result<Emitter> {
        let node = self.tree.object(id);
        let placement = match self.surroundings {
            Some(_) => Placement::of(self.tree, id)?,
            None => Placement::alone(&node)?,
        };
        Emitter::read(node, &placement, project)
    }

    /// Adds an emitter's layers, and gives the first one's name. It has `births` particles a second.
    fn add(
        &mut self,
        family: &mut Family,
        (id, emitter): (Id, &Emitter),
        (birth, births): (Birth, f64),
        project: &mut Project,
    ) -> Result<String> {
        let (name, index) = (self.name(id), family.layers.len());
        let Motion { init, forces, brakes } = Motion::read(emitter, birth, project)?;
        let none = Surroundings::default();
        let surroundings = self.surroundings.as_ref().unwrap_or(&none);
        let (mut attractors, solids) =
            (surroundings.attractors(emitter)?, surroundings.solids(emitter)?);
        let (own, wanted) = (forces.len() + brakes.len(), attractors.len() + solids.len());
        attractors.truncate(Layer::MAX_MODULES.saturating_sub(own + solids.len().min(1)));
        let mut update = [forces, attractors, brakes, solids].concat();
        if own + wanted > Layer::MAX_MODULES {
            emitter.node.note(
                "has more forces and colliders than a layer's eight, so the last are left out",
            );
            update.truncate(Layer::MAX_MODULES);
        }

        // A node may draw with the material of one above it.
        let mut material_owner = emitter.node.clone();
        for above in self.tree.ancestry(id).skip(1) {
            if material_owner.flag("use_parent_material")? {
                material_owner = self.tree.object(above);
            }
        }
        let look::Looks { own, trail } = look::read(emitter, &material_owner, project)?;
        family.layers.push(object! { "name": &*name, "life": emitter.life, "init": init, "update": update, "look": own });
        family.members.push(id);
        if let Some(mut trail) = trail {
            trail["name"] = json!(self.unique(&format!("{name}-trail")));
            family.layers[index]["on_path"] =
                json!([{ "layer": trail["name"], "inherit_color": true }]);
            family.layers.push(trail);
        }
        self.add_children(family, (id, emitter), (index, births), project)?;
        emitter.warn_of_unread();
        Ok(name)
    }

    fn add_children(
        &mut self,
        family: &mut Family,
        (id, parent): (Id, &Emitter),
        (index, births): (usize, f64),
        project: &mut Project,
    ) -> Result<()> {
        let (process, mode) = (&parent.process, parent.process.whole("sub_emitter_mode", 0)?);
        if mode == DISABLED || parent.node.text("sub_emitter").is_none_or(str::is_empty) {
            return Ok(());
        }
        let mut modules = family.layers[index]["update"].as_array().into_iter().flatten();
        let can_trigger = mode != AT_COLLISION || modules.any(|it| it["type"] == "collide");
        let is_usable = can_trigger && family.members.len() <= MAX_SUB_EMITTERS;
        let Some(id) =
            sub_emitter(self.tree, id).filter(|it| is_usable && !family.members.contains(it))
        else {
            let cause = "is missing, leads in a circle or too deep, or waits for a collision that cannot come";
            parent.node.warn("sub_emitter", format_args!("{cause}, so it is left out"));
            return Ok(());
        };
        let mut child = self.emitter(id, project)?;
        child.is_local = parent.is_local;
        let (list, per_parent) = match mode {
            CONSTANT => (
                "on_path",
                process.number("sub_emitter_frequency", 4.0)?
                    * parent.speed_scale
                    * parent.life.middle(),
            ),
            AT_END => ("on_death", process.number("sub_emitter_amount_at_end", 1.0)?),
            AT_COLLISION => {
                ("on_collision", process.number("sub_emitter_amount_at_collision", 1.0)?)
            }
            _ => ("on_path", process.number("sub_emitter_amount_at_start", 1.0)?),
        };
        // Godot bears no more while `amount` of them are alive.
        let span =
            if family.timing.is_one_shot { parent.period.min(child.period) } else { child.period };
        let per_parent = per_parent.min(child.amount / (births * span)).max(0.0);
        let count = per_parent.round().max(1.0);
        let is_carried = process.flag("sub_emitter_keep_velocity")?;
        let birth = if is_carried { Birth::Carried } else { Birth::Launched };
        child.node.pass_over(&["one_shot", "explosiveness", "randomness", "preprocess"]);
        let name = self.add(family, (id, &child), (birth, births * count), project)?;

        let mut entry = json!({ "layer": name, "inherit_velocity": is_carried.then_some(1) });
        let layer = &mut family.layers[index];
        let mut entries = layer[list].as_array().cloned().unwrap_or_default();
        let mut copies = 1;
        match mode {
            CONSTANT => {
                let rate = (per_parent / parent.life.middle()).clamp(MIN_PATH_RATE, MAX_PATH_RATE);
                entry["rate"] = json!(rate);
            }
            AT_END | AT_COLLISION => entry["count"] = json!(count),
            // A path's first child comes at its parent's birth, and at this rate no other follows.
            _ => {
                entry["rate"] = json!(MIN_PATH_RATE);
                copies = (count as usize).min(MAX_CHILD_ENTRIES - entries.len());
            }
        }
        if mode > AT_COLLISION && (copies as f64) < count {
            process.warn("sub_emitter_amount_at_start", format_args!("is held to {copies}"));
        }
        entries.extend(vec![entry; copies]);
        layer[list] = entries.into();
        Ok(())
    }

    /// One that the editor named after its class goes by its parent's name.
    fn name(&mut self, id: Id) -> String {
        let node = &self.tree.nodes[id];
        let named =
            node.parent.filter(|_| node.name == node.class).map_or(node, |it| &self.tree.nodes[it]);
        let words =
            named.name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let name = String::from_iter(Vec::from_iter(words).join("_").chars().take(44));
        self.unique(if name.is_empty() { "particles" } else { &name })
    }

    pub fn unique(&mut self, name: &str) -> String {
        let mut names =
            std::iter::once(name.to_owned()).chain((2..).map(|it| format!("{name}-{it}")));
        let free = names.find(|it| !self.names.contains(it)).unwrap_or_default();
        self.names.push(free.clone());
        free
    }
}
