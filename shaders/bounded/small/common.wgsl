// What the kernels of the "small" coder share. A workgroup owns a chunk, and a thread a lane of it.

// include bounded/box
// include bounded/packets

const THREADS = 64u;

struct Params {
  firstWorkgroup: u32,
  lanes: u32,
  // The axes of the view that serve as z, y and x.
  axisZ: u32,
  axisY: u32,
  axisX: u32,
  skew: u32,
  // Whether each value starts with a token that says if it is a hole.
  holes: u32,
  // Powers of two: the slots that a chunk's history has for one step, and for all that it keeps.
  stepSlots: u32,
  ringSlots: u32,
  // The words that a lane may write.
  capacity: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read_write> indexes: array<u32>;

// Where the encoder keeps a lane's length, and after it the lane's code.
fn runOf(chunk: u32, lane: u32) -> u32 {
  return (chunk * params.lanes + lane) * (params.capacity + 1u);
}

// The words before the codes, which hold the length of each in 16 bits.
fn headWords() -> u32 { return (params.lanes + 1u) / 2u; }
