//! Sets of kinds.

use std::iter::successors;
use std::marker::PhantomData;

use crate::Kind;

/// A bit for each kind's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KindSet<K>(u128, PhantomData<K>);

impl<K: Kind> KindSet<K> {
    /// The one with none.
    pub const EMPTY: Self = {
        assert!(K::ALL.len() < u128::BITS as usize);
        KindSet(0, PhantomData)
    };

    /// With one more, unless that is unknown.
    pub fn with(self, kind: K) -> Self {
        KindSet(self.0 | 1 << kind.number() & !1, PhantomData)
    }

    /// By number.
    pub fn iter(self) -> impl Iterator<Item = K> {
        let rests = successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rests.map_while(|bits| K::ALL.get(bits.trailing_zeros() as usize - 1).copied())
    }

    /// How many of them have a lower number than `kind`.
    pub fn rank(self, kind: K) -> u32 {
        (self.0 & ((1 << kind.number()) - 1)).count_ones()
    }
}

impl<K: Kind> FromIterator<K> for KindSet<K> {
    fn from_iter<I: IntoIterator<Item = K>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::EMPTY, Self::with)
    }
}
