//! Gives short names to variables and private members.
//!
//! It knows no scopes. A top-level name gets one new name everywhere, and a local one gets one within
//! its function or method, so whatever shadowed another still does.

use std::collections::{HashMap, HashSet};

use super::roles::{Role, bound_at, roles};
use super::tokens::Token;

/// The text that each token is to have. `top_level` says of each such name whether it is exported.
pub fn shorten(tokens: &[Token], top_level: &HashMap<&str, bool>) -> Vec<String> {
    let marked: Vec<_> = tokens.iter().copied().zip(roles(tokens)).collect();
    let mut members = Names::new("#", b'a', HashSet::new());
    let mut shared = Names::new("", b'A', tokens.iter().map(|it| it.text).collect());
    let mut texts = Vec::new();
    for part in marked.split_inclusive(|(_, role)| *role == Role::End) {
        let tokens: Vec<_> = part.iter().map(|(token, _)| *token).collect();
        let mut own: HashSet<_> = (0..part.len()).flat_map(|at| bound_at(&tokens, at)).collect();
        // Spelling these out as `{ x: a }` costs more than it saves.
        for (token, _) in part.iter().filter(|(_, role)| *role == Role::Shorthand) {
            own.remove(token.text);
        }
        let kept = tokens.iter().map(|it| it.text).filter(|it| !own.contains(it));
        let mut locals = Names::new("", b'a', kept.chain(["do", "if", "in"]).collect());
        for &(Token { text, .. }, role) in part {
            texts.push(match (role, top_level.get(text)) {
                _ if text.starts_with('#') => members.of(text),
                (Role::Variable, Some(false)) => shared.of(text),
                (Role::Shorthand, Some(false)) => format!("{text}:{}", shared.of(text)),
                (Role::Variable, None) if own.contains(text) => locals.of(text),
                _ => text.to_owned(),
            });
        }
    }
    texts
}

/// Hands out the shortest names that are not taken, in order of first use.
struct Names<'a> {
    supply: Box<dyn Iterator<Item = String> + 'a>,
    given: HashMap<&'a str, String>,
}

impl<'a> Names<'a> {
    fn new(prefix: &'a str, first_letter: u8, taken: HashSet<&'a str>) -> Names<'a> {
        let all = (0..).map(move |number| format!("{prefix}{}", nth_name(number, first_letter)));
        Names {
            supply: Box::new(all.filter(move |it| !taken.contains(&**it))),
            given: HashMap::new(),
        }
    }

    fn of(&mut self, name: &'a str) -> String {
        self.given.entry(name).or_insert_with(|| self.supply.next().expect("it is endless")).clone()
    }
}

fn nth_name(number: usize, first_letter: u8) -> String {
    match number.checked_sub(26) {
        None => char::from(first_letter + number as u8).to_string(),
        Some(more) => nth_name(more / 26, first_letter) + &nth_name(more % 26, b'a'),
    }
}
