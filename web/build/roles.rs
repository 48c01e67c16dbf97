//! Tells variables from the names of properties, and finds the names that code binds. It reads the
//! JavaScript that this package is written in, which has semicolons and no labels.

use super::tokens::{Token, is_word};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A word that is not a property's name. It may be a keyword.
    Variable,
    /// Both a key and a variable, as in `{ x }`.
    Shorthand,
    /// It ends a top-level statement, or a member of a top-level class. No local name outlives it.
    End,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Block,
    Class,
    /// A literal or a pattern.
    Object,
    Other,
}

const MODIFIERS: [&str; 5] = ["*", "async", "get", "set", "static"];

fn text<'a>(tokens: &[Token<'a>], at: Option<usize>) -> &'a str {
    at.and_then(|at| tokens.get(at)).map_or(";", |it| it.text)
}

pub fn roles(tokens: &[Token]) -> Vec<Role> {
    let (mut open, mut is_key_due) = (Vec::new(), false);
    let role = |(at, token): (usize, &Token)| {
        let before = |back: usize| text(tokens, at.checked_sub(back));
        let closed = open.drain(token.depth..).next();
        let within = open.last().copied();
        let is_key = std::mem::take(&mut is_key_due);
        if ["(", "[", "{"].contains(&token.text) || token.text.ends_with("${") {
            open.push(bracket_at(tokens, at, within));
        }
        let is_end = token.text == ";" || matches!(closed, Some(Bracket::Block | Bracket::Class));
        is_key_due = match open.last() {
            Some(Bracket::Object) => ["{", ","].contains(&token.text),
            Some(Bracket::Class) => is_end || token.text == "{",
            _ => false,
        } || is_key && MODIFIERS.contains(&token.text);
        let stands_alone = [",", "}", "="].contains(&text(tokens, Some(at + 1)));
        match &open[..] {
            [] | [Bracket::Class] if is_end => Role::End,
            _ if !is_word(token.text) || before(1) == "." && before(2) != "." => Role::Other,
            [.., Bracket::Object] if is_key && stands_alone => Role::Shorthand,
            _ if is_key => Role::Other,
            _ => Role::Variable,
        }
    };
    tokens.iter().enumerate().map(role).collect()
}

fn bracket_at(tokens: &[Token], at: usize, within: Option<Bracket>) -> Bracket {
    let before = |back: usize| text(tokens, at.checked_sub(back));
    let is_case = || {
        let beside = tokens[..at].iter().rev().filter(|it| it.depth == tokens[at].depth);
        let cause = beside.map(|it| it.text).find(|it| ["?", "case", "default"].contains(it));
        within == Some(Bracket::Block) && cause != Some("?")
    };
    match before(1) {
        _ if tokens[at].text != "{" => Bracket::Other,
        _ if before(1) == "class" || ["class", "extends"].contains(&before(2)) => Bracket::Class,
        ")" | ">" | ";" | "{" | "}" | "catch" | "do" | "else" | "finally" | "try" => Bracket::Block,
        ":" if is_case() => Bracket::Block,
        _ => Bracket::Object,
    }
}

/// The names of the variables and parameters that are declared at a token.
pub fn bound_at<'a>(tokens: &[Token<'a>], at: usize) -> Vec<&'a str> {
    let (token, rest) = (tokens[at], &tokens[at + 1..]);
    let is_arrow = |rest: &[Token]| text(rest, Some(0)) == "=" && text(rest, Some(1)) == ">";
    let length = match token.text {
        "const" | "let" | "var" => {
            let ends = |it: &Token| it.depth == token.depth && [";", "in", "of"].contains(&it.text);
            rest.iter().position(ends)
        }
        "(" => rest.iter().position(|it| it.depth == token.depth).filter(|close| {
            let keyword = text(tokens, at.checked_sub(1));
            let is_test = ["await", "for", "if", "switch", "while"].contains(&keyword);
            is_arrow(&rest[close + 1..]) || text(rest, Some(close + 1)) == "{" && !is_test
        }),
        name if is_word(name) && is_arrow(rest) => return vec![name],
        _ => None,
    };
    // The depth of the `=` whose value is being passed over.
    let (mut names, mut value) = (Vec::new(), None);
    for (index, it) in rest[..length.unwrap_or(0)].iter().enumerate() {
        value = value.filter(|&depth| it.depth > depth || it.depth == depth && it.text != ",");
        if value.is_none() && it.text == "=" {
            value = Some(it.depth);
        } else if value.is_none() && is_word(it.text) && rest[index + 1].text != ":" {
            names.push(it.text);
        }
    }
    names
}
