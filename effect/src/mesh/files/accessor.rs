//! Reads the elements of a glTF accessor one at a time, so that no count in a file decides how much is
//! allocated. The readers of the `gltf` crate trust those counts.

use std::borrow::Cow;

use gltf::json::accessor::ComponentType;
use gltf::json::buffer::View;
use gltf::json::validation::{Checked, USize64};
use gltf::json::{self, Index, Root};

/// A file's description, and its buffers.
pub(super) struct Data<'a> {
    pub root: Root,
    pub buffers: Vec<Cow<'a, [u8]>>,
}

pub(super) struct Accessor<'a> {
    pub count: usize,
    /// If there are none, every element is zero.
    elements: Option<Elements<'a>>,
    /// The rising numbers of those that are replaced, and what they become.
    sparse: Option<[Elements<'a>; 2]>,
    /// What stands for 1.
    unit: f64,
}

/// All of them lie within `bytes`.
struct Elements<'a> {
    bytes: &'a [u8],
    count: usize,
    stride: usize,
    component: ComponentType,
    components: usize,
}

pub(super) fn valid<T: Copy>(checked: &Checked<T>) -> Option<T> {
    if let Checked::Valid(it) = checked { Some(*it) } else { None }
}

fn size(number: impl Into<Option<USize64>>) -> Option<usize> {
    number.into().map_or(0, |it| it.0).try_into().ok()
}

impl Data<'_> {
    pub fn view(&self, index: Index<View>) -> Option<&[u8]> {
        let view = self.root.get(index)?;
        self.buffers
            .get(view.buffer.value())?
            .get(size(view.byte_offset)?..)?
            .get(..size(view.byte_length)?)
    }

    /// There is none if it is damaged.
    pub fn accessor(&self, index: Index<json::Accessor>) -> Option<Accessor<'_>> {
        let accessor = self.root.get(index)?;
        let (component, count) = (valid(&accessor.component_type)?.0, size(accessor.count)?);
        let form = (component, valid(&accessor.type_)?.multiplicity());
        let elements = match accessor.buffer_view {
            Some(view) => Some(self.elements(view, size(accessor.byte_offset)?, count, form)?),
            None => None,
        };
        let sparse = match &accessor.sparse {
            Some(json::accessor::sparse::Sparse { count, indices, values, .. }) => {
                let (count, number) = (size(*count)?, (valid(&indices.component_type)?.0, 1));
                Some([
                    self.elements(indices.buffer_view, size(indices.byte_offset)?, count, number)?,
                    self.elements(values.buffer_view, size(values.byte_offset)?, count, form)?,
                ])
            }
            None => None,
        };
        let unit = match component {
            ComponentType::I8 if accessor.normalized => 127.0,
            ComponentType::U8 if accessor.normalized => 255.0,
            ComponentType::I16 if accessor.normalized => 32_767.0,
            ComponentType::U16 if accessor.normalized => 65_535.0,
            _ => 1.0,
        };
        Some(Accessor { count, elements, sparse, unit })
    }

    fn elements(
        &self,
        view: Index<View>,
        offset: usize,
        count: usize,
        (component, components): (ComponentType, usize),
    ) -> Option<Elements<'_>> {
        let (bytes, each) = (self.view(view)?.get(offset..)?, component.size() * components);
        let stride = self.root.get(view)?.byte_stride.map_or(each, |it| it.0.max(each));
        let end = count.checked_sub(1)?.checked_mul(stride)?.checked_add(each)?;
        (end <= bytes.len()).then_some(Elements { bytes, count, stride, component, components })
    }
}

impl Accessor<'_> {
    /// An element's first four numbers, with 1 for those that it lacks.
    pub fn get(&self, index: usize) -> Option<[f64; 4]> {
        let replaced =
            self.sparse.as_ref().and_then(|[numbers, values]| Some((values, numbers.find(index)?)));
        let found = replaced.or(self.elements.as_ref().map(|it| (it, index)));
        (index < self.count)
            .then(|| found.map_or([0.0; 4], |(elements, at)| elements.get(at, self.unit)))
    }
}

impl Elements<'_> {
    fn get(&self, index: usize, unit: f64) -> [f64; 4] {
        let (mut numbers, element) = ([1.0; 4], &self.bytes[index * self.stride..]);
        let parts = element.chunks_exact(self.component.size()).take(self.components);
        for (number, bytes) in numbers.iter_mut().zip(parts) {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            *number = match self.component {
                ComponentType::I8 => f64::from(bits as i8),
                ComponentType::I16 => f64::from(bits as i16),
                ComponentType::F32 => f64::from(f32::from_bits(bits)),
                _ => f64::from(bits),
            } / unit;
        }
        numbers
    }

    /// Where a number is among rising ones.
    fn find(&self, wanted: usize) -> Option<usize> {
        let (mut low, mut high, number) = (0, self.count, |at| self.get(at, 1.0)[0] as usize);
        while high - low > 1 {
            let middle = low.midpoint(high);
            if number(middle) <= wanted { low = middle } else { high = middle }
        }
        (number(low) == wanted).then_some(low)
    }
}
