//! Joins a module and all that it imports into one. They then share one scope, so they keep the
//! conventions in README.md, and breaking one is an error.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::roles::bound_at;
use super::shorten::shorten;
use super::tokens::{self, Fault, Token, is_word};

/// Files by their paths.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The exports of `entry` are the result's. An error names the file and the line.
pub fn join(files: &Files, entry: &str) -> Result<String, String> {
    let mut joiner =
        Joiner { files, modules: Vec::new(), exports: HashMap::new(), owners: HashMap::new() };
    joiner.add(entry, true)?;
    let exported = joiner.exports.remove(entry).flatten().unwrap_or_default();
    let top_level = joiner.owners.into_keys().map(|name| (name, exported.contains(name)));
    let texts = shorten(&joiner.modules.concat(), &top_level.collect());
    let (mut texts, mut joined) = (texts.iter(), String::new());
    for module in &joiner.modules {
        let renamed = module.iter().zip(&mut texts).map(|(token, text)| Token { text, ..*token });
        tokens::write(&renamed.collect::<Vec<_>>(), &mut joined);
    }
    Ok(joined)
}

struct Joiner<'a> {
    files: &'a Files,
    /// In the order in which a browser would run them.
    modules: Vec<Vec<Token<'a>>>,
    /// What each module exports, or nothing while it is being read.
    exports: HashMap<String, Option<HashSet<&'a str>>>,
    /// The file that declares each top-level name.
    owners: HashMap<&'a str, String>,
}

impl<'a> Joiner<'a> {
    fn add(&mut self, path: &str, is_entry: bool) -> Result<(), String> {
        let place = |(line, what): Fault| format!("{path}:{line}: {what}");
        let source = self.files.get(path).and_then(|bytes| str::from_utf8(bytes).ok());
        let all = tokens::read(source.ok_or(format!("{path} is missing"))?).map_err(place)?;
        self.exports.insert(path.to_owned(), None);
        let (mut kept, mut exports, mut at) = (Vec::<Token>::new(), HashSet::new(), 0);
        while let Some(&token) = all.get(at) {
            let (rest, before) = (&all[at + 1..], at.checked_sub(1).map_or(";", |at| all[at].text));
            let fault = |what: &str| place((token.line, what.to_owned()));
            let is_key = before == "." || rest.first().is_some_and(|next| next.text == ":");
            at += 1;
            match token.text {
                _ if is_key => {}
                "import" => {
                    at += self.import(path, rest, &fault)?;
                    continue;
                }
                "export" if token.depth == 0 => {
                    let names = declared(rest);
                    if names.is_empty() {
                        return Err(fault("`export` must stand before a named declaration"));
                    }
                    exports.extend(names);
                    if !is_entry {
                        continue;
                    }
                }
                _ if token.depth == 0 && before != "async" => {
                    for name in declared(&all[at - 1..]) {
                        if let Some(other) = self.owners.insert(name, path.to_owned()) {
                            return Err(fault(&format!("`{name}` is also declared in {other}")));
                        }
                    }
                }
                _ => {}
            }
            kept.push(token);
        }
        self.exports.insert(path.to_owned(), Some(exports));
        self.modules.push(kept);
        Ok(())
    }

    /// Adds the module that the tokens after an `import` name, and gives their number.
    fn import(
        &mut self,
        importer: &str,
        rest: &[Token],
        fault: &dyn Fn(&str) -> String,
    ) -> Result<usize, String> {
        let texts: Vec<_> = rest.iter().map(|it| it.text).take_while(|it| *it != ";").collect();
        let ["{", names @ .., "}", "from", quoted] = &texts[..] else {
            return Err(fault(r#"expected `import { a, b } from "./file.js";`"#));
        };
        let path = resolve(importer, quoted.trim_matches(['"', '\'']))
            .filter(|path| self.files.contains_key(path))
            .ok_or_else(|| fault(&format!("{quoted} is not the relative path of a module")))?;
        if !self.exports.contains_key(&path) {
            self.add(&path, false)?;
        }
        let exports = self.exports[&path].as_ref();
        let exports = exports.ok_or_else(|| fault(&format!("importing {path} makes a cycle")))?;
        match names.iter().find(|name| **name != "," && !exports.contains(**name)) {
            Some(&"as") => Err(fault("an import cannot be renamed")),
            Some(name) => Err(fault(&format!("{path} does not export `{name}`"))),
            None => Ok(texts.len() + 1),
        }
    }
}

/// The names of the top-level declaration that the tokens start with, if they do.
fn declared<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let texts = |from: usize| tokens.iter().skip(from).map(|it| it.text);
    match texts(0).next() {
        Some("async") => declared(&tokens[1..]),
        Some("class" | "function") => {
            let name = texts(1).find(|it| *it != "*");
            name.filter(|it| is_word(it) && *it != "extends").into_iter().collect()
        }
        Some("const" | "let" | "var") => bound_at(tokens, 0),
        _ => Vec::new(),
    }
}

fn resolve(importer: &str, relative: &str) -> Option<String> {
    let mut parts: Vec<_> = importer.split('/').collect();
    parts.pop().filter(|_| relative.starts_with('.'))?;
    for part in relative.split('/') {
        match part {
            "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(entry: &str, other: &str) -> Result<String, String> {
        let files = [("src/a.js", entry), ("lib/b.js", other)];
        join(&files.map(|(path, text)| (path.to_owned(), text.into())).into(), "src/a.js")
    }

    #[test]
    fn imports_come_first_and_only_the_entry_exports() {
        let entry = "// Why.\nimport { two } from '../lib/b.js';\nexport const four = two * 2;";
        let other = "/** Two. */\nexport const [two] = [\n  2,\n];";
        assert_eq!(joined(entry, other).unwrap(), "const[A]=[2];\nexport const four=A*2;\n");
    }

    #[test]
    fn literals_and_the_spaces_and_breaks_that_matter_survive() {
        for (source, expected) in [
            (r#"f("a // b", '/* \' */')"#, r#"f("a // b",'/* \' */')"#),
            (r"f(/[/'] \/ /g, a / b / c)", r"f(/[/'] \/ /g,a/b/c)"),
            (
                "f(`a  ${ { b: `c ${ this.#long }` }.b } // d`)",
                "f(`a  ${{b:`c ${this.#a}`}.b} // d`)",
            ),
            ("a - -b + +c; d++ + e", "a- -b+ +c;d++ +e"),
            ("a = b\n  c = [d, ,]", "a=b\nc=[d,,]"),
        ] {
            assert_eq!(joined(source, "").unwrap().trim_end(), expected);
        }
    }

    #[test]
    fn variables_are_shortened_and_properties_and_globals_are_not() {
        for (source, expected) in [
            ("let one, A; f(...one, x.one, { one, A: A });", "let B,C;f(...B,x.one,{one:B,A:C});"),
            (
                "class Big { size = size; get(size, { a: low = top }) { if (far) { size(low); } } }",
                "class A{size=size;get(b,{a:c=top}){if(far){b(c);}}}",
            ),
            (
                "f((key, it) => { switch (it) { case 1: { it = it ? { key } : { it() {} }; } } });",
                "f((key,a)=>{switch(a){case 1:{a=a?{key}:{it(){}};}}});",
            ),
        ] {
            assert_eq!(joined(source, "").unwrap().trim_end(), expected);
        }
    }

    #[test]
    fn a_broken_convention_is_named_with_its_place() {
        let uses = "import { b } from '../lib/b.js';\n";
        let clash = format!("{uses}const a = 1, {{ x: c }} = b;");
        for (entry, other, expected) in [
            (&*clash, "export let b; async function c() {}", "src/a.js:2: `c` is also declared"),
            (uses, "const b = 1;", "src/a.js:1: lib/b.js does not export `b`"),
            (uses, "import { a } from '../src/a.js';", "lib/b.js:1: importing src/a.js makes a"),
            (uses, "export default 1;", "lib/b.js:1: `export` must stand before"),
            ("import { b as c } from '../lib/b.js';", "export let b;", "src/a.js:1: an import can"),
            ("import { b } from 'three';", "", "src/a.js:1: 'three' is not the relative path"),
            ("f(import('./b.js'));", "", "src/a.js:1: expected `import {"),
            ("\nf(`a\nb`);", "", "src/a.js:2: a literal must end on its own line"),
        ] {
            let error = joined(entry, other).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
