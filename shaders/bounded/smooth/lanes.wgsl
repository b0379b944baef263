// Passes an array through its lanes, as wasm/smooth/lanes.h does. A thread owns a lane, and
// passes `turnGroups` groups of it in one dispatch.

// include bounded/smooth/bit_coder

@group(0) @binding(4) var<storage, read_write> numbers: array<i32>;
@group(0) @binding(5) var<storage, read_write> roughness: array<u32>;
// For a decoder, where its packets start in `codes`. For an encoder, which lanes are occupied.
@group(0) @binding(6) var<storage, read> guide: array<u32>;
// The contexts between dispatches, as each workgroup holds them.
@group(0) @binding(8) var<storage, read_write> learnt: array<u32>;

var<workgroup> contexts: array<array<u32, WORKGROUP_LANES>, CONTEXTS>;
var<private> ownThread: u32;

const MOST_SEEN = 31u;
const QUIET = 256u;
const LARGEST_MAGNITUDE = 4095u;
const UNARY = 8u;
const LONGEST_ESCAPE = 28u;

const FIRST_IN_GROUP = 9u;
const COUNTING = 24u;
const NEXT_BIT = 96u;
const SIGN = 99u;

// Finds the code of lane `own`, by stepping over those before it.
fn findCode(chunk: u32, own: u32) {
  var at = 4u * guide[packetOf(chunk)];
  lane.end = 4u * guide[packetOf(chunk) + 1u];
  for (var other = 0u; other <= own; other++) {
    var length = 0u;
    for (var shift = 0u; shift < 21u; shift += 7u) {
      let byte = codeByte(at);
      at++;
      length |= (byte & 127u) << shift;
      if (byte < 128u) { break; }
    }
    lane.start = at;
    at += length;
  }
  lane.end = min(lane.end, at);
  for (var i = 0u; i < 4u; i++) { lane.window = (lane.window << 8u) | codeByte(lane.start + i); }
}

fn passBit(context: u32, given: bool) -> bool {
  let state = contexts[context][ownThread];
  let odds = state >> 5u;
  let seen = state & MOST_SEEN;
  let range = lane.high - lane.low;
  let bit = narrow((range >> 16u) * odds + (((range & 0xffffu) * odds) >> 16u), given);
  let rate = firstLeadingBit(seen + 1u) + 1u;
  let nextOdds = select(odds + ((0xffffu - odds) >> rate), odds - (odds >> rate), bit);
  contexts[context][ownThread] = (nextOdds << 5u) | min(seen + 1u, MOST_SEEN);
  return bit;
}

fn appendBits(top: u32, given: u32, count: u32) -> u32 {
  var number = top;
  for (var i = count; i > 0u; i--) {
    number = (number << 1u) | u32(passRawBit(((given >> (i - 1u)) & 1u) == 1u));
  }
  return number;
}

fn passEscape(given: u32) -> u32 {
  var length = 0u;
  while (length < LONGEST_ESCAPE && passRawBit((given >> length) > 1u)) { length++; }
  return appendBits(1u, given, length);
}

fn passMagnitude(given: u32, first: u32, counting: u32, lowBits: u32) -> u32 {
  let top = given >> lowBits;
  var count = 0u;
  while (count < UNARY && passBit(select(counting + count, first, count == 0u), top > count)) {
    count++;
  }
  if (count == UNARY) { count += passEscape(top - UNARY + 1u) - 1u; }
  if (lowBits == 0u) { return count; }
  let next = passBit(NEXT_BIT + min(count, 2u), ((given >> (lowBits - 1u)) & 1u) == 1u);
  return appendBits((count << 1u) | u32(next), given, lowBits - 1u) & ALL_ONES;
}

fn passSign(negative: bool, around: i32) -> i32 {
  let flip = around < 0;
  return select(1, -1, passBit(SIGN + u32(abs(around)), negative != flip) != flip);
}

// Passes the numbers from `start` to `end`, whose neighbours lie `up` and `back` before them.
fn passGroup(start: u32, end: u32, up: u32, back: u32) {
  let sideWeight = select(select(5u, 4u, up == back), 0u, up == 0u);
  let leftWeight = 16u - 2u * sideWeight;
  let memory = select(3u, 6u, up == 0u);

  var sum = 0u;
  var some = 0;
  for (var i = 0u; i < 16; i++) { // unrolled
    let at = min(start + i, end - 1u);
    sum += select(0u, roughness[at - up] + roughness[at - back], start + i < end);
    if (!DECODES) { some |= numbers[at]; }
  }
  let overall = (sideWeight * (sum / (end - start)) + leftWeight * lane.left) >> 4u;
  var awaited = overall < QUIET;
  if (awaited && !passBit(32u - countLeadingZeros(overall), some != 0)) {
    lane.left = overall >> 1u;
    lane.leftSign = 0;
    for (var at = start; at < end; at++) { roughness[at] = lane.left; }
    return;
  }

  for (var at = start; at < end; at++) {
    let sides = roughness[at - up] + roughness[at - back];
    let sideSigns = select(3 * sign(numbers[at - up]) + sign(numbers[at - back]), 0, up == 0u);
    var given = 0;
    if (!DECODES) { given = numbers[at]; }
    let expected = (sideWeight * sides + leftWeight * lane.left) >> 4u;
    let scale = firstLeadingBit(expected + 32u) - 5u;
    let counting = COUNTING + UNARY * min(scale, 8u);
    let firstInGroup = FIRST_IN_GROUP + 5u * min(scale >> 1u, 2u) + ((at - start + 1u) >> 2u);
    let first = select(counting, firstInGroup, awaited);
    let magnitude = passMagnitude(u32(abs(given)), first, counting, max(scale, 5u) - 5u);
    if (magnitude == 0u) {
      lane.leftSign = 0;
    } else {
      lane.leftSign = passSign(given < 0, 9 * lane.leftSign + sideSigns);
      if (DECODES) { numbers[at] = lane.leftSign * i32(magnitude); }
      awaited = false;
    }
    let own = min(magnitude, LARGEST_MAGNITUDE) << 10u;
    lane.left = (memory * expected + (8u - memory) * own) >> 3u;
    roughness[at] = lane.left;
  }
}

@compute @workgroup_size(WORKGROUP_LANES)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let workgroup = params.firstWorkgroup + group.x;
  let id = workgroup * WORKGROUP_LANES + thread;
  let chunk = id / params.lanes;
  if (chunk >= params.chunks) { return; }
  let own = id % params.lanes;
  lane = states[id];
  if (params.groupsPassed == 0u) {
    if (params.arrayNumber == 0u) {
      lane.high = ALL_ONES;
      lane.start = 4u * id * params.capacity;
      lane.end = lane.start;
      if (DECODES) { findCode(chunk, own); }
    }
    lane.left = 0u;
    lane.leftSign = 0;
    lane.occupied = u32(passRawBit(!DECODES && guide[id] == 1u));
    states[id] = lane;
  }
  if (lane.occupied == 0u) { return; }

  ownThread = thread;
  let kept = workgroup * CONTEXTS * WORKGROUP_LANES + thread;
  for (var context = 0u; context < CONTEXTS; context++) {
    let state = learnt[kept + context * WORKGROUP_LANES];
    contexts[context][thread] = select(state, 0x8000u << 5u, params.groupsPassed == 0u);
  }

  let extents = boxes[chunk].extents;
  let width = extents[2];
  let layer = extents[1] * width;
  let rowGroups = (width + GROUP - 1u) / GROUP;
  let groups = extents[0] * extents[1] * rowGroups;
  let each = (groups + params.lanes - 1u) / params.lanes;
  let laneStart = own * each / rowGroups * width + own * each % rowGroups * GROUP;
  let first = own * each + params.groupsPassed;
  let end = min(min(first + params.turnGroups, (own + 1u) * each), groups);
  for (var n = first; n < end; n++) {
    let row = n / rowGroups;
    let x = n % rowGroups * GROUP;
    let inChunk = row * width + x;
    let hasUp = row % extents[1] > 0u && inChunk >= laneStart + width;
    let hasBack = inChunk >= laneStart + layer;
    let up = select(select(0u, layer, hasBack), width, hasUp);
    let start = chunk * params.volume + inChunk;
    if (x == 0u && up > 0u) { lane.left = roughness[start - up]; }
    passGroup(start, start + min(GROUP, width - x), up, select(up, layer, hasBack));
  }
  states[id] = lane;
  for (var context = 0u; context < CONTEXTS; context++) {
    learnt[kept + context * WORKGROUP_LANES] = contexts[context][thread];
  }
}
