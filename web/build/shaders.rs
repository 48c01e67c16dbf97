//! Makes `src/shaders.js`: the browser's shaders, as naga writes them in WGSL and in GLSL.
//!
//! Each language is one list of declarations, so what shaders share is sent once. Only a declaration's
//! name begins with a capital. `src/gpu/link.js` picks by that what an entry point needs.

use std::collections::{HashMap, HashSet};

use naga::back::wgsl::WriterFlags;
use naga::compact::{KeepUnused, compact};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Binding, Expression, Function, Module, ResourceBinding, Sampling, TypeInner};
use regex::Regex;
use serde_json::json;

use crate::shorten::{Language, shorten};
use crate::{Result, glsl, switches};

/// The one bind group of every shader, as `src/gpu/gpu.js` fills it. No shader uses two names of one binding.
const BINDINGS: [&[&str]; 16] = [
    &["view"],
    &["stage"],
    &["dispatch"],
    &["surface"],
    &["table"],
    &["records"],
    &["positions"],
    &["velocities"],
    &["list"],
    &["scene_depth"],
    &["glow", "earlier_light"],
    &["built_in"],
    &["picture", "source", "light", "drawn"],
    &["mask"],
    &["noise_picture"],
    &["texture_sampler", "linear_sampler", "source_sampler"],
];

/// WGSL functions that only the kernels which read the level call. `/sparkcast.js` leaves out all that only they need.
const LEVEL_ROOTS: [&str; 2] = ["stirred", "meet_level"];

/// A declaration on each line, in WGSL and in GLSL.
type Texts = [String; 2];

/// All of them, in two parts.
pub struct Shaders {
    usual: Texts,
    level: Texts,
    switches: String,
}

impl Shaders {
    /// The text of `src/shaders.js`.
    pub fn module(&self) -> String {
        self.written(&[0, 1].map(|at| self.usual[at].clone() + &self.level[at]), "")
    }

    /// The same with a path in place of the level's part. That path is from the module's own address.
    pub fn module_without_level(&self, path: &str) -> String {
        self.written(&self.usual, &format!("level: new URL({path:?}, import.meta.url)"))
    }

    /// What that path is to give.
    pub fn level(&self) -> String {
        json!({ "wgsl": self.level[0], "glsl": self.level[1] }).to_string()
    }

    /// The two languages' forms of a function are much alike, so they gzip best side by side. A GLSL line
    /// has a space before it.
    fn written(&self, [wgsl, glsl]: &Texts, more: &str) -> String {
        let glsl = glsl.lines().map(|line| format!(" {line}"));
        let mut lines = Vec::from_iter(wgsl.lines().map(str::to_owned).chain(glsl));
        lines.sort_by_cached_key(|line| match names(line).next().unwrap_or_default() {
            name if name.starts_with('F') => (name.len(), name.to_owned()),
            name if name.starts_with("Main_") => (usize::MAX, name.to_owned()),
            _ => (0, String::new()),
        });
        let (text, switches) = (json!(lines.join("\n") + "\n"), &self.switches);
        format!(
            "const BOTH_LANGUAGES = {text};
            export const SHADERS = {{
                wgsl: BOTH_LANGUAGES.replace(/^ .*\\n/gm, ''),
                glsl: BOTH_LANGUAGES.replace(/^ |^.*\\n/gm, ''),
                switches: {switches}, {more}
            }};\n"
        )
    }
}

/// A declaration's own name, and then those that it mentions.
fn names(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.filter(|word| word.starts_with(char::is_uppercase))
}

/// The declarations that entry points need without going through any of `roots`, and the others.
fn split(text: &str, roots: &[String]) -> (String, String) {
    let lines: HashMap<_, _> = text.lines().map(|line| (names(line).next(), line)).collect();
    let mut waiting =
        Vec::from_iter(lines.keys().flatten().copied().filter(|it| it.starts_with("Main_")));
    let mut needed = HashSet::new();
    while let Some(name) = waiting.pop() {
        if !roots.iter().any(|it| it == name) && needed.insert(name) {
            waiting.extend(lines.get(&Some(name)).into_iter().flat_map(|line| names(line)));
        }
    }
    let is_needed = |line: &String| names(line).next().is_none_or(|it| needed.contains(it));
    text.lines().map(|line| format!("{line}\n")).partition(is_needed)
}

pub fn build() -> Result<Shaders> {
    let source = sparkcast_shaders::WEB;
    let mut module =
        naga::front::wgsl::parse_str(source).map_err(|it| it.emit_to_string(source))?;
    let is_root = |it: &Function| it.name.as_deref().is_some_and(|it| LEVEL_ROOTS.contains(&it));
    let roots = module.functions.iter().filter(|it| is_root(it.1));
    let roots = Vec::from_iter(roots.map(|it| format!("F{}", it.0.index())));
    rename(&mut module)?;
    let switches = switches::replace_overrides(&mut module);
    let info = validate(&mut module)?;
    let glsl = glsl::declarations(module.clone())?;

    leave_out_either(&mut module);
    let wgsl = naga::back::wgsl::write_string(&module, &info, WriterFlags::empty())?;
    // As GLSL has it, which gzips better.
    let wgsl = replace(&wgsl, r"\bif (.*) \{", "if ($1) {");
    let (wgsl, glsl) =
        (shorten(&declarations(&wgsl), Language::Wgsl), shorten(&glsl, Language::Glsl));
    let (wgsl, glsl) = (split(&wgsl, &roots), split(&glsl, &roots));
    let switches = json!(switches).to_string();
    Ok(Shaders { usual: [wgsl.0, glsl.0], level: [wgsl.1, glsl.1], switches })
}

/// Also drops what no entry point uses.
pub fn validate(module: &mut Module) -> Result<ModuleInfo> {
    compact(module, KeepUnused::No);
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default());
    Ok(validator.validate(module).map_err(|error| format!("{error:?}"))?)
}

pub fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|it| it.1).chain(entries)
}

/// Gives resources their bindings, and everything a name that the linker can tell apart.
fn rename(module: &mut Module) -> Result {
    for (handle, global) in module.global_variables.iter_mut() {
        let name = global.name.replace(format!("G{}", handle.index())).unwrap_or_default();
        let binding = BINDINGS.iter().position(|names| names.contains(&&*name));
        let binding = binding.ok_or(format!("{name} is not in BINDINGS"))? as u32;
        global.binding = Some(ResourceBinding { group: 0, binding });
    }
    for (handle, function) in module.functions.iter_mut() {
        function.name = Some(format!("F{}", handle.index()));
    }
    for (handle, mut ty) in module.types.iter().map(|it| (it.0, it.1.clone())).collect::<Vec<_>>() {
        let TypeInner::Struct { members, .. } = &mut ty.inner else { continue };
        // naga numbers the letters that come round again.
        for (member, letter) in members.iter_mut().zip(('a'..='z').cycle()) {
            member.name = Some(letter.into());
        }
        ty.name = Some(format!("T{}", handle.index()));
        module.types.replace(handle, ty);
    }
    module.entry_points.iter_mut().for_each(|entry| entry.name.insert_str(0, "Main_"));
    let values: HashMap<_, _> = (module.constants.iter())
        .map(|(handle, constant)| (handle, module.global_expressions[constant.init].clone()))
        .collect();
    for function in functions(module) {
        function.named_expressions.clear();
        let arguments = function.arguments.iter_mut().map(|it| &mut it.name);
        let locals = function.local_variables.iter_mut().map(|it| &mut it.1.name);
        arguments.chain(locals).flatten().for_each(|name| *name = "local".to_owned());
        for (_, expression) in function.expressions.iter_mut() {
            if let Expression::Constant(constant) = expression
                && let literal @ Expression::Literal(_) = &values[constant]
            {
                *expression = literal.clone();
            }
        }
    }
    Ok(())
}

/// Chromium up to 127 cannot read `@interpolate(flat, either)`, and naga writes GLSL for no other.
fn leave_out_either(module: &mut Module) {
    for (handle, mut ty) in module.types.iter().map(|it| (it.0, it.1.clone())).collect::<Vec<_>>() {
        let TypeInner::Struct { members, .. } = &mut ty.inner else { continue };
        for member in members {
            if let Some(Binding::Location { sampling, .. }) = &mut member.binding {
                sampling.take_if(|it| *it == Sampling::Either);
            }
        }
        if ty != module.types[handle] {
            module.types.replace(handle, ty);
        }
    }
}

/// What naga has written, with each declaration on one line.
pub fn declarations(text: &str) -> Vec<String> {
    // It puts an underscore after a name that ends in a digit.
    let text = replace(text, r"\b([A-Z]\d+)_\b", "$1");
    let (mut all, mut current) = (Vec::new(), String::new());
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        current += line.trim_start();
        if !line.starts_with(' ') && line.ends_with([';', '}']) {
            all.push(std::mem::take(&mut current));
        }
    }
    // The linker writes a switch's value in place of its name.
    all.retain(|it| !it.starts_with("const ") || !it.contains(" Z"));
    all
}

pub fn replace(text: &str, pattern: &str, with: impl regex::Replacer) -> String {
    Regex::new(pattern).expect("the patterns are valid").replace_all(text, with).into_owned()
}
