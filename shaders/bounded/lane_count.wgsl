// Counts tokens by context. The common ones are counted in workgroup memory first.

// include bounded/sweep

const DECODES = false;
const KEPT_ROWS = 1u;
const COMMON_TOKENS = 22u;

@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>>;

var<workgroup> commonCounts: array<atomic<u32>, CONTEXTS * COMMON_TOKENS>;

fn startLane(chunk: u32, box: Box, lane: u32) -> bool { return true; }

fn passToken(context: u32, token: u32) -> u32 {
  if (token < COMMON_TOKENS) {
    atomicAdd(&commonCounts[context * COMMON_TOKENS + token], 1u);
  } else {
    atomicAdd(&counts[context * TOKENS + token], 1u);
  }
  return token;
}

fn passBits(count: u32, value: u32) -> u32 { return value; }

fn endLane(chunk: u32, box: Box, lane: u32) {
  workgroupBarrier();
  for (var i = lane; i < CONTEXTS * COMMON_TOKENS; i += THREADS) {
    let count = atomicLoad(&commonCounts[i]);
    if (count > 0u) { atomicAdd(&counts[i / COMMON_TOKENS * TOKENS + i % COMMON_TOKENS], count); }
  }
}
