// What packing and unpacking share. A workgroup owns a chunk, and a thread a group of 16 in it.
// With FUSED, `values` holds f32 values and the grid is applied on the way; otherwise one limb of
// their indexes.

// include bounded/grid
// include bounded/packets
// include bounded/scan

const CHUNK = 2048u;
const GROUP = 16u;
const SOME_HOLES = 64u;
const ALL_HOLES = 128u;

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// The words before the groups: the first index, and a byte for each group.
fn headWords(count: u32) -> u32 { return 1u + (count + 4u * GROUP - 1u) / (4u * GROUP); }

// The length of a group in 16-bit halves.
fn groupHalves(description: u32) -> u32 {
  return select(description % SOME_HOLES + description / SOME_HOLES, 0u, description >= ALL_HOLES);
}
