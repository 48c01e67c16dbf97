//! Writes `kinds.wgsl` from the table of kinds, and refuses a kind that has no twin in `src/sim`.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::{env, fs};

use heck::ToShoutySnakeCase;
use sparkcast_kinds::{InitKind, Kind, UpdateKind};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/sim");
    let files = fs::read_dir("src/sim")?.map(|file| fs::read_to_string(file?.path()));
    let twins = files.collect::<Result<String, _>>()?;
    let words = BTreeSet::from_iter(twins.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let require = |name: &str| match words.contains(name) {
        true => Ok(()),
        false => Err(format!("nothing in src/sim asks for the kind {name}")),
    };

    let mut text = String::new();
    for kind in InitKind::ALL {
        let name = format!("INIT_{}", kind.name().to_uppercase());
        require(&name)?;
        writeln!(text, "const {name} = {}u;\noverride HAS_{name} = false;", kind.number())?;
    }

    // An update kind is its bit in this shader, or 0 if the shader has none of that kind.
    let (name, mut bits) = (|kind: &UpdateKind| kind.name().to_uppercase(), String::new());
    let flag = |name: &str| format!("override HAS_{name}: bool = {name} != 0u;");
    for kind in UpdateKind::ALL {
        let (name, number) = (name(kind), kind.number());
        require(&name)?;
        writeln!(text, "override {name} = 0u;\n{}", flag(&name))?;
        writeln!(bits, "if HAS_{name} {{ bit = select(bit, {name}, number == {number}u); }}")?;
    }
    writeln!(text, "fn update_bit(number: u32) -> u32 {{\nvar bit = 0u;\n{bits}return bit;\n}}")?;

    // A trait is the bits of the kinds that have it.
    for shared in BTreeSet::from_iter(UpdateKind::ALL.iter().flat_map(|it| it.facts().traits)) {
        let kinds = Vec::from_iter(UpdateKind::ALL.iter().filter(|it| it.is(*shared)).map(name));
        let name = format!("{shared:?}").to_shouty_snake_case();
        writeln!(text, "override {name}: u32 = {};\n{}", kinds.join(" | "), flag(&name))?;
    }
    Ok(fs::write(format!("{}/kinds.wgsl", env::var("OUT_DIR")?), text)?)
}
