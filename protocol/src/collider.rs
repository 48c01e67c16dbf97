//! A mesh or a heightmap, baked to integers for particles to meet.
//!
//! Its coordinates go from 0 to 2^30, and its rows name each other by how far they are from its first.
//!
//! | | The first row | Then |
//! |---|---|---|
//! | A heightmap | `[columns, lines, 0, 0]` | Its heights, of 16 bits each |
//! | A mesh | A grid's cells along each axis, and the bits of a cell's side | For each cell and one more, a word with the row at which its [nodes](crate::Leaf) begin. Then the triangles, each as three corners with its normal down the side. Then the nodes |

use std::sync::Arc;

use crate::{AssetHash, Row};

const SIGNATURE: &[u8] = b"SPCC";
/// The signature and the source's hash, padded with zeros. The rows follow, little-endian.
const HEADER_BYTES: usize = 80;
const PIECE_ROWS: usize = 512;

/// The baked shape of a solid that is made of a mesh or a picture.
#[derive(Clone, Debug)]
pub struct Collider {
    /// The name of the file that it was baked from.
    pub source: AssetHash,
    /// What the twins read.
    pub rows: Arc<[Row]>,
}

impl PartialEq for Collider {
    fn eq(&self, other: &Collider) -> bool {
        self.source == other.source
    }
}

impl Collider {
    /// The media type of its file.
    pub const MEDIA_TYPE: &str = "application/vnd.sparkcast.collider";

    /// What viewers are sent, a little at a time.
    pub fn file(self) -> impl Iterator<Item = Vec<u8>> {
        let (mut header, rows) = ([SIGNATURE, self.source.0.as_bytes()].concat(), self.rows);
        header.resize(HEADER_BYTES, 0);
        let starts = (0..rows.len()).step_by(PIECE_ROWS);
        [header].into_iter().chain(starts.map(move |start| {
            let piece = &rows[start..rows.len().min(start + PIECE_ROWS)];
            piece.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect()
        }))
    }

    /// Reads what [`file`](Self::file) wrote.
    pub fn read(file: &[u8]) -> Result<Collider, &'static str> {
        let read = || {
            let (header, rest) = file.split_at_checked(HEADER_BYTES)?;
            let source =
                str::from_utf8(header.strip_prefix(SIGNATURE)?).ok()?.trim_end_matches('\0');
            let words = Vec::from_iter(rest.as_chunks().0.iter().copied().map(i32::from_le_bytes));
            let rows: &[Row] = words.as_chunks().0;
            is_whole(rows)?
                .then(|| Collider { source: AssetHash(source.to_owned()), rows: rows.into() })
        };
        read().ok_or("not a whole collider")
    }
}

/// Whether the sizes in its first row agree with its length, so that no search runs past its end.
fn is_whole(rows: &[Row]) -> Option<bool> {
    let ([x, y, z, bits], rest) =
        (rows.first()?.map(|it| it as u32 as usize), rows[1..].as_flattened());
    if z == 0 {
        return Some(x.min(y) > 1 && x.checked_mul(y)?.div_ceil(8) == rows.len() - 1);
    }
    let starts = rest.get(..=x.checked_mul(y)?.checked_mul(z)?)?;
    let ends_last = *starts.last()? as usize == rows.len();
    Some(x.min(y) > 0 && bits <= 30 && starts[0] > 0 && starts.is_sorted() && ends_last)
}
