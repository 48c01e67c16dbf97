//! Joins a module and all that it imports into one, and has oxc minify that. They then share one scope,
//! so they keep the conventions in README.md.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::{ImportDeclarationSpecifier, Program, Statement};
use oxc::codegen::{Codegen, CodegenOptions};
use oxc::minifier::{CompressOptions, Minifier, MinifierOptions};
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::{GetSpan, SourceType};
use oxc_compat::EngineTargets;

use crate::Result;

/// Files by their paths.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The exports of `entry` are the result's.
pub fn bundle(files: &Files, entry: &str) -> Result<String> {
    let (allocator, joined) = (Allocator::new(), join(files, entry, &mut HashSet::new())?);
    let mut program = parse(&allocator, entry, &joined)?;
    // For the Chromium in OBS.
    let compress = CompressOptions {
        target: EngineTargets::from_target("es2022")?,
        ..CompressOptions::smallest()
    };
    let options = MinifierOptions { compress: Some(compress), ..MinifierOptions::default() };
    let minified = Minifier::new(options).minify(&allocator, &mut program);
    let codegen =
        Codegen::new().with_options(CodegenOptions::minify()).with_scoping(minified.scoping);
    Ok(codegen.with_private_member_mappings(minified.class_private_mappings).build(&program).code)
}

/// A module, after those of its imports that have not been `seen`.
fn join(files: &Files, path: &str, seen: &mut HashSet<String>) -> Result<String> {
    let (is_entry, allocator, mut joined) = (seen.is_empty(), Allocator::new(), String::new());
    if !seen.insert(path.to_owned()) {
        return Ok(joined);
    }
    let source = str::from_utf8(files.get(path).ok_or(format!("{path} is missing"))?)?;
    let is_plain = |it: &ImportDeclarationSpecifier| matches!(it, ImportDeclarationSpecifier::ImportSpecifier(it) if it.imported.name() == it.local.name);
    for statement in &parse(&allocator, path, source)?.body {
        let text = statement.span().source_text(source);
        joined += &match statement {
            Statement::ImportDeclaration(import)
                if import.specifiers.iter().flatten().all(is_plain) =>
            {
                join(files, &resolve(path, &import.source.value), seen)?
            }
            Statement::ImportDeclaration(_) => {
                Err(format!("{path}: `{text}` must import names as they are"))?
            }
            _ if is_entry => format!("{text}\n"),
            _ => format!("{}\n", text.strip_prefix("export ").unwrap_or(text)),
        };
    }
    Ok(joined)
}

/// It also finds a name that is declared twice.
fn parse<'a>(allocator: &'a Allocator, path: &str, source: &'a str) -> Result<Program<'a>> {
    let parsed = Parser::new(allocator, source, SourceType::mjs()).parse();
    let checked =
        SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program).diagnostics;
    match parsed.diagnostics.iter().chain(checked.iter()).next() {
        Some(error) => Err(format!("{path}: {error}"))?,
        None => Ok(parsed.program),
    }
}

fn resolve(importer: &str, relative: &str) -> String {
    let climbs = relative.matches("../").count();
    let folder =
        Path::new(importer).ancestors().nth(1 + climbs).and_then(Path::to_str).unwrap_or_default();
    format!("{folder}/{}", relative.trim_start_matches(['.', '/']))
        .trim_start_matches('/')
        .to_owned()
}
