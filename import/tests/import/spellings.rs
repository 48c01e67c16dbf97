//! One file, as other editors and locales save it.

use crate::support::*;

const FILES: [&str; 7] = [
    "flame.plist",
    "whirl.pex",
    "sparks.json",
    "ring-of-eight.json",
    "torch.p",
    "puff.json",
    "emitters.xml",
];

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// With the points between digits as commas.
fn with_commas(text: &str) -> String {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    text.char_indices()
        .map(
            |(at, it)| {
                if it == '.' && is_digit(at + 1) && is_digit(at.wrapping_sub(1)) { ',' } else { it }
            },
        )
        .collect()
}

#[test]
fn marks_line_ends_and_utf_16_change_nothing() {
    for name in FILES {
        let text = fixture(name);
        let windows = text.replace('\n', "\r\n");
        let forms = [
            format!("\u{feff}{text}").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            utf16(&windows, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
            windows.into_bytes(),
        ];
        forms.iter().for_each(|form| {
            assert_eq!(read(form).effect.definition(), read(&text).effect.definition(), "{name}")
        });
    }
}

#[test]
fn keys_may_be_in_any_case() {
    for name in FILES {
        let text = fixture(name);
        // What is not a key: embedded pictures, and a formula.
        let shout = |line: &str| match line.split_once("sin(x") {
            _ if line.contains("H4sI") || line.starts_with("<?") => line.to_owned(),
            Some((before, after)) => {
                format!("{}sin(x{}", before.to_uppercase(), after.to_uppercase())
            }
            None => line.to_uppercase().replace("TRUE", "true"),
        };
        let loud = read(text.lines().map(shout).collect::<Vec<_>>().join("\n"));
        assert_eq!(
            (loud.effect.definition(), loud.warnings.len()),
            (read(&text).effect.definition(), read(&text).warnings.len()),
            "{name}"
        );
    }
}

#[test]
fn a_decimal_comma_is_read_except_in_json_where_it_is_not_json() {
    for name in FILES {
        let (text, changed) = (fixture(name), with_commas(&fixture(name)));
        match name.ends_with(".json") {
            true => {
                assert_refused(&changed, "not another tool's file");
                assert!(
                    sparkcast_effect::Effect::parse(changed.as_bytes())
                        .unwrap_err()
                        .to_string()
                        .contains("not valid JSON")
                );
            }
            false => assert_eq!(
                read(changed).effect.definition(),
                read(text).effect.definition(),
                "{name}"
            ),
        }
    }
}

#[test]
fn what_is_written_out_reads_back_as_the_same_effect() {
    for name in FILES {
        let imported = read(fixture(name));
        let text = sparkcast_import::to_text(imported.effect.definition());
        assert_eq!(
            &serde_json::from_str::<serde_json::Value>(&text).unwrap(),
            imported.effect.definition()
        );
        assert!(text.lines().all(|line| line.len() <= 101), "{text}");
    }
}
