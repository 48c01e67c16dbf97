//! Short names. Only those of declarations begin with a capital, which is how the linker finds them:
//! `R` and its binding for a resource, `Z` and a number for a switch, and one or two letters for the rest.

use std::collections::{HashMap, HashSet};

use super::tokens::{Tokens, declared_name, find_level, is_word, tokenize};

/// The one bind group of every shader, as `src/gpu/gpu.js` fills it. No shader uses two names of one binding.
const BINDINGS: [&[&str]; 12] = [
    &["view"],
    &["stage"],
    &["dispatch"],
    &["table"],
    &["records"],
    &["positions"],
    &["velocities"],
    &["list"],
    &["picture", "source", "light", "drawn"],
    &["glow", "earlier_light"],
    &["built_in"],
    &["texture_sampler", "linear_sampler"],
];

/// In front of every local's name, so that they can be told from all else in what naga writes.
const LOCAL: &str = "local_";

pub fn binding(name: &str) -> Option<usize> {
    BINDINGS.iter().position(|names| names.contains(&name))
}

/// Ours, or one that naga has made up.
pub fn is_local(token: &str) -> bool {
    ["local", "loop_init", "_e", "_tmp"].iter().any(|start| token.starts_with(start))
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Member,
    Local,
    /// A declaration's name, a built-in or a keyword.
    Global,
    Other,
}

fn roles(declaration: &[String]) -> Vec<Role> {
    let at = |index: usize| declaration.get(index).map_or("", String::as_str);
    let is_function = find_level(declaration, 0, &["fn"]) < declaration.len();
    let mut locals = HashSet::new();
    let role = |(index, token): (usize, &String)| {
        let (before, after) = (at(index.wrapping_sub(1)), at(index + 1));
        if !is_word(token)
            || before == "@"
            || ["builtin", "flat"].contains(&at(index.wrapping_sub(2)))
        {
            Role::Other
        } else if before == "." || at(0) == "struct" && after == ":" {
            Role::Member
        } else if is_function && (after == ":" || before == "let" || before == "var") {
            locals.insert(token.clone());
            Role::Local
        } else if after != "(" && locals.contains(token) {
            Role::Local
        } else {
            Role::Global
        }
    };
    declaration.iter().enumerate().map(role).collect()
}

pub fn rename_global(declaration: &mut Tokens, old: &str, new: &str) {
    for (role, token) in roles(declaration).into_iter().zip(declaration) {
        if role == Role::Global && token == old {
            *token = new.to_owned();
        }
    }
}

pub struct Names {
    globals: HashMap<String, String>,
    members: HashMap<String, String>,
}

impl Names {
    pub fn new(declarations: &[Tokens]) -> Names {
        let capitals = ('A'..='Z').filter(|&it| it != 'R' && it != 'Z');
        let pairs =
            capitals.clone().flat_map(|first| ('a'..='z').map(move |it| format!("{first}{it}")));
        let mut unused = capitals.map(String::from).chain(pairs);
        let name = |declaration: &Tokens| {
            let name = declared_name(declaration);
            let resource = binding(name).map(|binding| format!("R{binding}"));
            (name.to_owned(), resource.or_else(|| unused.next()).expect("there are names enough"))
        };
        Names {
            globals: declarations.iter().map(name).collect(),
            members: member_names(declarations),
        }
    }

    pub fn global(&self, name: &str) -> &str {
        &self.globals[name]
    }

    /// Shortens all but the locals' names, which it marks. Resources get their new bindings.
    pub fn apply(&self, declarations: &[Tokens]) -> Vec<Tokens> {
        let mut renamed = Vec::new();
        for declaration in declarations {
            let rename = |(role, token): (Role, &String)| match role {
                Role::Member => self.members.get(token).unwrap_or(token).clone(),
                Role::Global => self.globals.get(token).unwrap_or(token).clone(),
                Role::Local => format!("{LOCAL}{token}"),
                Role::Other => token.clone(),
            };
            let mut tokens: Tokens =
                roles(declaration).into_iter().zip(declaration).map(rename).collect();
            if tokens[1] == "group" {
                let name = declared_name(declaration);
                let binding = binding(name).unwrap_or_else(|| panic!("{name} is not in BINDINGS"));
                let attributes = ..find_level(&tokens, 0, &["var"]);
                tokens.splice(attributes, tokenize(&format!("@group(0) @binding({binding})")));
            }
            if !renamed.contains(&tokens) {
                renamed.push(tokens);
            }
        }
        renamed
    }
}

/// A letter for each, which no other member of its structs has. What could be a swizzle keeps its name.
fn member_names(declarations: &[Tokens]) -> HashMap<String, String> {
    let members = |it: &Tokens| -> Tokens {
        it.windows(2).filter(|pair| pair[1] == ":").map(|pair| pair[0].clone()).collect()
    };
    let structs: Vec<_> = declarations.iter().filter(|it| it[0] == "struct").map(members).collect();
    let is_swizzle =
        |name: &str| ["xyzw", "rgba"].iter().any(|set| name.chars().all(|it| set.contains(it)));
    let mut names: HashMap<String, String> = HashMap::new();
    for member in structs.iter().flatten().filter(|it| !is_swizzle(it)) {
        let neighbours = structs.iter().filter(|it| it.contains(member)).flatten();
        let taken: Vec<_> = neighbours.map(|it| names.get(it).unwrap_or(it).clone()).collect();
        let free = ('a'..='z').map(String::from).find(|it| !taken.contains(it));
        names
            .entry(member.clone())
            .or_insert_with(|| free.expect("no struct has that many members"));
    }
    names
}

/// Names each function's locals alike, in order, which compresses best.
pub fn shorten_locals(declaration: &[String]) -> Tokens {
    let pairs = ('a'..='z').flat_map(|letter| (0..10).map(move |digit| format!("{letter}{digit}")));
    let (mut unused, mut names) = (('a'..='z').map(String::from).chain(pairs), HashMap::new());
    let mut short = |token: &String| {
        let fresh = || unused.next().expect("no function has that many locals");
        names.entry(token.clone()).or_insert_with(fresh).clone()
    };
    declaration.iter().map(|it| if is_local(it) { short(it) } else { it.clone() }).collect()
}
