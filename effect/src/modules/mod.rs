//! Modules as authors write them. Each has one function that reads its keys, widens the layer's
//! [`Bounds`], and returns how to encode it once the scales are known.

pub(crate) mod init;
mod shapes;
pub(crate) mod update;

use sparkcast_protocol::{Module, Row};

use crate::json::{Node, Object, Result};
use crate::numbers::Range;
use crate::scales::{Bounds, Scales};

/// The vector of a module that has none.
const NO_VECTOR: [Range; 3] = [Range::exactly(0.0); 3];
/// The amount of a module that has none.
const NO_AMOUNT: Range = Range::exactly(0.0);

/// A module that has been read and waits for its layer's scales.
pub(crate) struct Draft<Kind> {
    kind: Kind,
    rows: Box<dyn Fn(Scales) -> Vec<Row>>,
}

impl<Kind: Copy> Draft<Kind> {
    fn new(kind: Kind, rows: impl Fn(Scales) -> Vec<Row> + 'static) -> Draft<Kind> {
        Draft { kind, rows: Box::new(rows) }
    }

    pub fn encode(&self, scales: Scales) -> Module<Kind> {
        Module { kind: self.kind, rows: (self.rows)(scales) }
    }
}

/// A module's `type`, its other keys, and its reader.
pub(crate) type Entry<Kind> =
    (&'static str, (&'static [&'static str], fn(&Object, &mut Bounds) -> Result<Draft<Kind>>));

/// Reads one of the modules in `catalogue`.
pub(crate) fn read<Kind>(
    node: &Node,
    catalogue: &[Entry<Kind>],
    bounds: &mut Bounds,
) -> Result<Draft<Kind>> {
    let (keys, reader) = node.any_object()?.required("type")?.choice("module", catalogue)?;
    let draft = reader(&node.object(&[keys, &["type"]].concat())?, bounds)?;
    bounds.mark();
    Ok(draft)
}
