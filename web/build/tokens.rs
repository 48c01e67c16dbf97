//! Cuts JavaScript into tokens, and writes them again without comments and spare white space.

/// A `/` after one of these starts a regular expression. Anywhere else it divides.
const BEFORE_REGEX: [&str; 14] =
    ["(", ",", "=", ":", "[", "!", "&", "|", "?", ";", "{", ">", "return", "typeof"];

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// A word, a literal, the text between a template's holes, or one sign.
    pub text: &'a str,
    pub line: usize,
    /// How many brackets and template holes it lies within.
    pub depth: usize,
    /// Whether white space or a comment came before it.
    pub is_spaced: bool,
}

/// A line, and what is wrong on it.
pub type Fault = (usize, String);

fn is_wordy(letter: char) -> bool {
    letter.is_alphanumeric() || "_$#".contains(letter)
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(is_wordy)
}

pub fn read(source: &str) -> Result<Vec<Token<'_>>, Fault> {
    let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::new());
    let (mut rest, mut line, mut is_spaced) = (source, 1, true);
    while let Some(first) = rest.chars().next() {
        let fault = |what: &str| (line, what.to_owned());
        let blank = match first {
            _ if first.is_whitespace() => first.len_utf8(),
            _ if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            _ if rest.starts_with("/*") => rest.find("*/").ok_or(fault("an open comment"))? + 2,
            _ => 0,
        };
        if blank > 0 {
            line += rest[..blank].matches('\n').count();
            (rest, is_spaced) = (&rest[blank..], true);
            continue;
        }
        let closed = ")]}".contains(first).then(|| open.pop().ok_or(fault("a stray bracket")));
        let is_template = first == '`' || closed.transpose()? == Some('`');
        let is_regex = || tokens.last().is_none_or(|it| BEFORE_REGEX.contains(&it.text));
        let length = match first {
            _ if is_template => literal(rest, &["`", "${"]),
            '"' | '\'' => literal(rest, &[&rest[..1]]),
            '/' if is_regex() => literal(rest, &["/"]),
            _ if is_wordy(first) => rest.find(|it| !is_wordy(it)).or(Some(rest.len())),
            _ => Some(first.len_utf8()),
        };
        let text;
        (text, rest) = rest.split_at(length.ok_or(fault("a literal must end on its own line"))?);
        tokens.push(Token { text, line, depth: open.len(), is_spaced });
        is_spaced = false;
        match first {
            _ if is_template && text.ends_with('{') => open.push('`'),
            '(' | '[' | '{' => open.push(first),
            _ => {}
        }
    }
    if open.is_empty() { Ok(tokens) } else { Err((line, "a bracket is not closed".to_owned())) }
}

/// The length of the literal that `text` starts with, if one of `ends` comes on its line.
fn literal(text: &str, ends: &[&str]) -> Option<usize> {
    let (is_regex, mut is_in_class) = (text.starts_with('/'), false);
    let mut letters = text.lines().next()?.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        match (letter, ends.iter().find(|end| text[at..].starts_with(**end))) {
            ('\\', _) => _ = letters.next(),
            ('[' | ']', _) if is_regex => is_in_class = letter == '[',
            (_, Some(end)) if !is_in_class => return Some(at + end.len()),
            _ => {}
        }
    }
    None
}

/// A line break stays wherever it could be standing in for a semicolon.
pub fn write(tokens: &[Token], out: &mut String) {
    for (index, token) in tokens.iter().enumerate() {
        if let Some(last) = index.checked_sub(1).map(|index| tokens[index]) {
            let goes_on = [";", ",", "{", "(", "[", "=", ":", "?", "&", "|"].contains(&last.text)
                || ["}", ")", "]", ".", "?", ":"].contains(&token.text);
            let was_regex = last.text.len() > 1 && last.text.ends_with('/');
            let would_fuse = is_word(token.text) && (is_word(last.text) || was_regex)
                || ["++", "--", "//", "<!"].iter().any(|pair| {
                    last.text.ends_with(&pair[..1]) && token.text.starts_with(&pair[1..])
                });
            if token.line > last.line && !goes_on {
                out.push('\n');
            } else if token.is_spaced && would_fuse {
                out.push(' ');
            }
        }
        // A list's trailing comma. After another comma it would be a hole.
        let is_spare = token.text == ","
            && tokens.get(index + 1).is_some_and(|next| ["}", ")", "]"].contains(&next.text))
            && !out.ends_with([',', '[']);
        if !is_spare {
            out.push_str(token.text);
        }
    }
    out.push('\n');
}
