//! The format's JSON Schema.

/// The format's JSON Schema, for editors.
pub const SCHEMA: &str = include_str!("../schema.json");

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use crate::{emit, layer, look, timed_2d};

    fn definition(name: &str) -> Value {
        serde_json::from_str::<Value>(super::SCHEMA).unwrap()["$defs"][name].take()
    }

    #[track_caller]
    fn assert_keys(name: &str, keys: &[&str]) {
        let definition = definition(name);
        let listed: BTreeSet<_> =
            definition["properties"].as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(listed, keys.iter().copied().collect(), "{name}");
    }

    #[test]
    fn it_has_the_keys_that_the_compiler_reads() {
        for (name, keys) in [
            ("layer", layer::KEYS),
            ("emit", emit::KEYS),
            ("look", look::KEYS),
            ("dissolve", crate::surface::DISSOLVE_KEYS),
            ("timed_2d", timed_2d::KEYS),
        ] {
            assert_keys(name, keys);
        }
    }
}
