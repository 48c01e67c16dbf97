//! Gives short names to private members and to top-level declarations.
//!
//! It knows no scopes. Each name is replaced wherever it is a variable, so one that shadows another
//! still does. A name is left alone if it anywhere might be a key or a member.

use std::collections::{HashMap, HashSet};

use super::tokens::Token;

/// Within braces, a key or a member comes after one of these.
const BEFORE_MEMBER: [&str; 9] = ["{", ",", ";", "}", "*", "async", "get", "set", "static"];

/// The text that each token is to have.
pub fn shorten(tokens: &[Token], mut top_level: HashSet<&str>) -> Vec<String> {
    for (at, token) in tokens.iter().enumerate() {
        if top_level.contains(token.text) && may_be_member(tokens, at) {
            top_level.remove(token.text);
        }
    }
    let taken: HashSet<_> = tokens.iter().map(|it| it.text).collect();
    // No keyword starts with a capital.
    let mut variables = (0..).map(|it| nth_name(it, b'A')).filter(|it| !taken.contains(&**it));
    let mut members = (0..).map(|it| format!("#{}", nth_name(it, b'a')));
    let mut short = HashMap::new();
    let rename = |(at, token): (usize, &Token)| {
        let follows = |back: usize| at >= back && tokens[at - back].text == ".";
        let is_property = follows(1) && !follows(2);
        let supply: &mut dyn Iterator<Item = String> = match token.text {
            text if text.starts_with('#') => &mut members,
            text if top_level.contains(text) && !is_property => &mut variables,
            text => return text.to_owned(),
        };
        short.entry(token.text.to_owned()).or_insert_with(|| supply.next().unwrap()).clone()
    };
    tokens.iter().enumerate().map(rename).collect()
}

fn may_be_member(tokens: &[Token], at: usize) -> bool {
    let (token, rest) = (tokens[at], &tokens[at + 1..]);
    if !token.is_in_braces || !BEFORE_MEMBER.contains(&tokens[at - 1].text) {
        return false;
    }
    let mut beside = rest.iter().filter(|it| it.depth <= token.depth).map(|it| it.text);
    match beside.next() {
        // A method has a body, and a call has none.
        Some("(") => beside.nth(1) == Some("{"),
        next => matches!(next, Some(":" | "," | "}" | "=" | ";")),
    }
}

fn nth_name(number: usize, first: u8) -> String {
    match number.checked_sub(26) {
        None => char::from(first + number as u8).to_string(),
        Some(more) => nth_name(more / 26, first) + &nth_name(more % 26, b'a'),
    }
}
