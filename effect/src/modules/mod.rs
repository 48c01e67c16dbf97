//! Modules as authors write them. Each has a description, and a function that reads its keys, widens
//! the layer's [`Bounds`], and returns how to encode it once the scales are known.

mod course;
#[cfg(test)]
mod derived;
mod description;
mod even;
pub(crate) mod init;
mod level;
mod paths;
mod shapes;
mod solids;
mod turbulence;
pub(crate) mod update;

use sparkcast_protocol::{InitKind, Layer, Module, Row};

use self::description::{Description, Fields};
use crate::Assets;
use crate::json::{Node, Result};
use crate::numbers::Range;
use crate::scales::{Bounds, Scales};

/// The vector of a module that has none.
const NO_VECTOR: [Range; 3] = [Range::exactly(0.0); 3];
/// The amount of a module that has none.
const NO_AMOUNT: Range = Range::exactly(0.0);

/// What a layer's modules are read with, and what they find out about it.
pub(crate) struct Context<'a> {
    assets: &'a Assets,
    /// How many particles come at once, if they do.
    batch: Option<u32>,
    is_ribbon: bool,
    pub bounds: Bounds,
    /// See [`Layer::places`].
    pub places: u32,
    pub collides: bool,
    /// Whether its shape is a text with nothing to show.
    pub is_blank: bool,
    /// The pointers of what has no meaning in a local layer.
    pub needs_world: Vec<String>,
    pub level: Option<level::LevelUse>,
    /// The pointer of its line to the target, and about where that starts.
    pub tether: Option<(String, [f64; 3])>,
    /// What `assemble` needs at the end of `init`.
    pub scatter: Option<Draft<InitKind>>,
}

impl<'a> Context<'a> {
    pub fn new(assets: &'a Assets, batch: Option<u32>, is_ribbon: bool) -> Context<'a> {
        let (bounds, needs_world, tether, scatter) = Default::default();
        Context {
            assets,
            batch,
            is_ribbon,
            bounds,
            places: 0,
            collides: false,
            is_blank: false,
            needs_world,
            level: None,
            tether,
            scatter,
        }
    }

    /// How many places a module has, if it is evenly spaced.
    fn places(&mut self, fields: &Fields) -> Result<Option<u32>> {
        fields.given.get("evenly")?.map_or(Ok(None), |evenly| self.places_of(&evenly))
    }

    fn places_of(&mut self, evenly: &Node) -> Result<Option<u32>> {
        let places = match (evenly.value().as_bool(), self.batch) {
            (Some(false), _) => return Ok(None),
            (None, _) => evenly.whole(1..=Layer::MAX_PLACES)?,
            (Some(true), _) if self.places > 0 => self.places,
            (Some(true), Some(batch @ ..=Layer::MAX_PLACES)) => batch.max(1),
            (Some(true), _) => {
                return Err(evenly.error(format!(
                    "give a number of places, from 1 to {}: the layer has no burst, population \
                     or parent's count in that range to take it from",
                    Layer::MAX_PLACES
                )));
            }
        };
        match std::mem::replace(&mut self.places, places) {
            earlier if earlier == 0 || earlier == places => Ok(Some(places)),
            earlier => Err(evenly.expected(&format!("{earlier}, as in the layer's other modules"))),
        }
    }
}

type Rows = Box<dyn Fn(Scales) -> Vec<Row>>;

/// A module that has been read and waits for its layer's scales.
pub(crate) struct Draft<Kind> {
    kind: Kind,
    rows: Rows,
    table: Rows,
}

impl<Kind: Copy> Draft<Kind> {
    fn new(kind: Kind, rows: impl Fn(Scales) -> Vec<Row> + 'static) -> Draft<Kind> {
        Draft { kind, rows: Box::new(rows), table: Box::new(|_| Vec::new()) }
    }

    fn with_table(self, table: impl Fn(Scales) -> Vec<Row> + 'static) -> Draft<Kind> {
        Draft { table: Box::new(table), ..self }
    }

    pub fn encode(&self, scales: Scales) -> Module<Kind> {
        Module::new(self.kind, (self.rows)(scales), (self.table)(scales))
    }
}

/// Reads one of the modules in `catalogue`.
pub(crate) fn read<Kind>(
    node: &Node,
    catalogue: &[Description<Kind>],
    layer: &mut Context,
) -> Result<Draft<Kind>> {
    let names = Vec::from_iter(catalogue.iter().map(|it| (it.0, it)));
    let &Description(_, read, _, keys) =
        node.any_object()?.required("type")?.choice("module", &names)?;
    let given = node.object(&Vec::from_iter(keys.iter().map(|key| key.name).chain(["type"])))?;
    let draft = read(&Fields { given, keys }, layer)?;
    layer.bounds.mark();
    Ok(draft)
}
