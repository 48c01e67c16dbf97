//! The GPU's copy of the table, and 32 bytes for each slot.

use sparkcast_protocol::Row;
use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::BufferUsages;

use super::pages::{Record, Upload};
use crate::{Error, Gpu};

const RECORD_BYTES: u64 = size_of::<Record>() as u64;
const VECTOR_BYTES: u64 = size_of::<[i32; 3]>() as u64;

/// A buffer that doubles when it is too small.
pub(super) struct Growing {
    pub buffer: wgpu::Buffer,
    label: &'static str,
}

impl Growing {
    pub fn new(gpu: &Gpu, label: &'static str, usage: BufferUsages) -> Growing {
        let usage = usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Growing { buffer: gpu.buffer(label, 1024, usage), label }
    }

    /// Replaces the contents.
    pub fn write(&mut self, gpu: &Gpu, bytes: &[u8]) -> Result<(), Error> {
        self.reserve(gpu, bytes.len() as u64)?;
        gpu.queue.write_buffer(&self.buffer, 0, bytes);
        Ok(())
    }

    /// Makes room. Gives the old buffer if it had to be replaced.
    fn reserve(&mut self, gpu: &Gpu, needed: u64) -> Result<Option<wgpu::Buffer>, Error> {
        if needed <= self.buffer.size() {
            return Ok(None);
        }
        let limit = gpu.device.limits().max_storage_buffer_binding_size;
        if needed > limit {
            return Err(Error::TooLarge { needed, limit });
        }
        let larger =
            gpu.buffer(self.label, needed.next_power_of_two().min(limit), self.buffer.usage());
        Ok(Some(std::mem::replace(&mut self.buffer, larger)))
    }
}

pub(crate) struct Buffers {
    table: Growing,
    records: Growing,
    positions: Growing,
    velocities: Growing,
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
            staging: Growing::new(gpu, "new records", BufferUsages::empty()),
        }
    }

    /// Group 0 of every shader that reads slots.
    pub fn bindings(&self) -> [wgpu::BindingResource<'_>; 4] {
        [&self.table, &self.records, &self.positions, &self.velocities]
            .map(|growing| growing.buffer.as_entire_binding())
    }

    /// Makes room for `pages`, and sends the new table and records.
    pub(super) fn update(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        pages: u32,
        table: &[Row],
        upload: &Upload,
    ) -> Result<(), Error> {
        let slots = u64::from(pages) * u64::from(PAGE_SLOTS);
        let per_slot = [
            (&mut self.positions, VECTOR_BYTES),
            (&mut self.velocities, VECTOR_BYTES),
            (&mut self.records, RECORD_BYTES),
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
