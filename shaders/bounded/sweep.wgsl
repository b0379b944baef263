// The walk of src/bounded/small/sweep.ts, as a wavefront. Lane l takes rows l, l + lanes, …, one
// value a step, `skew` values behind the lane before it. Neighbours are read from a ring that is
// laid out by step and then by lane, so every tap is one coalesced load at a fixed distance.
//
// A lane_*.wgsl file supplies DECODES, KEPT_ROWS, startLane, passToken, passBits and endLane.

// include bounded/small

const TAPS = 24u;
const NEAR_TAPS = 6u;
const PREDICTORS = 12u;
const REACH = 32u;
const WEIGHT_BITS = 12u;
const TOKENS = 64u;
const FINE_SCALES = 10u;
const RESIDUAL_CONTEXTS = 82u;
const CONTEXTS = 130u;
const FREQUENCY_BITS = 15u;
const FIRST_ROUGHNESS = 256u;
const LARGEST_MISS = 0xfffff;

struct Rules {
  // One more row than there are predictors, all zeros, for when none applies.
  weights: array<array<vec4<i32>, TAPS / 4u>, PREDICTORS + 1u>,
  // The taps that each predictor needs.
  needs: array<vec4<u32>, PREDICTORS / 4u>,
  // By position, for z, y and x, the taps that stay inside with so many values behind, or ahead.
  behind: array<vec3<u32>, REACH>,
  ahead: array<vec3<u32>, REACH>,
}

struct Model {
  // The steps in z, y and x to each tap.
  stencil: array<vec3<i32>, TAPS>,
  rules: Rules,
  // By context, where the intervals start, in 16 bits: of every eighth token, then of each token.
  starts: array<array<vec4<u32>, 9>, CONTEXTS>,
}

@group(0) @binding(3) var<storage, read> model: Model;
// For each chunk a ring of indexes, then a ring of roughness.
@group(0) @binding(4) var<storage, read_write> history: array<u32>;

// A barrier on storage empties the nearest cache, so what every step looks up is kept here.
var<workgroup> rules: Rules;
var<workgroup> commonStarts: array<array<vec4<u32>, KEPT_ROWS>, CONTEXTS>;

var<private> tapOffsets: array<u32, TAPS>;
var<private> lastIndex: u32;
var<private> lastRoughness: u32;

fn tapsInside(axis: u32, at: u32, extent: u32) -> u32 {
  return rules.behind[min(at, REACH - 1u)][axis] & rules.ahead[min(extent - 1u - at, REACH - 1u)][axis];
}

fn keepTables(lane: u32) {
  if (lane == 0u) { rules.needs = model.rules.needs; }
  if (lane <= PREDICTORS) { rules.weights[lane] = model.rules.weights[lane]; }
  if (lane < REACH) {
    rules.behind[lane] = model.rules.behind[lane];
    rules.ahead[lane] = model.rules.ahead[lane];
  }
  for (var i = lane; i < CONTEXTS * KEPT_ROWS; i += THREADS) {
    commonStarts[i / KEPT_ROWS][i % KEPT_ROWS] = model.starts[i / KEPT_ROWS][i % KEPT_ROWS];
  }
  workgroupBarrier();
}

fn startsOf(context: u32, row: u32) -> vec4<u32> {
  if (row < KEPT_ROWS) { return commonStarts[context][row]; }
  return model.starts[context][row];
}

// Entry `i` of eight 16-bit starts, or `end` after them.
fn startAt(starts: vec4<u32>, i: u32, end: u32) -> u32 {
  let pair = select(starts.xy, starts.zw, i >= 4u);
  return select((select(pair.x, pair.y, (i & 2u) != 0u) >> (16u * (i % 2u))) & 0xffffu, end, i == 8u);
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

fn passNumber(context: u32, number: u32) -> u32 {
  let octave = firstLeadingBit(number | 2u);
  let large = select(32u + octave, 8u + 2u * octave + ((number >> (octave - 1u)) & 1u), octave < 24u);
  let token = passToken(context, select(large, number, number < 16u));
  if (token < 16u) { return token; }
  let count = select(token - 32u, token / 2u - 5u, token < 56u);
  let top = select(1u, 2u + (token & 1u), token < 56u);
  let rest = number & ((1u << count) - 1u);
  var passed = (top << count) | passBits(min(count, 16u), rest & 0xffffu);
  if (count > 16u) { passed |= passBits(count - 16u, rest >> 16u) << 16u; }
  return passed;
}

// Passes one index through the lane. `ring` is where the chunk's history starts, `now` the slot in it.
fn visit(own: u32, inside: u32, ring: u32, now: u32) -> u32 {
  let wrap = params.ringWords - 1u;
  var neighbours: array<u32, TAPS>;
  var lowest = 0;
  for (var tap = 0u; tap < TAPS; tap++) { // unrolled
    neighbours[tap] = history[ring + ((now + tapOffsets[tap]) & wrap)];
    lowest = min(lowest, i32(neighbours[tap]));
  }
  var nearRoughness: array<u32, NEAR_TAPS>;
  for (var tap = 0u; tap < NEAR_TAPS; tap++) { // unrolled
    nearRoughness[tap] = history[ring + params.ringWords + ((now + tapOffsets[tap]) & wrap)];
  }

  var usable = inside;
  if (params.holes == 1u) {
    if (lowest < bitcast<i32>(coded.firstHole + 5u)) {
      for (var tap = 0u; tap < TAPS; tap++) { // unrolled
        if (holeKind(neighbours[tap]) != 0u) { usable &= ~(1u << tap); }
      }
    }
    let kind = passToken(holeContext(inside, usable), holeKind(own));
    if (kind != 0u) { return coded.firstHole + kind - 1u; }
  }

  var predictor = PREDICTORS;
  for (var i = 0u; i < PREDICTORS; i++) { // unrolled
    let candidate = PREDICTORS - 1u - i;
    if ((rules.needs[candidate / 4u][candidate % 4u] & ~usable) == 0u) { predictor = candidate; }
  }
  var exact = 0;
  var coarse = 0;
  for (var quad = 0u; quad < 6; quad++) { // unrolled
    let weights = rules.weights[predictor][quad];
    for (var i = 0u; i < 4; i++) { // unrolled
      let difference = i32(neighbours[4u * quad + i] - lastIndex);
      exact += weights[i] * difference;
      coarse += weights[i] * (difference >> WEIGHT_BITS);
    }
  }
  let half = 1 << (WEIGHT_BITS - 1u);
  let fine = exact - (coarse << WEIGHT_BITS) + half;
  let predicted = lastIndex + u32(coarse + (fine >> WEIGHT_BITS));
  let fraction = (fine & (2 * half - 1)) - half;
  let lean = u32(abs(fraction));

  var sum = 0u;
  for (var tap = 0u; tap < NEAR_TAPS; tap++) { // unrolled
    sum += select(lastRoughness, nearRoughness[tap], (usable & (1u << tap)) != 0u) << u32(tap < 2u);
  }
  let expected = sum >> 3u;

  let mirror = select(1u, 0xffffffffu, fraction > 0);
  let residual = unzigzag(passNumber(residualContext(expected, lean), zigzag(mirror * (own - predicted))));
  lastIndex = predicted + mirror * residual;

  let cells = clamp(i32(residual), -LARGEST_MISS, LARGEST_MISS);
  lastRoughness = (expected + u32(abs(64 * cells + i32(lean >> (WEIGHT_BITS - 6u))))) >> 1u;
  return lastIndex;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let box = boxes[chunk];
  if (!startLane(chunk, box, lane)) { return; }
  keepTables(lane);

  let height = box.extents[params.axisY];
  let width = box.extents[params.axisX];
  let depth = box.extents[params.axisZ];
  let strides = vec3(box.strides[params.axisZ], box.strides[params.axisY], box.strides[params.axisX]);
  let rows = depth * height;
  let lanes = params.lanes;
  let period = max(width, params.skew * lanes);
  for (var tap = 0u; tap < TAPS; tap++) { // unrolled
    let step = vec3<u32>(-model.stencil[tap]);
    let rowsBack = step[0] * height + step[1];
    let passesBack = (rowsBack + lanes - 1u - lane) / lanes;
    let other = lane + passesBack * lanes - rowsBack;
    tapOffsets[tap] = other - (passesBack * period + params.skew * (lane - other) + step[2]) * params.stepWords;
  }

  let ring = 2u * chunk * params.ringWords;
  lastRoughness = FIRST_ROUGHNESS;
  var row = select(rows, lane, lane < lanes);
  var x = 0u - params.skew * lane;
  var rowStart = 0u;
  var rowTaps = 0u;
  let steps = ((rows + lanes - 1u) / lanes) * period + params.skew * (lanes - 1u);
  for (var step = 0u; step < steps; step++) {
    if (x == 0u) {
      let z = row / height;
      let y = row - z * height;
      rowStart = box.start + z * strides[0] + y * strides[1];
      rowTaps = tapsInside(0u, z, depth) & tapsInside(1u, y, height);
    }
    if (x < width && row < rows) {
      let at = rowStart + x * strides[2];
      let now = step * params.stepWords;
      var index = 0u;
      if (!DECODES) { index = indexes[at]; }
      index = visit(index, rowTaps & tapsInside(2u, x, width), ring, now);
      if (DECODES) { indexes[at] = index; }
      let slot = ring + ((now + lane) & (params.ringWords - 1u));
      history[slot] = index;
      history[slot + params.ringWords] = lastRoughness;
    }
    x++;
    if (x == period) {
      x = 0u;
      row += lanes;
    }
    storageBarrier();
  }
  endLane(chunk, box, lane);
}
