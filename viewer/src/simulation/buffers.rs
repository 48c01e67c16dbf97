//! The GPU's copy of the table, and 32 bytes for each slot: 36 once any has a fate.

use sparkcast_protocol::Row;
use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::BufferUsages;

use super::pages::{Record, Upload};
use crate::growing::Growing;
use crate::{Error, Gpu};

const RECORD_BYTES: u64 = size_of::<Record>() as u64;
const FATE_BYTES: u64 = size_of::<u32>() as u64;
const VECTOR_BYTES: u64 = size_of::<[i32; 3]>() as u64;

pub(crate) struct Buffers {
    table: Growing,
    records: Growing,
    positions: Growing,
    velocities: Growing,
    fates: Growing,
    /// New records go up in one piece, and are copied from here to their pages.
    staging: Growing,
}

impl Buffers {
    pub(super) fn new(gpu: &Gpu) -> Buffers {
        let storage = |label| Growing::new(gpu, label, BufferUsages::STORAGE);
        Buffers {
            table: storage("table"),
            records: storage("records"),
            positions: storage("positions"),
            velocities: storage("velocities"),
            fates: storage("fates"),
            staging: Growing::new(gpu, "new records", BufferUsages::empty()),
        }
    }

    /// Group 0 of every shader that reads slots.
    pub fn bindings(&self) -> [wgpu::BindingResource<'_>; 5] {
        [&self.table, &self.records, &self.positions, &self.velocities, &self.fates]
            .map(|growing| growing.buffer.as_entire_binding())
    }

    /// Makes room for `pages`, and sends the new table and records.
    pub(super) fn update(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        (pages, is_fated): (u32, bool),
        table: &[Row],
        upload: &Upload,
    ) -> Result<(), Error> {
        let slots = u64::from(pages) * u64::from(PAGE_SLOTS);
        let per_slot = [
            (&mut self.positions, VECTOR_BYTES),
            (&mut self.velocities, VECTOR_BYTES),
            (&mut self.records, RECORD_BYTES),
            (&mut self.fates, if is_fated { FATE_BYTES } else { 0 }),
        ];
        for (growing, bytes) in per_slot {
            if let Some(old) = growing.reserve(gpu, slots * bytes)? {
                encoder.copy_buffer_to_buffer(&old, 0, &growing.buffer, 0, old.size());
            }
        }
        self.table.write(gpu, bytemuck::cast_slice(table))?;
        self.staging.write(gpu, bytemuck::cast_slice(&upload.records))?;
        let mut from = 0;
        for run in &upload.runs {
            let (to, size) = (u64::from(run.start) * RECORD_BYTES, run.len() as u64 * RECORD_BYTES);
            encoder.copy_buffer_to_buffer(
                &self.staging.buffer,
                from,
                &self.records.buffer,
                to,
                size,
            );
            from += size;
        }
        Ok(())
    }
}
