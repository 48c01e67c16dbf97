//! Has naga write each entry point as GLSL ES 3.00, and gathers the declarations.

use naga::back::glsl::{Options, PipelineOptions, Version, Writer};

use super::names::shorten_locals;
use super::tidy::tidy;
use super::tokens::{Tokens, closing, declarations, find_level, join, nesting, tokenize};
use super::{parse, validate};

/// WGSL's `select`, with no branch. naga writes `mix`, which GLSL ES 3.00 lacks for integers, or `?:`,
/// which Chromium makes a branch. With one in every product, SwiftShader compiles a kernel for minutes.
const SELECT: &str = "RS";

pub fn translate(wgsl: &[Tokens], switches: &[Tokens]) -> Vec<Tokens> {
    let eager = wgsl.iter().map(|it| without_short_circuits(it));
    let module = parse(&switches.iter().cloned().chain(eager).collect::<Vec<_>>());
    let info = validate(&module);
    let version = Version::Embedded { version: 300, is_webgl: true };
    let (options, mut gathered) = (Options { version, ..Options::default() }, vec![selects()]);
    for entry in &module.entry_points {
        let stage = PipelineOptions {
            shader_stage: entry.stage,
            entry_point: entry.name.clone(),
            multiview: None,
        };
        let mut text = String::new();
        Writer::new(&mut text, &module, &info, &options, &stage, Default::default())
            .and_then(|mut writer| writer.write())
            .unwrap_or_else(|error| panic!("no GLSL for {}: {error}", entry.name));
        let mut varyings = Vec::new();
        for declaration in declarations(tokenize(&text).iter().map(|it| respell(it)).collect()) {
            let has = |word: &str| declaration.iter().any(|it| it == word);
            let is_switch = declaration[1].starts_with('Z') && declaration[2] == "=";
            if has("in") || has("out") {
                varyings.extend(declaration.into_iter().filter(|it| it != "smooth"));
            } else if has("main") {
                varyings.extend(
                    finish(declaration).into_iter().map(|it| it.replace("main", &entry.name)),
                );
                gathered.push(std::mem::take(&mut varyings));
            } else if !(is_switch || has("precision") || has("uniform") && has("0u")) {
                let declaration = finish(declaration);
                gathered.extend((!gathered.contains(&declaration)).then_some(declaration));
            }
        }
    }
    gathered
}

/// Takes out of naga's names what differs between entry points.
fn respell(token: &str) -> String {
    if let Some(rest) = token.strip_prefix("_group_0_binding_") {
        format!("R{}", rest.split('_').next().unwrap_or(rest))
    } else if token == "naga_vs_first_instance" {
        "0u".to_owned()
    } else if token.starts_with(char::is_uppercase) {
        token.trim_end_matches('_').to_owned()
    } else {
        token.replace("_vs2fs_location", "_v").replace("_fs2p_location", "_o")
    }
}

fn finish(mut declaration: Tokens) -> Tokens {
    if let Some(block) = declaration.iter().position(|it| it.contains("_block_")) {
        declaration[block] = format!("block_{}", declaration[block + 3]);
    }
    if !declaration.iter().any(|it| it == "float" || it.starts_with("vec")) {
        declaration.iter_mut().filter(|it| *it == "mix").for_each(|it| *it = SELECT.to_owned());
    }
    assert!(
        !declaration.iter().any(|it| it == "inout"),
        "`tidy` needs pure functions: {}",
        join(&declaration)
    );
    without_choices(&mut declaration);
    shorten_locals(&tidy(declaration))
}

/// Makes naga's `(condition ? accept : reject)` into a call.
fn without_choices(tokens: &mut Tokens) {
    while let Some(at) = tokens.iter().position(|it| it == "?") {
        let (colon, end) = (find_level(tokens, at, &[":"]), find_level(tokens, at, &[]));
        let opens = |&it: &usize| tokens[it] == "(" && closing(tokens, it) == end;
        let start = (0..at).rfind(opens).expect("naga brackets every choice");
        let [condition, accept, reject] =
            [start + 1..at, at + 1..colon, colon + 1..end].map(|part| join(&tokens[part]));
        tokens.splice(start..=end, tokenize(&format!("{SELECT}({reject},{accept},{condition})")));
    }
}

fn selects() -> Tokens {
    let overload = |kind: &str, condition: &str, body: &str| {
        format!("{kind} {SELECT}({kind} a,{kind} b,{condition} c){{return {body};}}")
    };
    let masked =
        |kind: &str, condition: &str| overload(kind, condition, &format!("a^(a^b)&-{kind}(c)"));
    let mut text = masked("int", "bool") + &masked("uint", "bool");
    text += &overload("bool", "bool", &format!("{SELECT}(int(a),int(b),c)!=0"));
    text += &overload("float", "bool", "mix(a,b,c)");
    for size in 2..=4 {
        text += &overload(&format!("vec{size}"), "bool", &format!("mix(a,b,bvec{size}(c))"));
        for kind in [format!("ivec{size}"), format!("uvec{size}")] {
            text += &(masked(&kind, "bool") + &masked(&kind, &format!("bvec{size}")));
        }
    }
    tokenize(&text)
}

/// Makes `a && b` into `(a) & (b)`. No function has side effects, and naga would spell out a branch.
fn without_short_circuits(declaration: &[String]) -> Tokens {
    const EDGES: [&str; 10] = ["&&", "||", ",", ";", "=", "{", "return", "if", "while", "}"];
    let mut tokens = declaration.to_vec();
    while let Some(at) = tokens.iter().position(|it| it == "&&" || it == "||") {
        let mut depth = 0;
        let is_edge = |token: &String| {
            let is_edge = depth == 0 && EDGES.contains(&token.as_str());
            depth -= nesting(token);
            is_edge || depth < 0
        };
        let start = tokens[..at].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
        tokens.insert(find_level(&tokens, at + 1, &EDGES), ")".to_owned());
        let eager = tokenize(&format!("){}(", &tokens[at][..1]));
        tokens.splice(at..=at, eager);
        tokens.insert(start, "(".to_owned());
    }
    tokens
}
