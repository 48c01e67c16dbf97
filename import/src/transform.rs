//! Mirrors or scales a definition that a reader here has written.

use serde_json::Value;

/// Turns y over in the motion. Sprites stay as they are, except for their angle to it.
pub(crate) fn flip(definition: &mut Value) {
    for look in looks(definition).filter(|look| look["facing"] == "velocity") {
        multiply(&mut look["rotation"], -1.0);
    }
    for module in modules(definition) {
        let turning = match module["type"].as_str() {
            Some("tangential") => &["acceleration"][..],
            Some("orbit") => &["speed"],
            _ => &["angle", "arc", "turn", "y"],
        };
        turning.iter().for_each(|key| _ = module.get_mut(key).map(|it| multiply(it, -1.0)));
        for entry in ["/matrix/0/1", "/matrix/1/0"] {
            _ = module.pointer_mut(entry).map(|it| multiply(it, -1.0));
        }
        each_vector(module, |vector| _ = vector.get_mut(1).map(|y| multiply(y, -1.0)));
    }
}

pub(crate) fn scale(definition: &mut Value, factor: f64) {
    for module in modules(definition) {
        let lengths = match module["type"].as_str() {
            Some("orbit" | "gravity" | "line") => &[][..],
            _ => &["radius", "speed", "acceleration", "to", "x", "y"],
        };
        lengths.iter().for_each(|key| _ = module.get_mut(key).map(|it| multiply(it, factor)));
        let each_axis = |vector: &mut Value| items(vector).for_each(|axis| multiply(axis, factor));
        each_vector(module, each_axis);
        module.get_mut("size").map(each_axis);
    }
    for look in looks(definition) {
        ["size", "height"]
            .iter()
            .for_each(|key| _ = look.get_mut(key).map(|it| multiply(it, factor)));
    }
}

/// Multiplies a number, a range or a curve of them.
pub(crate) fn multiply(value: &mut Value, factor: f64) {
    match value {
        Value::Number(number) => *value = (number.as_f64().unwrap_or_default() * factor).into(),
        Value::Array(ends) => {
            ends.iter_mut().for_each(|end| multiply(end, factor));
            if factor < 0.0 {
                ends.reverse();
            }
        }
        Value::Object(curve) => {
            ["from", "to", "by"]
                .iter()
                .for_each(|key| _ = curve.get_mut(*key).map(|end| multiply(end, factor)));
            curve
                .get_mut("keys")
                .into_iter()
                .flat_map(items)
                .for_each(|key| multiply(&mut key[1], factor));
        }
        _ => {}
    }
}

fn items(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}

fn looks(definition: &mut Value) -> impl Iterator<Item = &mut Value> {
    items(&mut definition["layers"]).filter_map(|layer| layer.get_mut("look"))
}

fn modules(definition: &mut Value) -> impl Iterator<Item = &mut Value> {
    let fields = items(&mut definition["layers"]).filter_map(Value::as_object_mut).flatten();
    fields
        .filter(|(key, _)| ["init", "update"].contains(&key.as_str()))
        .flat_map(|(_, list)| items(list))
}

fn each_vector(module: &mut Value, change: impl Fn(&mut Value)) {
    match module["type"].as_str() {
        Some("point") => change(&mut module["position"]),
        Some("gravity") => change(&mut module["acceleration"]),
        Some("line") => ["from", "to"].iter().for_each(|end| change(&mut module[end])),
        Some("polyline") => items(&mut module["points"]).for_each(change),
        _ => {}
    }
}
