//! Turns `override` constants into switches, for which the linker writes literals.
//!
//! naga's GLSL writer takes no overrides, and a driver inlines every call before it drops a dead branch. So
//! each leading term of an `if` that only overrides decide gets an `if` and a switch of its own, and the
//! linker empties the block where that is false.

use std::collections::HashMap;

use naga::{Expression, Literal};

use super::names::rename_global;
use super::tokens::{Tokens, closing, declared_name, find_level, join, tokenize};

/// An override, and how to get the switch's value from its own: `>`, `==` or `&` the number, or as it is (`u`).
type Switch = (String, &'static str, u32);

pub struct Switches {
    /// Scalar constants, which are written out.
    literals: Vec<(String, Literal)>,
    overrides: HashMap<String, Switch>,
    used: Vec<Switch>,
}

impl Switches {
    pub fn new(module: &naga::Module, declarations: &[Tokens]) -> Switches {
        let literal =
            |(_, constant): (_, &naga::Constant)| match module.global_expressions[constant.init] {
                Expression::Literal(literal) => Some((constant.name.clone()?, literal)),
                _ => None,
            };
        let literals = module.constants.iter().filter_map(literal).collect();
        let mut switches = Switches { literals, overrides: HashMap::new(), used: Vec::new() };
        for declaration in declarations.iter().filter(|it| it[0] == "override") {
            let words: Vec<_> = declaration.iter().map(String::as_str).collect();
            let switch = match words[1..] {
                [name, ":", "u32", "=", _, ";"] => (name.to_owned(), "u", 0),
                [name, ":", "bool", "=", _, ";"] => (name.to_owned(), ">", 0),
                [_, ":", "bool", "=", "(", bits, "&", ref mask @ .., ")", "!=", "0u", ";"] => {
                    let mask = mask.iter().filter(|it| !["(", "|", ")"].contains(it));
                    let bit = |it: &&str| switches.number(it).expect("a mask is made of constants");
                    (bits.to_owned(), "&", mask.map(bit).fold(0, |all, bit| all | bit))
                }
                _ => panic!("a browser has no switch for `{}`", join(declaration)),
            };
            switches.overrides.insert(words[1].to_owned(), switch);
        }
        switches
    }

    /// A declaration with switches for overrides and literals for constants, unless it declares one of those.
    pub fn apply(&mut self, declaration: &Tokens) -> Option<Tokens> {
        let name = declared_name(declaration);
        if declaration[0] == "override" || self.literals.iter().any(|it| it.0 == name) {
            return None;
        }
        let mut tokens = declaration.clone();
        for at in (0..tokens.len()).rev() {
            if tokens[at] == "if" {
                self.split_guards(&mut tokens, at);
            }
        }
        for token in &mut tokens {
            if let Some(switch) = self.overrides.get(token).cloned() {
                *token = self.name(switch);
            }
        }
        for (name, literal) in &self.literals {
            if tokens.contains(name) {
                rename_global(&mut tokens, name, &written(*literal));
            }
        }
        Some(tokens)
    }

    /// They stand in for the switches while naga reads the shaders.
    pub fn variables(&self) -> Vec<Tokens> {
        let declare = |(index, switch): (usize, &Switch)| {
            tokenize(&format!(
                "var<private> Z{index}: {};",
                if switch.1 == "u" { "u32" } else { "bool" }
            ))
        };
        self.used.iter().enumerate().map(declare).collect()
    }

    pub fn to_json(&self) -> String {
        let rows =
            self.used.iter().map(|(name, test, number)| format!("[{name:?},{test:?},{number}]"));
        format!("[{}]", rows.collect::<Vec<_>>().join(","))
    }

    /// Makes `if A && rest {..}` into `if Z0 { if rest {..} }`.
    fn split_guards(&mut self, tokens: &mut Tokens, at: usize) {
        let term_end = find_level(tokens, at + 1, &["&&", "{"]);
        let end = closing(tokens, find_level(tokens, at + 1, &["{"]));
        let Some(switch) = self.guard(&tokens[at + 1..term_end]) else { return };
        let is_call = tokens[at + 1] == "is_init";
        let (name, is_whole) = (self.name(switch), tokens[term_end] == "{" && !is_call);
        if is_whole {
            tokens.splice(at + 1..term_end, [name]);
        } else if tokens[end + 1] != "else" {
            tokens.insert(end, "}".to_owned());
            let replaced = at + 1..if is_call { at + 1 } else { term_end + 1 };
            tokens.splice(replaced, [name, "{".to_owned(), "if".to_owned()]);
            if !is_call {
                self.split_guards(tokens, at + 3);
            }
        }
    }

    fn guard(&self, term: &[String]) -> Option<Switch> {
        let plain =
            |name: &str| self.overrides.get(name).filter(|it| it.1 != "&").map(|it| it.0.clone());
        match term.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [flag] => self.overrides.get(flag).cloned(),
            [either, "||", or] => match (self.overrides.get(either)?, self.overrides.get(or)?) {
                ((bits, "&", mask), (same, "&", more)) if bits == same => {
                    Some((bits.clone(), "&", mask | more))
                }
                _ => None,
            },
            ["!", flag] => Some((plain(flag)?, "==", 0)),
            [name, "==", number] => Some((plain(name)?, "==", self.number(number)?)),
            [name, ">", number] => Some((plain(name)?, ">", self.number(number)?)),
            ["is_init", "(", _, ",", kind, ")"] => {
                Some((plain("INIT_KINDS")?, "&", 1 << self.number(kind)?))
            }
            _ => None,
        }
    }

    fn number(&self, token: &str) -> Option<u32> {
        match self.literals.iter().find(|it| it.0 == token) {
            Some((_, Literal::U32(number))) => Some(*number),
            _ => token.strip_suffix('u')?.parse().ok(),
        }
    }

    fn name(&mut self, switch: Switch) -> String {
        let index = self.used.iter().position(|it| *it == switch).unwrap_or(self.used.len());
        self.used.extend((index == self.used.len()).then_some(switch));
        format!("Z{index}")
    }
}

fn written(literal: Literal) -> String {
    match literal {
        Literal::U32(number) => format!("{number}u"),
        Literal::I32(number) => format!("{number}i"),
        Literal::F32(number) => format!("{number:?}f"),
        _ => panic!("a browser has no constants like {literal:?}"),
    }
}
