// The range encoder of wasm/small/range_coder.h. Each lane writes to its own run of
// `capacity` + 1 words: the length of its code, then the code.

// include bounded/small/walk_chunk

const DECODES = false;

@group(0) @binding(5) var<storage, read_write> codes: array<u32>;
@group(0) @binding(6) var<storage, read_write> lengths: array<u32>;

var<workgroup> chunkWords: atomic<u32>;

var<private> codeStart: u32;
var<private> low: u32;
var<private> range: u32;
var<private> bitsWritten: u32;
// The word being filled, from its top down.
var<private> pending: u32;

fn startLane(chunk: u32, box: Box, lane: u32) -> bool {
  codeStart = runOf(chunk, lane) + 1u;
  range = 0xffffffffu;
  return true;
}

fn raise(amount: u32) {
  low += amount;
  if (low >= amount) { return; }
  let filled = bitsWritten % 32u;
  if (filled > 0u) { pending += 1u << (32u - filled); }
  if (pending != 0u) { return; }
  for (var at = min(bitsWritten / 32u, params.capacity); at > 0u; at--) {
    let raised = codes[codeStart + at - 1u] + 1u;
    codes[codeStart + at - 1u] = raised;
    if (raised != 0u) { break; }
  }
}

// Moves the top `count` bits of `low` into the code: none, 8 or 16.
fn emit(count: u32) {
  let top = low & ~(0xffffffffu >> count);
  let filled = bitsWritten % 32u;
  pending |= top >> filled;
  if (filled + count >= 32u) {
    flush();
    pending = top << (32u - filled);
  }
  bitsWritten += count;
  low <<= count;
}

fn flush() {
  if (bitsWritten / 32u < params.capacity) { codes[codeStart + bitsWritten / 32u] = pending; }
}

fn narrow(start: u32, size: u32, bits: u32) {
  let share = range >> bits;
  raise(start * share);
  let shift = countLeadingZeros(size * share) & 24u;
  emit(shift);
  range = (size * share) << shift;
}

fn passToken(context: u32, token: u32) -> u32 {
  let eighths = model.starts[context][0];
  let interval = intervalOf(token, eighths, model.starts[context][1u + token / 8u]);
  narrow(interval.x, interval.y - interval.x, FREQUENCY_BITS);
  return token;
}

fn passBits(count: u32, value: u32) -> u32 {
  narrow(value, 1u, count);
  return value;
}

fn endLane(chunk: u32, box: Box, lane: u32) {
  let plain = plainWords(volumeOf(box));
  if (lane < params.lanes) {
    raise(0xffffffu);
    emit(8u);
    flush();
    var length = (bitsWritten + 31u) / 32u;
    // A token without an interval leaves the range at zero for good. That takes values which
    // changed after their tokens were counted.
    if (length > params.capacity || range == 0u) {
      length = plain;
    } else {
      while (length > 0u && codes[codeStart + length - 1u] == 0u) { length--; }
    }
    codes[codeStart - 1u] = length;
    atomicAdd(&chunkWords, length);
  }
  workgroupBarrier();
  let words = atomicLoad(&chunkWords);
  if (lane == 0u) {
    lengths[packetOf(chunk)] = select(min(headWords() + words, plain), 0u, words == 0u);
  }
}
