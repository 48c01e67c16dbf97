//! Shortens naga's GLSL, which names every load and call and brackets every operation. It changes no
//! operation and no order of operands.

use super::names::is_local;
use super::tokens::{Tokens, closing, find_level, is_word, nesting};

/// Binary operators, the loosest first.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const PREFIX: usize = OPERATORS.len() + 1;
const SUFFIX: usize = PREFIX + 1;

pub fn tidy(mut tokens: Tokens) -> Tokens {
    let mut at = 1;
    while at + 2 < tokens.len() {
        let is_definition = starts_statement(&tokens, at)
            && is_word(&tokens[at])
            && is_local(&tokens[at + 1])
            && tokens[at + 2] == "=";
        at += usize::from(!(is_definition && inline(&mut tokens, at)));
    }
    for at in (1..tokens.len()).rev() {
        let is_bare_block = tokens[at] == "{" && starts_statement(&tokens, at);
        if is_bare_block || tokens[at] == "(" && is_needless(&tokens, at) {
            tokens.remove(closing(&tokens, at));
            tokens.remove(at);
        }
    }
    tokens
}

fn starts_statement(tokens: &[String], at: usize) -> bool {
    [";", "{", "}"].contains(&tokens[at - 1].as_str())
}

/// Writes out `type name = value;` where it is used, if that gives the same and computes nothing twice.
fn inline(tokens: &mut Tokens, at: usize) -> bool {
    let end = find_level(tokens, at, &[";"]);
    let (name, value) = (&tokens[at + 1], &tokens[at + 3..end]);
    let uses: Vec<_> = (end..tokens.len()).filter(|&it| tokens[it] == *name).collect();
    let last_use = uses.last().copied().unwrap_or(end);
    let is_path = value.iter().all(|it| is_word(it) || it == ".");
    // In naga's GLSL, only an assignment starts with a local.
    let is_changed_at = |it: &usize| {
        is_local(&tokens[*it]) && starts_statement(tokens, *it) && value.contains(&tokens[*it])
    };
    let mut changes = (end..tokens.len()).filter(is_changed_at);
    let is_steady = match tokens[end..last_use].iter().any(|it| it == "while") {
        true => is_path && changes.next().is_none(),
        false => changes.all(|it| find_level(tokens, it, &[";"]) > last_use),
    };
    let is_set_again = uses.iter().any(|&it| starts_statement(tokens, it) || tokens[it + 1] == "=");
    if !is_steady || is_set_again || uses.len() > 1 && !is_path {
        return false;
    }
    let bracketed = [&["(".to_owned()], value, &[")".to_owned()]].concat();
    for &place in uses.iter().rev() {
        tokens.splice(place..=place, bracketed.clone());
    }
    tokens.drain(at..=end);
    true
}

fn ends_operand(token: &str) -> bool {
    is_word(token) && token != "return" || token == ")" || token == "]"
}

/// How tightly the operator at a place binds, or 0 if there is none.
fn precedence(tokens: &[String], at: usize) -> usize {
    match tokens[at].as_str() {
        "-" | "!" | "~" if !ends_operand(&tokens[at - 1]) => PREFIX,
        sign => OPERATORS.iter().position(|it| it.contains(&sign)).map_or(0, |level| level + 1),
    }
}

fn is_needless(tokens: &[String], opening: usize) -> bool {
    let (end, mut depth) = (closing(tokens, opening), 0);
    let outermost = (opening + 1..end).filter(|&it| {
        depth += nesting(&tokens[it]);
        depth == 0
    });
    let own =
        outermost.map(|it| precedence(tokens, it)).filter(|&it| it > 0).min().unwrap_or(SUFFIX);
    let is_suffixed = [".", "["].contains(&tokens[end + 1].as_str());
    let after = if is_suffixed { SUFFIX } else { precedence(tokens, end + 1) };
    !ends_operand(&tokens[opening - 1]) && own > precedence(tokens, opening - 1) && own >= after
}
