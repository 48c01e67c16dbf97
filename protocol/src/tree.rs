//! Boxes within boxes, laid out so that a shader needs no stack to search them.
//!
//! A node is two rows: its lowest corner and how many rows it takes with all that is in it, then its highest
//! corner and its item. That is 0 for a node that holds others, which follow it.

use crate::Row;

/// So many are listed with no node around them.
const FEW: usize = 3;

/// An item and the box around it.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    /// The lowest corner.
    pub low: [i32; 3],
    /// The highest.
    pub high: [i32; 3],
    /// Not 0.
    pub item: i32,
}

impl Leaf {
    /// The box around some, with no item.
    pub fn around(leaves: impl IntoIterator<Item = Leaf>) -> Leaf {
        let none = Leaf { low: [i32::MAX; 3], high: [i32::MIN; 3], item: 0 };
        leaves.into_iter().fold(none, |all, it| Leaf {
            low: [0, 1, 2].map(|axis| all.low[axis].min(it.low[axis])),
            high: [0, 1, 2].map(|axis| all.high[axis].max(it.high[axis])),
            item: 0,
        })
    }

    /// Writes it as a node, with what `fill` writes inside.
    pub fn write(self, rows: &mut Vec<Row>, fill: impl FnOnce(&mut Vec<Row>)) {
        let (first, [x, y, z], [right, top, front]) = (rows.len(), self.low, self.high);
        rows.extend([[x, y, z, 0], [right, top, front, self.item]]);
        fill(rows);
        rows[first][3] = (rows.len() - first) as i32;
    }

    /// Writes a tree of them. Their order must not matter to whoever searches it, or must be the same each time.
    pub fn write_tree(leaves: &mut [Leaf], rows: &mut Vec<Row>) {
        if leaves.len() <= FEW {
            return leaves.iter().for_each(|leaf| leaf.write(rows, |_| {}));
        }
        let middle = |it: &Leaf| [0, 1, 2].map(|axis| it.low[axis].midpoint(it.high[axis]));
        let middles =
            Leaf::around(leaves.iter().map(middle).map(|it| Leaf { low: it, high: it, item: 0 }));
        let side = |it: &Leaf, axis: usize| it.high[axis].abs_diff(it.low[axis]);
        let axis = (0..3).max_by_key(|&axis| side(&middles, axis)).unwrap_or(0);
        // One that reaches across all the others would widen every node around it.
        let is_wide = |it: &Leaf| side(it, axis) > side(&middles, axis);
        leaves.sort_by_key(|it| (!is_wide(it), middle(it)[axis]));
        Leaf::around(leaves.iter().copied()).write(rows, |rows| {
            let (wide, rest) = leaves.split_at_mut(leaves.partition_point(is_wide));
            wide.iter().for_each(|leaf| leaf.write(rows, |_| {}));
            let (first, second) = rest.split_at_mut(rest.len() / 2);
            [first, second].into_iter().for_each(|half| Leaf::write_tree(half, rows));
        });
    }
}
