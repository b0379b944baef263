// Counts tokens by context. Chunks are spread over several tallies, so that atomics contend less.

// include bounded/small/walk_chunk

const DECODES = false;

alias Tally = array<atomic<u32>, CONTEXTS * TOKENS>;

@group(0) @binding(5) var<storage, read_write> tallies: array<Tally>;

var<private> tally: u32;
// Hole tokens repeat in long runs, so each run is added with one atomic.
var<private> runSlot: u32;
var<private> runLength: u32;

fn startLane(chunk: u32, box: Box, lane: u32) -> bool {
  tally = chunk % arrayLength(&tallies);
  return true;
}

fn passToken(context: u32, token: u32) -> u32 {
  let slot = context * TOKENS + token;
  if (context < RESIDUAL_CONTEXTS) {
    atomicAdd(&tallies[tally][slot], 1u);
  } else {
    if (slot != runSlot) { endRun(); }
    runSlot = slot;
    runLength++;
  }
  return token;
}

fn endRun() {
  atomicAdd(&tallies[tally][runSlot], runLength);
  runLength = 0u;
}

fn passBits(count: u32, value: u32) -> u32 { return value; }

fn endLane(chunk: u32, box: Box, lane: u32) { endRun(); }
