//! How viewers lay particles out in GPU memory, as far as a scene's budget must know it.

/// Slots in a page.
pub const PAGE_SLOTS: u32 = 64;

/// The most ticks that one page's births span: a slot keeps its birth tick in 8 bits.
pub const PAGE_TICKS: i64 = 256;

/// The most slots that every viewer can hold: three words of each fit WebGPU's default binding
/// of 128 MiB.
pub const MAX_SLOTS: u32 = (128 << 20) / 12 / PAGE_SLOTS * PAGE_SLOTS;
