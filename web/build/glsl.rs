//! Has naga write each entry point as GLSL ES 3.00, without what real drivers get wrong.

use std::collections::HashMap;

use naga::back::glsl::{Options, PipelineOptions, Version, Writer};
use naga::{
    Arena, Block, Expression, Function, LocalVariable, MathFunction, Module, Range, Span, Statement,
};

use crate::Result;
use crate::flatten::flatten;
use crate::shaders::{self, functions, replace, validate};

/// An entry point's inputs and outputs are part of its own declaration.
pub fn declarations(mut module: Module) -> Result<Vec<String>> {
    for Function { body, expressions, local_variables, .. } in functions(&mut module) {
        evaluate_eagerly(body, expressions, local_variables);
    }
    let info = validate(&mut module)?;
    let mut module = flatten(&module, &info);
    let info = validate(&mut module)?;
    mark_selects(&mut module);
    let version = Version::Embedded { version: 300, is_webgl: true };
    let (options, mut all) = (Options { version, ..Options::default() }, vec![selects()]);
    for entry in &module.entry_points {
        let (shader_stage, entry_point) = (entry.stage, entry.name.clone());
        let (stage, mut text) =
            (PipelineOptions { shader_stage, entry_point, multiview: None }, String::new());
        Writer::new(&mut text, &module, &info, &options, &stage, Default::default())?.write()?;
        let (mut varyings, mut structs) = (String::new(), HashMap::new());
        for declaration in shaders::declarations(&respell(&text)) {
            let words: Vec<_> = declaration.split(' ').collect();
            let kept = match words[..] {
                ["precision", ..] | ["uniform", "uint", "0u;"] => continue,
                ["struct", name, ref members @ ..] => {
                    structs.insert(name.to_owned(), members.join(" ").replace("};", "}"));
                    continue;
                }
                // With its struct's members as its own, a block is used just as that was.
                [layout, "uniform", _, "{", ty, name, "};"] => {
                    format!(
                        "{layout} uniform block_{} {} {name}",
                        name.trim_end_matches(';'),
                        structs[ty]
                    )
                }
                ["void", "main()", ..] => {
                    varyings.clone() + &declaration.replacen("main", &entry.name, 1)
                }
                _ if words.contains(&"in") || words.contains(&"out") => {
                    varyings += &declaration.replace("smooth ", "");
                    continue;
                }
                _ => declaration,
            };
            if !all.contains(&kept) {
                all.push(kept);
            }
        }
    }
    Ok(all)
}

fn respell(text: &str) -> String {
    let changes = [
        // These differ between entry points, which could then share nothing.
        (r"_group_0_binding_(\d+)_[vf]s", "R$1"),
        ("naga_vs_first_instance", "0u"),
        ("_vs2fs_location", "_v"),
        ("_fs2p_location", "_o"),
        // An entry point's result is in variables that have its members' names.
        (r".* _tmp_return = .*\n|_tmp_return\.", ""),
        ("faceforward", "Select"),
    ];
    changes.into_iter().fold(text.to_owned(), |text, (pattern, with)| replace(&text, pattern, with))
}

/// Takes the branch out of `a && b` and `a || b`, unless `a` is a switch. No function has side effects,
/// and with those branches SwiftShader compiles a kernel for minutes.
fn evaluate_eagerly(block: &mut Block, all: &mut Arena<Expression>, locals: &Arena<LocalVariable>) {
    for statement in block.iter_mut() {
        match statement {
            Statement::If { condition, accept, reject } => {
                evaluate_eagerly(accept, all, locals);
                evaluate_eagerly(reject, all, locals);
                let [Statement::Store { pointer, value }] = reject[..] else { continue };
                let is_nagas = matches!(all[pointer], Expression::LocalVariable(it) if locals[it].name.is_none());
                if !is_nagas || matches!(all[*condition], Expression::Constant(_)) {
                    continue;
                }
                let (span, mut both) = (Span::UNDEFINED, std::mem::take(accept));
                let second = all.append(Expression::Load { pointer }, span);
                let value = all.append(
                    Expression::Select { condition: *condition, accept: second, reject: value },
                    span,
                );
                both.push(Statement::Emit(Range::new_from_bounds(second, value)), span);
                both.push(Statement::Store { pointer, value }, span);
                *statement = Statement::Block(both);
            }
            Statement::Loop { body, .. } | Statement::Block(body) => {
                evaluate_eagerly(body, all, locals)
            }
            _ => {}
        }
    }
}

/// Has naga write each `select` as a call, by the name of a function that no shader uses.
///
/// Its own `mix` is not there for integers, and on Apple's GPUs lets through a NaN that was not selected.
/// Its `?:` is a branch in Chromium, and with one in every product SwiftShader compiles for minutes.
fn mark_selects(module: &mut Module) {
    for (_, expression) in functions(module).flat_map(|it| it.expressions.iter_mut()) {
        if let Expression::Select { condition, accept, reject } = *expression {
            let (fun, arg1, arg2) = (MathFunction::FaceForward, Some(accept), Some(condition));
            *expression = Expression::Math { fun, arg: reject, arg1, arg2, arg3: None };
        }
    }
}

/// `select` for every type, by a mask. That is a variable, since a converted boolean has no precision.
fn selects() -> String {
    let mut text = String::new();
    for size in ["", "2", "3", "4"] {
        let name = |scalar: &str, prefix| {
            if size.is_empty() { scalar.to_owned() } else { format!("{prefix}vec{size}") }
        };
        let [int, uint, float, bool] =
            [name("int", "i"), name("uint", "u"), name("float", ""), name("bool", "b")];
        for condition in ["bool", &bool].into_iter().take(1 + size.len()) {
            let mut overload = |ty: &str, body: &str| {
                text += &format!("{ty} Select({ty} a,{ty} b,{condition} c){{{body};}}")
            };
            for ty in [&int, &uint] {
                overload(ty, &format!("{ty} m={ty}(c);return a^(a^b)&-m"));
            }
            overload(
                &float,
                "return intBitsToFloat(Select(floatBitsToInt(a),floatBitsToInt(b),c))",
            );
            overload(&bool, &format!("return {bool}(Select({int}(a),{int}(b),c))"));
        }
    }
    text
}
