//! Runs the compute shaders.

use sparkcast_sim::pages::PAGE_SLOTS;
use sparkcast_sim::{Checksum, Tally};
use wgpu::{BufferUsages, ShaderStages};

use super::buffers::Buffers;
use super::dispatch::{self, Dispatch, MAX_COST};
use super::plan::{Batch, Plan};
use super::variant::{Occupancy, Variant};
use crate::gpu::{Download, storage_binding, uniform_binding};
use crate::growing::{Growing, UNIFORM_STRIDE};
use crate::pipelines::Pipelines;
use crate::shader::Shader;
use crate::{Error, Gpu};

static ADVANCE: Shader = Shader::new("advance", sparkcast_shaders::ADVANCE);
static TALLY: Shader = Shader::new("tally", sparkcast_shaders::TALLY);

const WORKGROUP_SIZE: u32 = 64;

/// (checksum low, checksum high, count, 0).
type PageTally = [u32; 4];

pub(super) struct Kernels {
    gpu: Gpu,
    slots_layout: wgpu::BindGroupLayout,
    dispatch_layout: wgpu::BindGroupLayout,
    tallies_layout: wgpu::BindGroupLayout,
    enrol: wgpu::ComputePipeline,
    /// The variants to run once with nothing to do, so that a driver finishes compiling them.
    cold: Vec<Variant>,
    advance_pipelines: Pipelines<Variant, wgpu::ComputePipeline>,
    tally_pipelines: Pipelines<Occupancy, wgpu::ComputePipeline>,
    dispatches: Growing,
}

/// One dispatch, ready to record.
struct Job {
    pipeline: wgpu::ComputePipeline,
    dispatch: Dispatch,
    threads: u32,
    cost: u64,
}

/// A search of the level may take all the turns of a loop that a software driver allows one thread.
fn threads_per_page(gpu: &Gpu, variant: Variant) -> u32 {
    if variant.is_in_level { PAGE_SLOTS } else { gpu.threads_per_page(!variant.has_births) }
}

impl Kernels {
    pub fn new(gpu: &Gpu) -> Kernels {
        let layout = |bindings: &[_]| gpu.group_layout(ShaderStages::COMPUTE, bindings);
        let slots_layout = Buffers::layout(gpu, ShaderStages::COMPUTE, false);
        let dispatch_layout = layout(&[uniform_binding(true)]);
        let enrol = Shader::new("enrol", sparkcast_shaders::ENROL);
        Kernels {
            gpu: gpu.clone(),
            enrol: gpu.kernel(&enrol, &[&slots_layout, &dispatch_layout], &[]),
            slots_layout,
            dispatch_layout,
            tallies_layout: layout(&[storage_binding(false)]),
            cold: Vec::new(),
            advance_pipelines: Pipelines::new(),
            tally_pipelines: Pipelines::new(),
            dispatches: Growing::new(gpu, "dispatches", BufferUsages::UNIFORM),
        }
    }

    /// Brings every page of the plan to the table's present, after what `encoder` holds.
    pub fn advance(
        &mut self,
        encoder: wgpu::CommandEncoder,
        buffers: &Buffers,
        plan: &Plan,
    ) -> Result<(), Error> {
        let enrol = |dispatch: Dispatch| Job {
            pipeline: self.enrol.clone(),
            dispatch,
            threads: dispatch.page_count,
            cost: 0,
        };
        let mut jobs: Vec<_> = dispatch::pieces(&plan.enrolments, u32::MAX).map(enrol).collect();
        for variant in std::mem::take(&mut self.cold) {
            let pipeline = self.advance_pipeline(variant);
            jobs.push(Job { pipeline, dispatch: Dispatch::default(), threads: 1, cost: 0 });
        }
        for batch in &plan.batches {
            // The coasting kernel only saves time, so no frame waits for it.
            let is_usable = |it: &Variant| !self.gpu.compiles_aside || self.request(*it);
            let variant = batch.coasting.filter(is_usable).unwrap_or(batch.variant);
            let (batch, pipeline) =
                (&Batch { variant, ..batch.clone() }, self.advance_pipeline(variant));
            let threads = threads_per_page(&self.gpu, variant);
            // A software adapter has no watchdog, and pays for every slot's birth in each round.
            let step_cost = if self.gpu.is_software { 1 } else { batch.step_cost() };
            let rounds =
                dispatch::rounds(batch, plan.settled_tick, PAGE_SLOTS / threads, step_cost);
            jobs.extend(rounds.map(|dispatch| Job {
                pipeline: pipeline.clone(),
                dispatch,
                threads: dispatch.page_count * threads,
                cost: dispatch.cost(step_cost),
            }));
        }
        let encoder = self.record(encoder, buffers, None, &jobs)?;
        self.gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// Starts counting the live particles and summing their fingerprints: all, or those of an audit
    /// with so many halvings.
    pub fn tally(
        &mut self,
        buffers: &Buffers,
        plan: &Plan,
        audit: Option<u32>,
    ) -> Result<PendingTally, Error> {
        let (mut jobs, mut pages, audit) = (Vec::new(), 0, audit.map_or(0, |it| it.min(31) + 1));
        for batch in &plan.batches {
            let pipeline = self.tally_pipeline(batch.variant.occupancy);
            for piece in dispatch::pieces(&batch.rows, u32::MAX) {
                let dispatch = Dispatch { first_tally: pages, audit, ..piece };
                jobs.push(Job {
                    pipeline: pipeline.clone(),
                    dispatch,
                    threads: piece.page_count,
                    cost: 0,
                });
                pages += piece.page_count;
            }
        }
        let size = u64::from(pages.max(1)) * size_of::<PageTally>() as u64;
        let sums = self.gpu.buffer("tallies", size, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let copy =
            self.gpu.buffer("tallies", size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let group = self.gpu.group(&self.tallies_layout, [sums.as_entire_binding()]);
        let mut encoder = self.record(self.gpu.encoder(), buffers, Some(&group), &jobs)?;
        encoder.copy_buffer_to_buffer(&sums, 0, &copy, 0, size);
        self.gpu.queue.submit([encoder.finish()]);
        Ok(PendingTally(self.gpu.download(copy), Tally::default()))
    }

    /// Records the jobs, submitting whenever enough work has piled up. Gives what is left.
    fn record(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        buffers: &Buffers,
        tallies: Option<&wgpu::BindGroup>,
        jobs: &[Job],
    ) -> Result<wgpu::CommandEncoder, Error> {
        let uniform =
            self.dispatches.write_uniforms(&self.gpu, jobs.iter().map(|job| job.dispatch))?;
        let uniform = self.gpu.group(&self.dispatch_layout, [uniform]);
        let slots = self.gpu.group(&self.slots_layout, buffers.bindings());

        let mut jobs = (0..).step_by(UNIFORM_STRIDE).zip(jobs).peekable();
        while jobs.peek().is_some() {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_bind_group(0, &slots, &[]);
            pass.set_bind_group(2, tallies, &[]);
            let mut cost = 0;
            while let Some((offset, job)) =
                jobs.next_if(|it| cost == 0 || cost + it.1.cost <= MAX_COST)
            {
                pass.set_pipeline(&job.pipeline);
                pass.set_bind_group(1, &uniform, &[offset]);
                pass.dispatch_workgroups(job.threads.div_ceil(WORKGROUP_SIZE), 1, 1);
                cost += job.cost;
            }
            drop(pass);
            if jobs.peek().is_some() {
                self.gpu
                    .queue
                    .submit([std::mem::replace(&mut encoder, self.gpu.encoder()).finish()]);
            }
        }
        Ok(encoder)
    }

    /// Has a variant's kernels compiled, and says whether they are. Where that cannot be done on the
    /// side, the next advance waits for them.
    pub fn request(&mut self, variant: Variant) -> bool {
        if !self.gpu.compiles_aside {
            self.cold.push(variant);
            return true;
        }
        let (advance, tally) = (self.make_advance(variant), self.make_tally(variant.occupancy));
        self.advance_pipelines.request(variant, advance)
            & self.tally_pipelines.request(variant.occupancy, tally)
    }

    fn make_advance(&self, variant: Variant) -> impl FnOnce() -> wgpu::ComputePipeline + use<> {
        let gpu = self.gpu.clone();
        let groups = [&self.slots_layout, &self.dispatch_layout].map(Clone::clone);
        move || {
            let threads = ("THREADS_PER_PAGE", threads_per_page(&gpu, variant).into());
            let own = variant.constants();
            let constants = Vec::from_iter(own.iter().map(|it| (&*it.0, it.1)).chain([threads]));
            gpu.kernel(&ADVANCE, &groups.each_ref(), &constants)
        }
    }

    fn make_tally(&self, occupancy: Occupancy) -> impl FnOnce() -> wgpu::ComputePipeline + use<> {
        let gpu = self.gpu.clone();
        let groups =
            [&self.slots_layout, &self.dispatch_layout, &self.tallies_layout].map(Clone::clone);
        move || gpu.kernel(&TALLY, &groups.each_ref(), &occupancy.constants())
    }

    fn advance_pipeline(&mut self, variant: Variant) -> wgpu::ComputePipeline {
        let make = self.make_advance(variant);
        self.advance_pipelines.get(variant, make).clone()
    }

    fn tally_pipeline(&mut self, occupancy: Occupancy) -> wgpu::ComputePipeline {
        let make = self.make_tally(occupancy);
        self.tally_pipelines.get(occupancy, make).clone()
    }
}

/// A tally that the GPU is working on, and what the CPU has counted.
pub struct PendingTally(Download, Tally);

impl PendingTally {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&self) -> bool {
        self.0.is_ready()
    }

    pub(crate) fn plus(self, more: Tally) -> PendingTally {
        PendingTally(self.0, self.1 + more)
    }

    pub fn wait(self) -> Result<Tally, Error> {
        let tally = |bytes: &[u8]| {
            let [low, high, count, _] =
                bytemuck::pod_read_unaligned::<PageTally>(bytes).map(u64::from);
            Tally { particles: count, checksum: Checksum(high << 32 | low) }
        };
        self.0.read(|bytes| self.1 + bytes.chunks_exact(size_of::<PageTally>()).map(tally).sum())
    }
}
