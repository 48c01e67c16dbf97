//! Makes `src/shaders.js`: the WGSL of `sparkcast-shaders`, and the GLSL that naga writes from it.
//!
//! Each language is one list of declarations with short names, so what shaders share is sent once.
//! `src/gpu/link.js` picks those that an entry point needs, and fills in the switches.

#[path = "shaders_glsl.rs"]
mod glsl;
#[path = "shaders_names.rs"]
mod names;
#[path = "shaders_switches.rs"]
mod switches;
#[path = "shaders_tidy.rs"]
mod tidy;
#[path = "shaders_tokens.rs"]
mod tokens;

use std::collections::HashSet;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use self::names::Names;
use self::switches::Switches;
use self::tokens::{Tokens, declarations, declared_name, join, tokenize};

/// The text of `src/shaders.js`.
pub fn module() -> String {
    let whole = merged(sparkcast_shaders::WEB);
    let mut switches = Switches::new(&parse(&whole), &whole);
    let kept: Vec<_> = whole.iter().filter_map(|it| switches.apply(it)).collect();
    let names = Names::new(&kept);
    let wgsl = names.apply(&kept);
    let glsl = glsl::translate(&wgsl, &switches.variables());
    let wgsl: Vec<_> = wgsl.iter().map(|it| names::shorten_locals(it)).collect();
    validate(&parse(&[switches.variables(), wgsl.clone()].concat()));
    let entries = kept.iter().filter(|it| is_entry_point(it)).map(|it| declared_name(it));
    let entries: Vec<_> = entries.map(|name| format!("{name}:{:?}", names.global(name))).collect();
    format!(
        "export const SHADERS={{wgsl:{:?},glsl:{:?},entries:{{{}}},switches:{}}};\n",
        lines(&wgsl),
        lines(&glsl),
        entries.join(","),
        switches.to_json(),
    )
}

/// All files as one module. An entry point, and a name that is already taken, get their file's name in front.
fn merged(files: &[(&str, &str)]) -> Vec<Tokens> {
    let (mut whole, mut taken) = (Vec::new(), HashSet::new());
    for (path, text) in files {
        let mut file = declarations(tokenize(text));
        for index in 0..file.len() {
            let name = declared_name(&file[index]).to_owned();
            let is_taken = !taken.insert(name.clone());
            if is_entry_point(&file[index]) || is_taken && names::binding(&name).is_none() {
                let own = format!("{}_{name}", path.rsplit('/').next().unwrap_or(path));
                file.iter_mut().for_each(|it| names::rename_global(it, &name, &own));
            } else if is_taken {
                file[index].clear();
            }
        }
        whole.extend(file.into_iter().filter(|it| !it.is_empty()));
    }
    whole
}

fn is_entry_point(declaration: &[String]) -> bool {
    declaration[0] == "@" && ["vertex", "fragment"].contains(&declaration[1].as_str())
}

fn lines(declarations: &[Tokens]) -> String {
    declarations.iter().map(|it| join(it)).collect::<Vec<_>>().join("\n")
}

fn parse(declarations: &[Tokens]) -> naga::Module {
    let source = lines(declarations);
    naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)))
}

fn validate(module: &naga::Module) -> ModuleInfo {
    let validated =
        Validator::new(ValidationFlags::all(), Capabilities::default()).validate(module);
    validated.unwrap_or_else(|error| panic!("{error:#?}"))
}
