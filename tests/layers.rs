//! Reads the crates' sources, to check that their imports point one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// From the bottom up. Those on one line know nothing of each other.
const SERVER_LAYERS: [&[&str]; 7] = [
    &["base"],
    &["storage"],
    &["access", "library", "scenes"],
    &["operations"],
    &["http"],
    &["backup", "upkeep"],
    &["server"],
];

type Names = Vec<String>;
/// The modules that each imports.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// A crate without its tests.
#[derive(Default)]
struct Sources {
    modules: BTreeSet<Names>,
    /// Each path, with the module that it is written in.
    paths: Vec<(Names, Names)>,
}

impl Sources {
    fn of(member: &str) -> Sources {
        // The browser's `src` is JavaScript.
        let folder = Path::new(ROOT).join(member).join(if member == "web" { "" } else { "src" });
        let mut sources = Sources::default();
        let root = read_to_string(folder.join("lib.rs")).or(read_to_string(folder.join("main.rs")));
        sources.read(&folder, &[], root.unwrap().parse().unwrap());
        sources
    }

    fn read(&mut self, folder: &Path, module: &[String], tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Group(it), _) if it.to_string().replace(' ', "") == "[cfg(test)]" => {
                    let is_end = |it: &TokenTree| it.to_string().ends_with([';', '}']);
                    &after[after.iter().position(is_end).map_or(after.len(), |it| it + 1)..]
                }
                (TokenTree::Group(group), _) => {
                    self.read(folder, module, group.stream());
                    after
                }
                (TokenTree::Ident(word), [name, body, after @ ..]) if word == "mod" => {
                    let inner = [module, &[name.to_string()]].concat();
                    let path = folder.join(inner.join("/"));
                    let file = read_to_string(path.with_extension("rs"))
                        .or(read_to_string(path.join("mod.rs")));
                    match body {
                        TokenTree::Group(body) => self.read(folder, &inner, body.stream()),
                        _ => self.read(folder, &inner, file.unwrap().parse().unwrap()),
                    }
                    self.modules.insert(inner);
                    after
                }
                (TokenTree::Ident(_), [colon, ..]) if colon.to_string() == ":" => {
                    self.read_path(module, Vec::new(), rest)
                }
                _ => after,
            };
        }
    }

    /// Reads `a::b`, or `a::{b, c::d}`. Gives the tokens after it.
    fn read_path<'a>(
        &mut self,
        module: &[String],
        mut path: Names,
        tokens: &'a [TokenTree],
    ) -> &'a [TokenTree] {
        let is =
            |token: &TokenTree, mark| matches!(token, TokenTree::Punct(it) if it.as_char() == mark);
        match tokens {
            [TokenTree::Group(list), after @ ..] if list.delimiter() == Delimiter::Brace => {
                for item in Vec::from_iter(list.stream()).split(|it| is(it, ',')) {
                    self.read_path(module, path.clone(), item);
                }
                after
            }
            [name, one, other, after @ ..] if is(one, ':') && is(other, ':') => {
                path.push(name.to_string());
                self.read_path(module, path, after)
            }
            [name, after @ ..] if !path.is_empty() => {
                path.push(name.to_string());
                self.paths.push((module.to_vec(), path));
                after
            }
            _ => tokens.get(1..).unwrap_or_default(),
        }
    }

    /// A path from the crate's root, if it is into the crate.
    fn absolute(&self, module: &[String], path: &[String]) -> Option<Names> {
        match (path.first()?.as_str(), &path[1..]) {
            ("crate", rest) => Some(rest.to_vec()),
            ("super", [next, ..]) if next == "super" => {
                self.absolute(module.split_last()?.1, &path[1..])
            }
            ("super", rest) => Some([module.split_last()?.1, rest].concat()),
            ("self", rest) => Some([module, rest].concat()),
            _ => self
                .modules
                .contains(&[module, &path[..1]].concat())
                .then(|| [module, path].concat()),
        }
    }

    /// The imports between the modules in a folder, also through what the folder exports again.
    fn graph(&self, folder: &[String]) -> Graph {
        let inside = |(module, path): &(Names, Names)| {
            let to = self.absolute(module, path)?.strip_prefix(folder)?.to_vec();
            Some((module.strip_prefix(folder)?.first().cloned(), to))
        };
        let paths = Vec::from_iter(self.paths.iter().filter_map(inside));
        let child = |name: &String| match self
            .modules
            .contains(&[folder, std::slice::from_ref(name)].concat())
        {
            true => Some(name.clone()),
            false => paths
                .iter()
                .find(|(from, to)| from.is_none() && to.len() > 1 && to.last() == Some(name))
                .map(|it| it.1[0].clone()),
        };
        let mut graph = Graph::new();
        for (from, to) in &paths {
            if let Some((from, to)) = from.clone().zip(to.first().and_then(child))
                && from != to
            {
                graph.entry(from).or_default().insert(to);
            }
        }
        graph
    }
}

/// The largest sets of modules that all lead to each other.
fn cycles(graph: &Graph) -> BTreeSet<BTreeSet<&String>> {
    let reached = |start: &String| {
        let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(graph.get(start)));
        while let Some(imports) = next.pop() {
            next.extend(
                imports.iter().filter(|&it| seen.insert(it)).filter_map(|it| graph.get(it)),
            );
        }
        seen
    };
    let around = |start| {
        BTreeSet::from_iter(reached(start).into_iter().filter(|it| reached(it).contains(start)))
    };
    graph.keys().map(around).filter(|it| !it.is_empty()).collect()
}

#[test]
fn no_crate_has_a_cycle_between_its_folders() {
    let manifest = read_to_string(Path::new(ROOT).join("Cargo.toml")).unwrap();
    let (members, _) = manifest.split_once("members = [").unwrap().1.split_once(']').unwrap();
    let mut found = Vec::new();
    for member in members.split('"').skip(1).step_by(2) {
        let graph = Sources::of(member).graph(&[]);
        let is_folder =
            |name: &&&String| Path::new(ROOT).join(member).join("src").join(name).is_dir();
        for cycle in cycles(&graph) {
            if cycle.iter().filter(is_folder).count() > 1 {
                found.push(format!("{member}: {cycle:?}"));
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn the_servers_imports_point_down_its_layers() {
    let sources = Sources::of("server");
    let layer = |name: &str| SERVER_LAYERS.iter().position(|it| it.contains(&name)).expect(name);
    let graph = sources.graph(&[]);
    assert!(graph["http"].contains("operations") && graph["scenes"].contains("storage"));
    for (from, imports) in &graph {
        imports.iter().for_each(|to| assert!(layer(to) < layer(from), "{from} imports {to}"));
    }
    for folder in ["scenes", "operations", "http"] {
        assert_eq!(cycles(&sources.graph(&[folder.to_owned()])), BTreeSet::new(), "in {folder}");
    }
    for (module, path) in &sources.paths {
        let is_http = ["axum", "headers", "hyper", "multer", "tower_http"].contains(&&*path[0]);
        assert!(!is_http || module[0] == "http", "{module:?} uses {path:?}");
    }
}

#[test]
fn a_cycle_is_found_however_its_paths_are_written() {
    let mut sources = Sources::default();
    let text = "pub use c::C;
        mod a { use crate::{b::{self, B}, d}; }
        mod b { mod inner { fn f() { super::super::C::new(); } } }
        mod c { fn f(_: &super::a::A) {} }
        mod d { #[cfg(test)] mod tests { use crate::a; } const TEXT: &str = \"crate::a\"; }";
    sources.read(Path::new(ROOT), &[], text.parse().unwrap());
    assert_eq!(format!("{:?}", cycles(&sources.graph(&[]))), r#"{{"a", "b", "c"}}"#);
}
