//! A scene's nodes, with those of the scenes that it instances or inherits.

use std::collections::HashMap;
use std::iter::successors;
use std::rc::Rc;

use super::object::{Object, Part, Property};
use super::project::{Project, external_path, has_ending};
use super::text::{File, Section};
use crate::fields::{Warnings, quoted};
use crate::{Error, Result};

/// Counted each time that their scene is instanced.
const MAX_SECTIONS: usize = 200_000;
const MAX_INSTANCE_DEPTH: usize = 32;
const MAX_NODE_DEPTH: usize = 128;

/// A node's number. The root's is 0.
pub(super) type Id = usize;

#[derive(Default)]
pub(super) struct Node {
    pub name: String,
    /// Empty for one in a scene that could not be read, such as a model.
    pub class: String,
    pub parent: Option<Id>,
    pub children: Vec<Id>,
    depth: usize,
    parts: Vec<Part>,
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    by_name: HashMap<(Id, String), Id>,
    sections: usize,
    warnings: Warnings,
}

impl Tree {
    pub fn read(file: &Rc<File>, project: &mut Project) -> Result<Tree> {
        let (nodes, warnings) = (vec![Node::default()], project.context.warnings.clone());
        let mut tree = Tree { nodes, by_name: HashMap::new(), sections: 0, warnings };
        tree.nodes[0].name = file.nodes.first().map_or("", |it| it.text("name")).to_owned();
        tree.add_scene(file, 0, &mut Vec::new(), project)?;
        Ok(tree)
    }

    /// `within` has the paths of the scenes that are being instanced.
    fn add_scene(
        &mut self,
        file: &Rc<File>,
        root: Id,
        within: &mut Vec<String>,
        project: &mut Project,
    ) -> Result<()> {
        for (index, section) in file.nodes.iter().enumerate() {
            let id = match (index, section.text("parent")) {
                (0, _) => root,
                (_, "") => return Err(file.error(section.line, "this node has no parent")),
                (_, parent) => {
                    let names = parent.split('/').filter(|it| *it != ".");
                    let mut names = names.chain([section.text("name")]);
                    let found = names.try_fold(root, |parent, name| self.child(parent, name));
                    let too_deep = format_args!("nodes are nested more than {MAX_NODE_DEPTH} deep");
                    found.ok_or_else(|| file.error(section.line, too_deep))?
                }
            };
            self.sections += 1;
            if self.sections.max(self.nodes.len()) > MAX_SECTIONS {
                return Err(Error(format!("with its instances it has over {MAX_SECTIONS} nodes")));
            }
            self.instance((file, section), id, within, project)?;
            let node = &mut self.nodes[id];
            if !section.text("type").is_empty() {
                node.class = section.text("type").to_owned();
            }
            // Each scene on the way to it may override it once.
            if node.parts.len() > 2 * MAX_INSTANCE_DEPTH {
                return Err(file.error(section.line, "this node is listed over and over"));
            }
            node.parts.push((file.clone(), section.clone()));
        }
        Ok(())
    }

    fn instance(
        &mut self,
        (file, section): (&Rc<File>, &Section),
        id: Id,
        within: &mut Vec<String>,
        project: &mut Project,
    ) -> Result<()> {
        let (Some(value), line) = (section.heading.get("instance"), section.line) else {
            return Ok(());
        };
        let path = external_path(&Property { value, file, line }, "instance")?.unwrap_or_default();
        if within.contains(&path) {
            return Err(file.error(line, format_args!("{:?} instances itself", quoted(&path))));
        } else if within.len() == MAX_INSTANCE_DEPTH {
            let what = format_args!("scenes are instanced more than {MAX_INSTANCE_DEPTH} deep");
            return Err(file.error(line, what));
        }
        // A model holds no emitters.
        if ![".tscn", ".scn"].iter().any(|it| has_ending(&path, it)) && !path.starts_with("uid:") {
            return Ok(());
        }
        match project.file(&path)? {
            Ok(scene) => {
                within.push(path);
                self.add_scene(&scene, id, within, project)?;
                within.pop();
            }
            Err(cause) => self.object(id).note(format_args!(
                "{:?} is {cause}, so any emitters in it are left out",
                quoted(&path)
            )),
        }
        Ok(())
    }

    /// It is made if it is not there.
    fn child(&mut self, parent: Id, name: &str) -> Option<Id> {
        let (next, depth) = (self.nodes.len(), self.nodes[parent].depth + 1);
        let id = *self.by_name.entry((parent, name.to_owned())).or_insert(next);
        if id == next {
            let name = name.to_owned();
            self.nodes.push(Node { name, parent: Some(parent), depth, ..Node::default() });
            self.nodes[parent].children.push(id);
        }
        (depth <= MAX_NODE_DEPTH).then_some(id)
    }

    pub fn find(&self, from: Id, path: &str) -> Option<Id> {
        path.split('/').try_fold(from, |id, name| match name {
            "." | "" => Some(id),
            ".." => self.nodes[id].parent,
            _ => self.by_name.get(&(id, name.to_owned())).copied(),
        })
    }

    /// A node, its parent, and so on.
    pub fn ancestry(&self, id: Id) -> impl Iterator<Item = Id> {
        successors(Some(id), |&id| self.nodes[id].parent)
    }

    pub fn path(&self, id: Id) -> String {
        let below_root = self.ancestry(id).filter(|&it| it != 0);
        let mut names = Vec::from_iter(below_root.map(|it| &*self.nodes[it].name));
        names.reverse();
        if id == 0 { ".".to_owned() } else { names.join("/") }
    }

    pub fn object(&self, id: Id) -> Object {
        let Node { name, class, parts, .. } = &self.nodes[id];
        let label = if id == 0 { name.clone() } else { self.path(id) };
        Object::new(class, label, parts.clone(), &self.warnings)
    }

    /// Whether nothing is known of a node but its name.
    pub fn is_unknown(&self, id: Id) -> bool {
        self.nodes[id].parts.is_empty()
    }

    /// Those of some classes, in the order in which Godot draws them.
    pub fn all(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Id> {
        let mut order = Vec::new();
        self.walk(0, &mut order);
        order.retain(|&id| is_wanted(&self.nodes[id].class));
        order
    }

    fn walk(&self, id: Id, order: &mut Vec<Id>) {
        let is_behind = |&&child: &&Id| {
            let mut sections = self.nodes[child].parts.iter().rev();
            let flag = sections.find_map(|it| it.1.properties.get("show_behind_parent"));
            flag.is_some_and(|it| it.0.number() == Some(1.0))
        };
        let (behind, in_front): (Vec<Id>, Vec<Id>) =
            self.nodes[id].children.iter().partition(is_behind);
        behind.into_iter().for_each(|child| self.walk(child, order));
        order.push(id);
        in_front.into_iter().for_each(|child| self.walk(child, order));
    }
}
