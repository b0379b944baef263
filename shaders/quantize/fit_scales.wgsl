// Chooses each block's scaling, for the formats that keep scales apart. A team of TEAM threads owns
// one block, and reads it in interleaved quads. src/quantize/scales_on_cpu.ts is its twin.
//
// The format's `fit` section defines `firstScaling`, `candidate` and `storable`, as its traits do.
// With SEARCH, candidates then compete with the first scaling. With CONTEST, the scaling that is
// already stored and its rival compete instead.

// include quantize/faults
// include quantize/importance
// include tensors/planes#words

struct Params {
  firstWorkgroup: u32,
  firstValue: u32, // The position in the tensor of the first value.
  blocks: u32,
  blocksPerRow: u32,
  blockSize: u32,
  cols: u32, // Blocks that cross rows see all values as one row.
  tensorCols: u32,
  firstColumn: u32, // The index in `importance` for the first value.
  lowestFactor: f32,
  highestFactor: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read> rivals: array<u32>;
@group(0) @binding(3) var<storage, read_write> scales: array<u32>;

const THREADS = 256u;
const QUADS_AT_ONCE = 8u;

var<workgroup> magnitudes: array<array<atomic<u32>, 2>, THREADS / TEAM>;
var<workgroup> sums: array<vec4f, THREADS>;

var<private> thread: u32;
var<private> start: u32;
var<private> count: u32;

// The block's least and greatest value, or zero. Compared as bits, subnormals are not flushed.
fn blockRange() -> vec2f {
  var below = vec4u();
  var above = vec4i();
  for (var base = thread % TEAM * 4u; base < count; base += 4u * TEAM * QUADS_AT_ONCE) {
    for (var quad = 0u; quad < QUADS_AT_ONCE; quad++) { // unrolled
      let i = base + 4u * TEAM * quad;
      let values = quadAt(start + i, i32(count) - i32(i));
      below = max(below, bitcast<vec4u>(values));
      above = max(above, bitcast<vec4i>(values));
    }
  }
  let team = thread / TEAM;
  atomicMax(&magnitudes[team][0], max(max(max(below.x, below.y), max(below.z, below.w)), SIGN));
  atomicMax(&magnitudes[team][1], u32(max(max(above.x, above.y), max(above.z, above.w))));
  workgroupBarrier();
  return bitcast<vec2f>(vec2(atomicLoad(&magnitudes[team][0]), atomicLoad(&magnitudes[team][1])));
}

// Reports why the scale is not finite: a value that is NaN or infinite, or too large a peak.
fn reportFaults(peak: u32) {
  for (var i = thread % TEAM; i < count; i += TEAM) {
    let magnitude = magnitudeOf(floatAt(start + i));
    if (magnitude >= INFINITY) {
      report(select(NOT_A_NUMBER, INFINITE, magnitude == INFINITY), start + i);
    } else if (magnitude == peak) {
      report(OVERFLOW, start + i);
    }
  }
}

fn teamSum(value: vec4f) -> vec4f {
  workgroupBarrier();
  sums[thread] = value;
  for (var level = 0u; level < TEAM_BITS; level++) { // unrolled
    workgroupBarrier();
    let reach = TEAM >> (level + 1u);
    if (thread % TEAM < reach) {
      sums[thread] += sums[thread + reach];
    }
  }
  workgroupBarrier();
  return sums[thread - thread % TEAM];
}

// The error that a scaling leaves, in units of 1/norm, and the least-squares scale for its codes.
fn evaluate(word: u32, norm: f32) -> vec2f {
  let scale = scalesIn(vec4(word)).x;
  let zero = zerosIn(vec4(word));
  let inverse = inverseOf(scale);
  var sum = vec4f();
  for (var base = thread % TEAM * 4u; base < count; base += 4u * TEAM * QUADS_AT_ONCE) {
    for (var quad = 0u; quad < QUADS_AT_ONCE; quad++) { // unrolled
      let i = base + 4u * TEAM * quad;
      let values = quadAt(start + i, i32(count) - i32(i));
      let at = i + vec4(0u, 1u, 2u, 3u);
      let columns = (params.firstColumn + start + at) % params.tensorCols;
      let weights = select(vec4f(), importanceOf(columns), at < vec4(count));
      let levels = nearestLevels(values * inverse + zero) - zero;
      let miss = (values - scale * levels) * norm;
      sum += vec4(dot(weights * miss, miss), dot(weights * miss, levels), dot(weights * levels, levels), 0.0);
    }
  }
  sum = teamSum(sum);
  return vec2(sum.x, scale + select(0.0, sum.y / sum.z / norm, sum.z > 0.0));
}

fn search(incumbent: u32, rival: u32, range: vec2f) -> u32 {
  let peak = max(-range.x, range.y);
  let norm = inverseOf(peak);
  let candidates = select(FACTORS * VARIANTS, 1u, CONTEST);
  var best = incumbent;
  var least = vec2(NO_FIT, 0.0);
  for (var i = 0u; i <= candidates + select(POLISHING_STEPS, 0u, CONTEST); i++) {
    var word = select(rival, incumbent, i == 0u);
    if (i > candidates) {
      word = bitcast<u32>(storable(least.y)) | select(0u, best & 255u, HAS_ZEROS);
    } else if (i > 0u && !CONTEST) {
      let along = f32((i - 1u) / VARIANTS) / f32(FACTORS - 1u);
      word = candidate(range.x, range.y, i % VARIANTS, mix(params.lowestFactor, params.highestFactor, along));
    }
    let outcome = evaluate(word, norm);
    if (outcome.x < MARGIN * least.x) {
      best = word;
      least = outcome;
    }
  }
  // Towards either end of f32's range, the errors cannot be trusted.
  return select(incumbent, best, peak > 0x1p-100f && peak < 0x1p120f);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  thread = local;
  if (SEARCH) {
    prepareLevels(thread, THREADS);
  }
  let block = (params.firstWorkgroup + id.x) * (THREADS / TEAM) + thread / TEAM;
  let col = block % params.blocksPerRow * params.blockSize;
  start = block / params.blocksPerRow * params.cols + col;
  count = select(0u, min(params.blockSize, params.cols - col), block < params.blocks);

  let range = blockRange();
  var word = firstScaling(range.x, range.y);
  if ((word & MAGNITUDE) >= INFINITY) {
    reportFaults(max(magnitudeOf(range.x), magnitudeOf(range.y)));
  }
  if (CONTEST) {
    word = search(scales[block], rivals[block], range);
  } else if (SEARCH) {
    word = search(word, 0u, range);
  }
  if (block < params.blocks && thread % TEAM == 0u) {
    scales[block] = word;
  }
}
