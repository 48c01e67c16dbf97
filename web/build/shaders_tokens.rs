//! WGSL and GLSL as lists of words and signs.

pub type Tokens = Vec<String>;

const LONG_SIGNS: [&str; 19] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=",
    "/=", "|=", "&=", "->",
];

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(is_in_word)
}

/// Leaves out comments and a preprocessor's lines.
pub fn tokenize(text: &str) -> Tokens {
    let mut tokens = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let mut rest = line.split("//").next().unwrap_or_default().trim();
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest));
            tokens.push(token.to_owned());
            rest = after.trim_start();
        }
    }
    tokens
}

fn token_length(text: &str) -> usize {
    if !is_word(text) {
        return LONG_SIGNS
            .iter()
            .find(|sign| text.starts_with(**sign))
            .map_or(1, |sign| sign.len());
    }
    let is_decimal = text.starts_with(|it: char| it.is_ascii_digit()) && !text.starts_with("0x");
    let goes_on = |&(at, character): &(usize, char)| {
        is_in_word(character)
            || is_decimal && (character == '.' || character == '-' && text[..at].ends_with('e'))
    };
    text.char_indices().take_while(goes_on).count()
}

/// With only the spaces that keep tokens apart.
pub fn join(tokens: &[String]) -> String {
    let mut text = String::new();
    for token in tokens {
        let would_merge = text.ends_with(is_in_word) && is_word(token)
            || ["-", "+"].iter().any(|sign| text.ends_with(sign) && token.starts_with(sign));
        text.extend(would_merge.then_some(' '));
        text.push_str(token);
    }
    text
}

/// How a token changes the depth of brackets.
pub fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

/// The first place from `start` on where one of `wanted` stands outside all brackets, or where the bracket
/// around `start` closes.
pub fn find_level(tokens: &[String], start: usize, wanted: &[&str]) -> usize {
    let mut depth = 0;
    let is_found = |token: &String| {
        let is_wanted = depth == 0 && wanted.contains(&token.as_str());
        depth += nesting(token);
        is_wanted || depth < 0
    };
    tokens[start..].iter().position(is_found).map_or(tokens.len(), |offset| start + offset)
}

pub fn closing(tokens: &[String], opening: usize) -> usize {
    find_level(tokens, opening + 1, &[])
}

/// Cuts a file at the ends of its declarations.
pub fn declarations(mut tokens: Tokens) -> Vec<Tokens> {
    let mut found = Vec::new();
    while !tokens.is_empty() {
        let mut end = find_level(&tokens, 0, &[";", "{"]);
        if tokens[end] == "{" {
            end = closing(&tokens, end);
            end += usize::from(tokens.get(end + 1).is_some_and(|it| it == ";"));
        }
        found.push(tokens.drain(..=end).collect());
    }
    found
}

/// What a WGSL declaration declares.
pub fn declared_name(declaration: &[String]) -> &str {
    let keywords = ["fn", "struct", "const", "override", "alias", "var"];
    let at = find_level(declaration, 0, &keywords) + 1;
    &declaration[if declaration[at] == "<" { at + 3 } else { at }]
}
