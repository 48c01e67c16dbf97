// Probes the device in each of 64 threads. The host adds up the words.

@group(0) @binding(0) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) thread: u32) {
    words[thread] = probe(thread);
}
