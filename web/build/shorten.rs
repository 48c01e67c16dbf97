//! Rewrites what naga has written so that it gzips well. `src/gpu/link.js` gives the variables names again.

use std::collections::HashMap;

#[derive(Clone, Copy)]
pub enum Language {
    Wgsl,
    Glsl,
}

/// A line for each declaration that is in use.
pub fn shorten(declarations: &[String], language: Language) -> String {
    let mentions = count(declarations.iter().flat_map(|it| tokens(it)));
    let is_used = |tokens: &Vec<&str>| {
        let name = tokens.iter().find(|it| it.starts_with(char::is_uppercase));
        tokens[0] != "const" || name.is_some_and(|name| mentions[name] > 1)
    };
    let lines = declarations.iter().map(|it| tokens(it)).filter(is_used);
    let text =
        Vec::from_iter(lines.map(|it| written(&unbracketed(inlined(&it, language))))).join("\n");
    ["i", "u", "f"].iter().fold(text, |text, scalar| {
        let shorter = |text: String, size| {
            text.replace(&format!("vec{size}<{scalar}32>"), &format!("vec{size}{scalar}"))
        };
        (2..=4).fold(text, shorter)
    })
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Words, and each other character by itself.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while !text.is_empty() {
        let token;
        (token, text) = text.split_at(text.find(|it| !is_word(it)).unwrap_or(text.len()).max(1));
        all.push(token);
    }
    all
}

fn count<'a>(tokens: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    tokens.for_each(|token| *counts.entry(token).or_default() += 1);
    counts
}

/// Whether naga has given the name to a value, which never changes.
fn is_value(token: &str) -> bool {
    token.strip_prefix("_e").is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()))
}

fn is_variable(token: &str) -> bool {
    let stem = token.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_');
    is_value(token) || matches!(stem, "local" | "loop_init")
}

/// Puts a value that only the next statement uses into that, so nothing can be stored in between.
fn inlined<'a>(tokens: &[&'a str], language: Language) -> Vec<&'a str> {
    let mentions = count(tokens.iter().copied());
    // The last comes first.
    let mut done: Vec<Vec<&str>> = Vec::new();
    for statement in tokens.split_inclusive(|it| matches!(*it, ";" | "{" | "}")).rev() {
        if let [_, " ", name, " ", "=", " ", _, ";"] = *statement
            && is_value(name)
            && mentions[name] == 1
        {
            // A part of a function's result that nothing reads.
        } else if let [_, " ", name, " ", "=", " ", ref value @ .., ";"] = *statement
            && is_value(name)
            && mentions[name] == 2
            && let Some(next) = done.last_mut()
            && let Some(at) = next.iter().position(|it| *it == name)
            && can_move(value, next, language)
        {
            next.splice(at..=at, value.iter().copied());
        } else {
            done.push(statement.to_vec());
        }
    }
    done.into_iter().rev().flatten().collect()
}

fn can_move(value: &[&str], into: &[&str], language: Language) -> bool {
    let has = |tokens: &[&str], first: char| tokens.iter().any(|it| it.starts_with(first));
    match language {
        // No function has side effects. A sign would bind less tightly than what follows the name.
        Language::Wgsl => value[0] == "(" || value[0].starts_with(is_word),
        // Only a plain read, since an expression may owe its precision to its variable. A call overwrites the
        // variables that results are left in.
        Language::Glsl => {
            let is_read = value.iter().all(|it| *it == "." || it.starts_with(is_word));
            is_read && !(has(value, 'V') && has(into, 'F'))
        }
    }
}

/// Drops the brackets around a whole argument or a whole value. Those around a `<` stay, or WGSL might read a template.
fn unbracketed(mut tokens: Vec<&str>) -> Vec<&str> {
    let mut open: Vec<(usize, bool)> = Vec::new();
    for at in 0..tokens.len() {
        match tokens[at] {
            "(" => {
                let is_start = matches!(
                    tokens[..at],
                    [.., "("] | [.., "," | "return", " "] | [.., " ", "=", " "]
                );
                open.push((at, is_start));
            }
            "<" => open.last_mut().into_iter().for_each(|it| it.1 = false),
            ")" => {
                if let (Some((start, true)), Some(&(")" | "," | ";"))) =
                    (open.pop(), tokens.get(at + 1))
                {
                    (tokens[start], tokens[at]) = ("", "");
                }
            }
            _ => {}
        }
    }
    tokens.retain(|it| !it.is_empty());
    tokens
}

/// Writes a new variable as `$`, and a later use as `$` and its place among those last mentioned: like code
/// then looks alike. It also drops the needless spaces.
fn written(tokens: &[&str]) -> String {
    let (mut text, mut recent) = (String::new(), Vec::new());
    for (at, &token) in tokens.iter().enumerate() {
        if is_variable(token) {
            text.push('$');
            if let Some(place) = recent.iter().rposition(|it| *it == token) {
                text += &(recent.len() - place).to_string();
                recent.remove(place);
            }
            recent.push(token);
        } else if token != " " || needs_space(tokens[at - 1], tokens.get(at + 1).unwrap_or(&"")) {
            text += token;
        }
    }
    text
}

/// Whether two tokens would read as one without a space.
fn needs_space(before: &str, after: &str) -> bool {
    let both = |test: fn(char) -> bool| before.starts_with(test) && after.starts_with(test);
    both(is_word) || both(|it| "+-".contains(it)) || (before, after) == (">", "=")
}
