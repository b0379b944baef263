// The position of each sequence's first token. It is in a buffer, so that a replay can change it.

@group(0) @binding(5) var<storage, read> start: array<f32>;

// Sequences that continue no others start at 0, and bind nothing.
fn startOf(continues: u32) -> u32 {
  return select(0u, u32(start[0]), continues == 1u);
}
