//! Puts a layer's update modules in the order in which they act.

use crate::{Module, UpdateKind};

const ONE: f64 = (1 << 30) as f64;

impl Module<UpdateKind> {
    /// A drag under which speed falls as e^(-rate × ticks), for a range of rates.
    ///
    /// Its amount is the share of the velocity that a tick takes. In place of x stands the share
    /// that it takes of what forces add in that tick, which makes the terminal speed exact.
    pub fn drag(rates: [f64; 2]) -> Module<UpdateKind> {
        let row = |rate: f64| {
            let loss = -libm::expm1(-rate);
            let damping = if rate > 0.0 { 1.0 - loss / rate } else { 0.0 };
            [damping, 0.0, 0.0, loss].map(|share| (share * ONE).round() as i32)
        };
        Module::new(UpdateKind::Drag, rates.map(row).into(), Vec::new())
    }

    /// A list as a layer runs it: in stages, and with its drags added up to one.
    pub fn arranged(modules: Vec<Module<UpdateKind>>) -> Vec<Module<UpdateKind>> {
        let (mut drags, mut all): (Vec<_>, Vec<_>) =
            modules.into_iter().partition(|module| module.kind == UpdateKind::Drag);
        if drags.len() > 1 {
            let rate = |[damping, .., loss]: [i32; 4]| f64::from(loss) / (ONE - f64::from(damping));
            let sums = [0, 1].map(|end| drags.iter().map(|drag| rate(drag.row(end))).sum());
            drags = vec![Module::drag(sums)];
        }
        all.append(&mut drags);
        all.sort_by_key(|module| module.kind.facts().stage);
        all
    }
}
