//! The GPU's copy of the table, and 32 bytes for each slot: 4 more once any has a fate, and likewise
//! a trace.

use sparkcast_protocol::Row;
use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::{BindingResource, BufferUsages, StorageTextureAccess, TextureFormat};

use super::plan::Plan;
use super::rings::Rings;
use super::sheet::{Shape, Sheet};
use super::table::TABLE_WIDTH;
use crate::gpu::storage_binding;
use crate::growing::Growing;
use crate::{Error, Gpu};

const TABLE: Shape = Shape {
    label: "table",
    format: TextureFormat::Rgba32Sint,
    width: TABLE_WIDTH as u32,
    layers: 1,
};
/// No wider than wgpu's `downlevel_defaults` allow.
const STATES: Shape =
    Shape { label: "states", format: TextureFormat::R32Sint, width: 2048, layers: 8 };

/// A table that a join has made longer than this is not kept.
const KEPT_TABLE_HEIGHT: u32 = 64;

pub(crate) struct Buffers {
    table: Sheet,
    states: Sheet,
    fates: Growing,
    traces: Growing,
}

impl Buffers {
    pub(super) fn new(gpu: &Gpu) -> Buffers {
        Buffers {
            table: Sheet::new(gpu, TABLE, 1),
            states: Sheet::new(gpu, STATES, 1),
            fates: Growing::new(gpu, "fates", BufferUsages::STORAGE),
            traces: Growing::new(gpu, "traces", BufferUsages::STORAGE),
        }
    }

    /// The layout of [`bindings`](Self::bindings).
    pub fn layout(gpu: &Gpu, stages: wgpu::ShaderStages, read_only: bool) -> wgpu::BindGroupLayout {
        use StorageTextureAccess::*;
        let states = STATES.binding(if read_only { ReadOnly } else { ReadWrite });
        let words = storage_binding(read_only);
        gpu.group_layout(stages, &[TABLE.binding(ReadOnly), states, words, words])
    }

    /// Group 0 of every shader that reads slots.
    pub fn bindings(&self) -> [BindingResource<'_>; 4] {
        [
            BindingResource::TextureView(&self.table.view),
            BindingResource::TextureView(&self.states.view),
            self.fates.buffer.as_entire_binding(),
            self.traces.buffer.as_entire_binding(),
        ]
    }

    /// Makes room for `pages`, and sends the new table.
    pub(super) fn update(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        (pages, plan): (u32, &Plan),
        rings: &mut Rings,
        table: Vec<Row>,
    ) -> Result<(), Error> {
        let slots = pages.saturating_mul(PAGE_SLOTS);
        let is_fated = plan.occupancies().any(|it| it.is_fated);
        let is_traced = plan.occupancies().any(|it| it.is_traced);
        for (words, is_used) in [(&mut self.fates, is_fated), (&mut self.traces, is_traced)] {
            let bytes = if is_used { u64::from(slots) * size_of::<u32>() as u64 } else { 0 };
            if let Some(old) = words.reserve(gpu, bytes)? {
                encoder.copy_buffer_to_buffer(&old, 0, &words.buffer, 0, old.size());
            }
        }
        if let Some(old) = self.states.reserve(gpu, slots)? {
            let new = self.states.view.texture().as_image_copy();
            encoder.copy_texture_to_texture(old.as_image_copy(), new, old.size());
        }
        self.write_table(gpu, rings, table)
    }

    fn write_table(
        &mut self,
        gpu: &Gpu,
        rings: &mut Rings,
        mut rows: Vec<Row>,
    ) -> Result<(), Error> {
        rows.resize(rows.len().next_multiple_of(TABLE_WIDTH), Row::default());
        let all = (rings.rows.len() + rows.len()) as u32;
        let is_too_large =
            self.table.view.texture().height() > KEPT_TABLE_HEIGHT.max(4 * all / TABLE.width);
        if is_too_large {
            self.table = Sheet::new(gpu, TABLE, 1);
        }
        if self.table.reserve(gpu, all)?.is_some() {
            rings.changed.fill(true);
        }
        let write = |line: usize, rows: &[Row]| {
            let (layout, size) = TABLE.layout(rows.len() as u32);
            let origin = wgpu::Origin3d { y: line as u32, ..wgpu::Origin3d::ZERO };
            let place =
                wgpu::TexelCopyTextureInfo { origin, ..self.table.view.texture().as_image_copy() };
            gpu.queue.write_texture(place, bytemuck::cast_slice(rows), layout, size);
        };
        let mut line = 0;
        for lines in rings.changed.chunk_by_mut(|a, b| a == b) {
            if lines[0] {
                write(line, &rings.rows[line * TABLE_WIDTH..][..lines.len() * TABLE_WIDTH]);
                lines.fill(false);
            }
            line += lines.len();
        }
        write(line, &rows);
        Ok(())
    }
}

#[cfg(test)]
impl Buffers {
    /// Overwrites one number of every particle's position, as failing memory might.
    pub fn corrupt(&self, gpu: &Gpu) {
        let texture = self.states.view.texture();
        let (layout, size) = STATES.layout(texture.width() * texture.height());
        let size = wgpu::Extent3d { depth_or_array_layers: 1, ..size };
        let noise = vec![0x11; (size.width * size.height * 4) as usize];
        gpu.queue.write_texture(texture.as_image_copy(), &noise, layout, size);
    }
}
