//! A scene's `camera`, as the API writes it.

use serde_json::{Value, json};
use sparkcast_json::{Node, Result};
use sparkcast_protocol::{Fit, SceneCamera};
use sparkcast_scene::requests::schema::{keys, object};
use sparkcast_scene::requests::setup::{point, vector_schema};

const SIDES: std::ops::RangeInclusive<f64> = 1e-6..=1e9;
const FOVS: std::ops::RangeInclusive<f64> = 1.0..=170.0;
const DEFAULT_FOV: f64 = 50.0;

fn flat_schema() -> Value {
    let side = |description| json!({ "type": "number", "minimum": SIDES.start(), "maximum": SIDES.end(), "description": description });
    let fields = json!({
        "center": vector_schema("Default: the origin"),
        "height": side("The frame's, in world units"),
        "width": side("Default: 16 to 9"),
        "fit": { "type": "string", "enum": ["height", "width", "contain", "cover", null], "description": "How the frame meets a screen of another shape" },
    });
    object(fields, &[], json!({ "height": 10 }))
}

fn perspective_schema() -> Value {
    let fields = json!({
        "position": vector_schema("The eye"),
        "look_at": vector_schema("Default: the origin"),
        "fov": { "type": "number", "minimum": FOVS.start(), "maximum": FOVS.end(), "default": DEFAULT_FOV, "description": "Degrees from bottom to top" },
    });
    object(fields, &[], json!({ "position": [0, 2, 10] }))
}

pub(crate) fn schema() -> Value {
    json!({
        "type": ["object", "string"],
        "anyOf": [flat_schema(), perspective_schema(), { "enum": ["pixels", null] }],
        "description": "Where viewers look from: a 2D frame, a 3D eye, or `pixels`. Default: each frames what is there",
    })
}

pub(super) fn write(camera: SceneCamera) -> Value {
    match camera {
        SceneCamera::Flat { center, height, width, fit } => {
            json!({ "center": center, "height": height, "width": width, "fit": fit })
        }
        SceneCamera::Perspective { position, look_at, fov } => {
            json!({ "position": position, "look_at": look_at, "fov": fov })
        }
        SceneCamera::Pixels => json!("pixels"),
        SceneCamera::Unknown => Value::Null,
    }
}

/// The same view with y pointing the other way.
pub(super) fn flipped(mut camera: SceneCamera) -> SceneCamera {
    let points = match &mut camera {
        SceneCamera::Flat { center, .. } => vec![center],
        SceneCamera::Perspective { position, look_at, .. } => vec![position, look_at],
        SceneCamera::Pixels | SceneCamera::Unknown => Vec::new(),
    };
    points.into_iter().for_each(|[_, y, _]| *y = 0.0 - *y);
    camera
}

/// Its fields are merged into those of `old`, if that is of the same kind.
pub(super) fn read(node: &Node, old: Option<SceneCamera>) -> Result<SceneCamera> {
    let given = match node.value() {
        Value::Object(given) => given,
        Value::String(_) => return node.choice("camera", &[("pixels", SceneCamera::Pixels)]),
        _ => {
            return Err(
                node.expected("{center, height, fit}, {position, look_at, fov} or \"pixels\"")
            );
        }
    };
    let (flat, perspective) = (flat_schema(), perspective_schema());
    let mut merged = old.map(write).and_then(|it| it.as_object().cloned()).unwrap_or_default();
    if !given.keys().all(|key| merged.contains_key(key)) {
        merged.clear();
    }
    merged.extend(given.clone());
    let merged = Value::Object(merged);
    let node = Node::at(&merged, node.pointer());

    if keys(&perspective).iter().any(|key| !merged[key].is_null()) {
        let fields = node.object(&keys(&perspective))?;
        let position = point(&fields.required("position")?)?;
        let look_at = fields.optional("look_at", point)?.unwrap_or_default();
        if (0..3).all(|axis| (position[axis] - look_at[axis]).abs() < *SIDES.start()) {
            return Err(node.error("\"position\" and \"look_at\" are the same place"));
        }
        let fov = fields.optional("fov", |fov| fov.number(FOVS))?.unwrap_or(DEFAULT_FOV);
        return Ok(SceneCamera::Perspective { position, look_at, fov });
    }
    let fields = node.object(&[keys(&flat), keys(&perspective)].concat())?;
    Ok(SceneCamera::Flat {
        center: fields.optional("center", point)?.unwrap_or_default(),
        height: fields.required("height")?.number(SIDES)?,
        width: fields.optional("width", |width| width.number(SIDES))?,
        fit: fields.optional("fit", |fit| fit.choice("fit", &Fit::ALL))?.unwrap_or(Fit::Height),
    })
}
