//! The numbers of a glTF accessor, of any component type, dense or sparse.

use super::missing;
use crate::{MAX_TRIANGLES, MeshError};
use gltf::json::accessor::ComponentType;
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Root};
use std::borrow::Cow;

/// A document, with the bytes of each of its buffers.
pub(super) struct Buffers<'a> {
    pub(super) root: &'a Root,
    bytes: &'a [Cow<'a, [u8]>],
}

/// Where some items lie, and how their numbers are stored.
struct Layout {
    view: Index<View>,
    offset: u64,
    count: u64,
    component: ComponentType,
    is_normalised: bool,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(root: &'a Root, bytes: &'a [Cow<'a, [u8]>]) -> Self {
        Self { root, bytes }
    }

    /// The items of an accessor that must have `N` numbers in each.
    pub(super) fn read<const N: usize>(
        &self,
        index: Index<Accessor>,
    ) -> Result<Vec<[f64; N]>, MeshError> {
        let damaged = || MeshError::invalid(format!("accessor {index} is damaged or cut short"));
        let accessor = self
            .root
            .get(index)
            .ok_or_else(|| missing("accessor", index.value()))?;
        self.try_read(accessor).ok_or_else(damaged)
    }

    fn try_read<const N: usize>(&self, accessor: &Accessor) -> Option<Vec<[f64; N]>> {
        let (Valid(component), Valid(shape)) = (accessor.component_type, accessor.type_) else {
            return None;
        };
        if shape.multiplicity() != N || accessor.count.0 > 3 * MAX_TRIANGLES as u64 {
            return None;
        }
        let layout = |view, offset, count| Layout {
            view,
            offset,
            count,
            component: component.0,
            is_normalised: accessor.normalized,
        };
        let offset = accessor.byte_offset.unwrap_or_default().0;
        let mut items = match accessor.buffer_view {
            Some(view) => self.items(&layout(view, offset, accessor.count.0))?,
            None => vec![[0.0; N]; accessor.count.0 as usize],
        };

        if let Some(sparse) = &accessor.sparse {
            let Valid(index_type) = sparse.indices.component_type else {
                return None;
            };
            let positions = self.items::<1>(&Layout {
                component: index_type.0,
                is_normalised: false,
                ..layout(
                    sparse.indices.buffer_view,
                    sparse.indices.byte_offset.0,
                    sparse.count.0,
                )
            })?;
            let values = layout(
                sparse.values.buffer_view,
                sparse.values.byte_offset.0,
                sparse.count.0,
            );
            for ([position], value) in positions.into_iter().zip(self.items(&values)?) {
                *items.get_mut(position as usize)? = value;
            }
        }
        Some(items)
    }

    fn items<const N: usize>(&self, layout: &Layout) -> Option<Vec<[f64; N]>> {
        let view = self.root.get(layout.view)?;
        let buffer = self.bytes.get(view.buffer.value())?;
        let from = |bytes: &'a [u8], offset: u64| bytes.get(usize::try_from(offset).ok()?..);
        let in_view = from(buffer, view.byte_offset.unwrap_or_default().0)?;
        let bytes = from(
            in_view.get(..usize::try_from(view.byte_length.0).ok()?)?,
            layout.offset,
        )?;

        let size = layout.component.size();
        let stride = view.byte_stride.map_or(0, |stride| stride.0).max(N * size);
        let mut starts = bytes.chunks(stride);
        let mut items = Vec::new();
        for _ in 0..layout.count {
            let item = starts.next()?.get(..N * size)?;
            items.push(std::array::from_fn(|lane| {
                layout.number(&item[lane * size..][..size])
            }));
        }
        Some(items)
    }
}

impl Layout {
    fn number(&self, bytes: &[u8]) -> f64 {
        let mut word = [0; 4];
        word[..bytes.len()].copy_from_slice(bytes);
        let word = u32::from_le_bytes(word);
        let (number, greatest): (f64, f64) = match self.component {
            ComponentType::F32 => return f32::from_bits(word).into(),
            ComponentType::I8 => ((word as i8).into(), i8::MAX.into()),
            ComponentType::I16 => ((word as i16).into(), i16::MAX.into()),
            ComponentType::U8 => (word.into(), u8::MAX.into()),
            ComponentType::U16 => (word.into(), u16::MAX.into()),
            ComponentType::U32 => (word.into(), u32::MAX.into()),
        };
        if self.is_normalised {
            (number / greatest).max(-1.0)
        } else {
            number
        }
    }
}
