// The range decoder of wasm/small/range_coder.h.

// include bounded/small/walk_chunk

const DECODES = true;

@group(0) @binding(5) var<storage, read> payload: array<u32>;
@group(0) @binding(6) var<storage, read> offsets: array<u32>;

var<private> code: u32;
var<private> range: u32;
// The two words that the next bits come from, and how many bits of the first are used up.
var<private> lookahead: vec2<u32>;
var<private> bitsUsed: u32;
var<private> nextAt: u32;
var<private> codeEnd: u32;

fn nextWord() -> u32 {
  nextAt++;
  return select(0u, payload[nextAt - 1u], nextAt <= codeEnd);
}

// A plain packet is copied here, and needs no walk.
fn startLane(chunk: u32, box: Box, lane: u32) -> bool {
  let start = offsets[packetOf(chunk)];
  let length = offsets[packetOf(chunk) + 1u] - start;
  if (length == plainWords(volumeOf(box))) {
    for (var i = lane; i < volumeOf(box); i += THREADS) {
      indexes[placeOf(box, i)] = plainIndex(payload[start + (i >> coded.paired)], i);
    }
    return false;
  }
  codeEnd = start + headWords();
  for (var other = 0u; other <= lane && length > 0u; other++) {
    nextAt = codeEnd;
    codeEnd += (payload[start + other / 2u] >> (16u * (other % 2u))) & 0xffffu;
  }
  codeEnd = select(min(codeEnd, start + length), 0u, length == 0u);
  range = 0xffffffffu;
  code = nextWord();
  lookahead.x = nextWord();
  lookahead.y = nextWord();
  return true;
}

fn narrow(start: u32, size: u32, share: u32) {
  let shift = countLeadingZeros(size * share) & 24u;
  let next = (lookahead.x << bitsUsed) | ((lookahead.y >> 1u) >> (31u - bitsUsed));
  code = ((code - start * share) << shift) | ((next >> 1u) >> (31u - shift));
  range = (size * share) << shift;
  bitsUsed += shift;
  if (bitsUsed >= 32u) {
    bitsUsed -= 32u;
    lookahead = vec2(lookahead.y, nextWord());
  }
}

// Which of eight rising 16-bit starts is the last at or below `slot`. Subtracting a start from
// `slot` + 2¹⁵ leaves the top bit set if the start is at most `slot`, and those bits are counted.
fn lastAtMost(starts: vec4<u32>, slot: u32) -> u32 {
  let reached = (vec4(slot * 0x10001u + 0x80008000u) - starts) & vec4(0x80008000u);
  return countOneBits(reached.x | (reached.y >> 1u) | (reached.z >> 2u) | (reached.w >> 3u)) - 1u;
}

fn passToken(context: u32, ignored: u32) -> u32 {
  let share = range >> FREQUENCY_BITS;
  let slot = min(code / share, (1u << FREQUENCY_BITS) - 1u);
  let eighths = model.starts[context][0];
  let row = lastAtMost(eighths, slot);
  let starts = model.starts[context][1u + row];
  let token = 8u * row + lastAtMost(starts, slot);
  let interval = intervalOf(token, eighths, starts);
  narrow(interval.x, interval.y - interval.x, share);
  return token;
}

fn passBits(count: u32, ignored: u32) -> u32 {
  let share = range >> count;
  let value = min(code / share, (1u << count) - 1u);
  narrow(value, 1u, share);
  return value;
}

fn endLane(chunk: u32, box: Box, lane: u32) {}
