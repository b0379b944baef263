// The walk of wasm/small/walk_chunk.h, as a wavefront. Lane l takes rows l, l + lanes, …,
// one value a step, `skew` values behind the lane before it.
//
// The stencil slides through registers: FOLLOWS names, for each tap, the tap whose value it takes
// over at the next step. Only the foremost tap of each row is FETCHED, from rings that are laid out
// by step and then by lane. The last few steps are in workgroup memory. Older ones are in
// `history`, and are asked for a step early, so that only every seventh step waits for a barrier on
// storage.
//
// count, encode and decode.wgsl each supply DECODES, startLane, passToken, passBits and endLane.

// include bounded/small/common

const TAPS = 24u;
const NEAR_TAPS = 6u;
const PREDICTORS = 12u;
const REACH = 32u;
const WEIGHT_BITS = 12u;
const TOKENS = 64u;
const FINE_SCALES = 10u;
const FIRST_PLATEAU = 82u;
const RESIDUAL_CONTEXTS = 94u;
const CONTEXTS = 142u;
const FREQUENCY_BITS = 15u;
const FIRST_ROUGHNESS = 256u;
const LARGEST_MISS = 0xfffff;
const RECENT_STEPS = 8u;
// In FOLLOWS: the tap lies in another row, or it is the lane's own last value.
const FETCHED = TAPS;
const OWN = TAPS + 1u;

// An index and its roughness.
alias Past = vec2<u32>;

struct Model {
  // The steps in z, y and x to each tap.
  stencil: array<vec3<i32>, TAPS>,
  // One more row than there are predictors, all zeros, for when none applies.
  weights: array<array<vec4<i32>, TAPS / 4u>, PREDICTORS + 1u>,
  // The taps that each predictor needs.
  needs: array<vec4<u32>, PREDICTORS / 4u>,
  // By position, for z, y and x, the taps that stay inside with so many values behind, or ahead.
  behind: array<vec3<u32>, REACH>,
  ahead: array<vec3<u32>, REACH>,
  // By context, where the intervals start, in 16 bits: of every eighth token, then of each token.
  starts: array<array<vec4<u32>, 9>, CONTEXTS>,
}

@group(0) @binding(3) var<storage, read> model: Model;
@group(0) @binding(4) var<storage, read_write> history: array<Past>;

// Tuned: with more workgroup memory than this, an H100 runs fewer chunks at once.
var<workgroup> recent: array<Past, RECENT_STEPS * THREADS>;

var<private> neighbours: array<Past, TAPS>;
var<private> lastIndex: u32;
var<private> lastRoughness: u32;

fn tapsInside(axis: u32, at: u32, extent: u32) -> u32 {
  let behind = model.behind[min(at, REACH - 1u)][axis];
  return behind & model.ahead[min(extent - 1u - at, REACH - 1u)][axis];
}

// Entry `i` of eight 16-bit starts, or `end` after them.
fn startAt(starts: vec4<u32>, i: u32, end: u32) -> u32 {
  let pair = select(starts.xy, starts.zw, i >= 4u);
  let halves = select(pair.x, pair.y, (i & 2u) != 0u);
  return select((halves >> (16u * (i % 2u))) & 0xffffu, end, i == 8u);
}

// Where a token's interval starts and ends, given the first row of its context and its own row.
fn intervalOf(token: u32, eighths: vec4<u32>, starts: vec4<u32>) -> vec2<u32> {
  let rowEnd = startAt(eighths, token / 8u + 1u, 1u << FREQUENCY_BITS);
  return vec2(startAt(starts, token % 8u, rowEnd), startAt(starts, token % 8u + 1u, rowEnd));
}

fn holeContext(inside: u32, usable: u32) -> u32 {
  let holes = inside ^ usable;
  return RESIDUAL_CONTEXTS + select(32u + (holes & 15u), holes & 31u, (inside & 16u) != 0u);
}

fn residualContext(expected: u32, lean: u32) -> u32 {
  let octave = firstLeadingBit(expected + 2u) - 1u;
  let scale = 2u * octave + (((expected + 2u) >> octave) & 1u);
  let fine = 4u * scale + min(lean >> (WEIGHT_BITS - 3u), 3u);
  return select(fine, scale + 3u * FINE_SCALES, scale >= FINE_SCALES);
}

fn plateauContext(expected: u32, agreed: bool) -> u32 {
  return FIRST_PLATEAU + 2u * min((firstLeadingBit(expected) - 5u) / 2u, 5u) + u32(agreed);
}

fn passNumber(context: u32, number: u32) -> u32 {
  let octave = firstLeadingBit(number | 2u);
  let second = (number >> (octave - 1u)) & 1u;
  let large = select(32u + octave, 8u + 2u * octave + second, octave < 24u);
  let token = passToken(context, select(large, number, number < 16u));
  if (token < 16u) { return token; }
  let count = select(token - 32u, token / 2u - 5u, token < 56u);
  let top = select(1u, 2u + (token & 1u), token < 56u);
  let rest = number & ((1u << count) - 1u);
  var passed = (top << count) | passBits(min(count, 16u), rest & 0xffffu);
  if (count > 16u) { passed |= passBits(count - 16u, rest >> 16u) << 16u; }
  return passed;
}

// Passes one index through the lane.
fn visit(own: u32, inside: u32) -> u32 {
  var usable = inside;
  if (params.holes == 1u) {
    var lowest = 0;
    for (var tap = 0u; tap < TAPS; tap++) { // unrolled
      lowest = min(lowest, i32(neighbours[tap].x));
    }
    if (lowest < i32(coded.firstHole + 5u)) {
      for (var tap = 0u; tap < TAPS; tap++) { // unrolled
        usable &= ~(u32(holeKind(neighbours[tap].x) != 0u) << tap);
      }
    }
    let kind = passToken(holeContext(inside, usable), holeKind(own));
    if (kind != 0u) { return coded.firstHole + kind - 1u; }
  }

  var predictor = PREDICTORS;
  for (var i = 0u; i < PREDICTORS; i++) { // unrolled
    let candidate = PREDICTORS - 1u - i;
    let fits = (model.needs[candidate / 4u][candidate % 4u] & ~usable) == 0u;
    predictor = select(predictor, candidate, fits);
  }
  var exact = 0;
  var coarse = 0;
  for (var quad = 0u; quad < 6; quad++) { // unrolled
    let weights = model.weights[predictor][quad];
    for (var i = 0u; i < 4; i++) { // unrolled
      let difference = i32(neighbours[4u * quad + i].x - lastIndex);
      exact += weights[i] * difference;
      coarse += weights[i] * (difference >> WEIGHT_BITS);
    }
  }
  let half = 1 << (WEIGHT_BITS - 1u);
  let fine = exact - (coarse << WEIGHT_BITS) + half;
  var predicted = lastIndex + u32(coarse + (fine >> WEIGHT_BITS));
  var fraction = (fine & (2 * half - 1)) - half;

  var sum = 0u;
  for (var tap = 0u; tap < NEAR_TAPS; tap++) { // unrolled
    sum += select(lastRoughness, neighbours[tap].y, (usable & (1u << tap)) != 0u) << u32(tap < 2u);
  }
  let expected = sum >> 3u;

  var context = residualContext(expected, u32(abs(fraction)));
  let left = neighbours[0].x;
  let equal = (usable & 3u) == 3u && neighbours[1].x == left;
  if (equal && expected >= select(256u, 32u, (usable & 4u) != 0u && neighbours[2].x == left)) {
    context = plateauContext(expected, predicted == left);
    fraction = select(-1, 1, i32(predicted - left) > 0);
    predicted = left;
  }

  let mirror = select(1u, 0xffffffffu, fraction > 0);
  let residual = unzigzag(passNumber(context, zigzag(mirror * (own - predicted))));
  lastIndex = predicted + mirror * residual;

  let cells = clamp(i32(residual), -LARGEST_MISS, LARGEST_MISS);
  lastRoughness = (expected + u32(abs(64 * cells + (abs(fraction) >> (WEIGHT_BITS - 6u))))) >> 1u;
  return lastIndex;
}

// A chunk in the order of the walk, and where a lane is in it.
struct Walk {
  extents: vec3<u32>,
  strides: vec3<u32>,
  start: u32,
  // The steps from the start of a lane's row to the start of its next.
  period: u32,
  row: u32,
  x: u32,
  rowStart: u32,
  rowTaps: u32,
}

// What a lane does at one step. In the encoder, `index` is the value there.
struct Stop { busy: bool, at: u32, inside: u32, index: u32 }

var<private> walk: Walk;

fn along(numbers: vec3<u32>) -> vec3<u32> {
  return vec3(numbers[params.axisZ], numbers[params.axisY], numbers[params.axisX]);
}

fn nextStop() -> Stop {
  let height = walk.extents[1];
  if (walk.x == 0u) {
    let z = walk.row / height;
    let y = walk.row - z * height;
    walk.rowStart = walk.start + z * walk.strides[0] + y * walk.strides[1];
    walk.rowTaps = tapsInside(0u, z, walk.extents[0]) & tapsInside(1u, y, height);
  }
  var stop = Stop(
    walk.x < walk.extents[2] && walk.row < walk.extents[0] * height,
    walk.rowStart + walk.x * walk.strides[2],
    walk.rowTaps & tapsInside(2u, walk.x, walk.extents[2]),
    0u,
  );
  if (!DECODES && stop.busy) { stop.index = indexes[stop.at]; }
  walk.x++;
  if (walk.x == walk.period) {
    walk.x = 0u;
    walk.row += params.lanes;
  }
  return stop;
}

// How many steps ago a tap was visited, and by which lane.
fn sourceOf(tap: u32, lane: u32) -> vec2<u32> {
  let back = vec3<u32>(-model.stencil[tap]);
  let rowsBack = back[0] * walk.extents[1] + back[1];
  let passesBack = (rowsBack + params.lanes - 1u - lane) / params.lanes;
  let other = lane + passesBack * params.lanes - rowsBack;
  return vec2(passesBack * walk.period + params.skew * (lane - other) + back[2], other);
}

fn slotAt(chunk: u32, step: u32, offset: u32) -> u32 {
  return chunk * params.ringSlots + ((step * params.stepSlots + offset) & (params.ringSlots - 1u));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let box = boxes[chunk];
  if (!startLane(chunk, box, lane)) { return; }

  let extents = along(box.extents);
  let rows = extents[0] * extents[1];
  let period = max(extents[2], params.skew * params.lanes);
  let firstRow = select(rows, lane, lane < params.lanes);
  let firstX = 0u - params.skew * lane;
  walk = Walk(extents, along(box.strides), box.start, period, firstRow, firstX, 0u, 0u);
  lastRoughness = FIRST_ROUGHNESS;

  var isRecent: array<bool, TAPS>;
  var distances: array<u32, TAPS>;
  for (var tap = 0u; tap < TAPS; tap++) { // unrolled
    if (FOLLOWS[tap] == FETCHED) {
      let source = sourceOf(tap, lane);
      isRecent[tap] = source.x < RECENT_STEPS;
      let back = select((source.x - 1u) * params.stepSlots, source.x * THREADS, isRecent[tap]);
      distances[tap] = source.y - back;
    }
  }

  var fetched: array<Past, TAPS>;
  var own = Past();
  var next = nextStop();
  let passes = (rows + params.lanes - 1u) / params.lanes;
  let steps = passes * period + params.skew * (params.lanes - 1u);
  for (var step = 0u; step < steps; step++) {
    var before = neighbours;
    for (var tap = 0u; tap < TAPS; tap++) { // unrolled
      if (FOLLOWS[tap] == OWN) {
        neighbours[tap] = own;
      } else if (FOLLOWS[tap] != FETCHED) {
        neighbours[tap] = before[FOLLOWS[tap] % TAPS];
      } else if (isRecent[tap]) {
        neighbours[tap] = recent[(step * THREADS + distances[tap]) % (RECENT_STEPS * THREADS)];
      } else {
        neighbours[tap] = fetched[tap];
        fetched[tap] = history[slotAt(chunk, step, distances[tap])];
      }
    }
    let stop = next;
    next = nextStop();
    if (stop.busy) {
      let index = visit(stop.index, stop.inside);
      if (DECODES) { indexes[stop.at] = index; }
      own = Past(index, lastRoughness);
      recent[step % RECENT_STEPS * THREADS + lane] = own;
      history[slotAt(chunk, step, lane)] = own;
    }
    workgroupBarrier();
    if (step % (RECENT_STEPS - 1u) == 0u) { storageBarrier(); }
  }
  endLane(chunk, box, lane);
}
