// The coder of wasm/bit_coder.h, with all that a lane keeps between dispatches.
// Codes are bytes in little-endian words.

// include bounded/box
// include bounded/packets

struct Lanes {
  firstWorkgroup: u32,
  chunks: u32,
  // The lanes of a chunk, and the words that an encoder's lane may write.
  lanes: u32,
  capacity: u32,
  // How far apart the chunks of an array start.
  volume: u32,
  // Which of the three arrays is passed, and how many groups of it each lane has behind it.
  arrayNumber: u32,
  groupsPassed: u32,
  // How many more it passes in this dispatch.
  turnGroups: u32,
}

struct Lane {
  low: u32,
  high: u32,
  // A decoder's next 32 bits of code, or the word that an encoder is filling.
  window: u32,
  // Where the code lies in `codes`, in bytes. An encoder's ends after its last byte that is not 0.
  start: u32,
  end: u32,
  bytesPassed: u32,
  left: u32,
  leftSign: i32,
  // Whether the array that is being passed has any number in this lane.
  occupied: u32,
}

@group(0) @binding(0) var<uniform> params: Lanes;
@group(0) @binding(2) var<storage, read_write> states: array<Lane>;
@group(0) @binding(3) var<storage, read_write> codes: array<u32>;

var<private> lane: Lane;

const ALL_ONES = 0x3fffffffu;

// A byte of a decoder's code, which is 0 from the end on.
fn codeByte(at: u32) -> u32 {
  if (at >= lane.end) { return 0u; }
  return (codes[at / 4u] >> (8u * (at % 4u))) & 255u;
}

fn emit(byte: u32) {
  let at = lane.start + lane.bytesPassed;
  lane.window = select(lane.window, 0u, at % 4u == 0u) | (byte << (8u * (at % 4u)));
  if (lane.bytesPassed < 4u * params.capacity) { codes[at / 4u] = lane.window; }
  if (byte != 0u) { lane.end = at + 1u; }
}

fn narrow(share: u32, given: bool) -> bool {
  let last = lane.low + share;
  let bit = select(given, (lane.window >> 2u) > last, DECODES);
  lane.low = select(lane.low, last + 1u, bit);
  lane.high = select(last, lane.high, bit);
  while (((lane.low ^ lane.high) >> 22u) == 0u) {
    if (DECODES) {
      lane.window = (lane.window << 8u) | codeByte(lane.start + lane.bytesPassed + 4u);
    } else {
      emit(lane.low >> 22u);
    }
    lane.bytesPassed++;
    lane.low = (lane.low << 8u) & ALL_ONES;
    lane.high = ((lane.high << 8u) & ALL_ONES) | 255u;
  }
  return bit;
}

fn passRawBit(given: bool) -> bool { return narrow((lane.high - lane.low) >> 1u, given); }
