// Reduces two arrays of f32 to one digest for each RUN values, which the host merges in f64.
// A workgroup owns a run, and a thread every THREADS-th pair in it. The run is read three times:
// for its extremes, which fix a unit for each series; for its means; and for sums about those.
// In every vector, x is the reference, y the approximation and z the error.
// src/metrics/compare/on_cpu.ts is its twin.

// include metrics/wide

struct Params {
  firstWorkgroup: u32,
  count: u32,
  fillBits: u32,
}

// A pair and its index. The host works out its error in f64.
struct Pair {
  index: u32,
  reference: u32,
  approximation: u32,
}

struct Digest {
  exponents: vec3i,
  count: u32,
  pivots: vec3f,
  nonFinite: u32,
  sums: vec4f, // w: the errors' magnitudes
  squares: vec4f, // w: the products of x and y
  minBits: u32,
  maxBits: u32,
  absolutePeak: Pair,
  relativePeak: Pair,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> reference: array<u32>;
@group(0) @binding(2) var<storage, read> approximation: array<u32>;
@group(0) @binding(3) var<storage, read_write> digests: array<Digest>;

const THREADS = 128u;
const INFINITE_RANK = 0xfffffffeu;

// The greatest ranks in the run. They start at 0, so a least value is kept as its complement, and
// an error's rank plus one, which tells an error of 0 from none.
struct Extremes {
  reference: atomic<u32>,
  approximation: atomic<u32>,
  lowest: atomic<u32>,
  highest: atomic<u32>,
  absolute: atomic<u32>,
  relative: atomic<u32>,
  absoluteIndex: atomic<u32>,
  relativeIndex: atomic<u32>,
  count: atomic<u32>,
  nonFinite: atomic<u32>,
}

var<workgroup> extremes: Extremes;
var<workgroup> partialSums: array<vec4f, THREADS>;

fn isMasked(bits: u32) -> bool {
  let bothZero = ((bits | params.fillBits) & ~SIGN_BIT) == 0u;
  return !isFinite(bits) || bits == params.fillBits || bothZero;
}

fn relativeRank(error: Wide, x: Wide) -> u32 {
  // Many values round to zero, and division need not give exactly 1 for each of those ties.
  let ratio = select(error.fraction / x.fraction, 1.0, abs(error.fraction) == abs(x.fraction));
  return magnitudeRank(Wide(ratio, error.exponent - x.exponent));
}

fn findExtremes(first: u32, end: u32) {
  var ranks = vec4u();
  var absolute = vec2u(); // The rank, and where it first occurs.
  var relative = vec2u();
  var count = 0u;
  var nonFinite = 0u;
  for (var i = first; i < end; i += THREADS) {
    let bits = vec2u(reference[i], approximation[i]);
    if (isMasked(bits.x)) {
      continue;
    }
    let x = widen(bits.x);
    let y = widen(bits.y);
    let error = subtract(y, x);
    let finite = isFinite(bits.y);
    count++;
    nonFinite += u32(!finite);
    let rank = valueRank(bits.x);
    ranks = max(ranks, vec4u(magnitudeRank(x), magnitudeRank(y), ~rank, rank));

    let distance = 1u + select(INFINITE_RANK, magnitudeRank(error), finite);
    absolute = select(absolute, vec2u(distance, i), distance > absolute.x);
    if (x.fraction != 0.0) {
      let ratio = 1u + select(INFINITE_RANK, relativeRank(error, x), finite);
      relative = select(relative, vec2u(ratio, i), ratio > relative.x);
    }
  }
  atomicMax(&extremes.reference, ranks.x);
  atomicMax(&extremes.approximation, ranks.y);
  atomicMax(&extremes.lowest, ranks.z);
  atomicMax(&extremes.highest, ranks.w);
  atomicMax(&extremes.absolute, absolute.x);
  atomicMax(&extremes.relative, relative.x);
  atomicAdd(&extremes.count, count);
  atomicAdd(&extremes.nonFinite, nonFinite);
  workgroupBarrier();

  if (absolute.x > 0u && absolute.x == atomicLoad(&extremes.absolute)) {
    atomicMax(&extremes.absoluteIndex, ~absolute.y);
  }
  if (relative.x > 0u && relative.x == atomicLoad(&extremes.relative)) {
    atomicMax(&extremes.relativeIndex, ~relative.y);
  }
}

// Pair `i` and its error, each in its series' unit.
fn scaled(i: u32, exponents: vec3i) -> vec3f {
  let x = widen(reference[i]);
  let y = widen(approximation[i]);
  let error = subtract(y, x);
  return vec3f(
    fractionAt(x, exponents.x),
    fractionAt(y, exponents.y),
    fractionAt(error, exponents.z),
  );
}

fn sumOverThreads(thread: u32, value: vec4f) -> vec4f {
  workgroupBarrier();
  partialSums[thread] = value;
  for (var half = THREADS / 2u; half > 0u; half /= 2u) {
    workgroupBarrier();
    if (thread < half) {
      partialSums[thread] += partialSums[thread + half];
    }
  }
  workgroupBarrier();
  return partialSums[0];
}

// With no peak, the index is the greatest u32.
fn pairAt(index: u32, end: u32) -> Pair {
  let i = min(index, end - 1u);
  return Pair(index, reference[i], approximation[i]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let run = params.firstWorkgroup + group.x;
  let first = run * RUN + thread;
  let end = min((run + 1u) * RUN, params.count);

  findExtremes(first, end);
  let count = atomicLoad(&extremes.count);
  let exponents = vec3i(
    exponentOfRank(atomicLoad(&extremes.reference)),
    exponentOfRank(atomicLoad(&extremes.approximation)),
    exponentOfRank(atomicLoad(&extremes.absolute)),
  );

  var totals = vec3f();
  for (var i = first; i < end; i += THREADS) {
    if (!isMasked(reference[i])) {
      totals += scaled(i, exponents);
    }
  }
  let pivots = sumOverThreads(thread, vec4f(totals, 0.0)).xyz / f32(max(count, 1u));

  var sums = vec4f();
  var squares = vec4f();
  for (var i = first; i < end; i += THREADS) {
    if (!isMasked(reference[i])) {
      let values = scaled(i, exponents);
      let offsets = values - pivots;
      sums += vec4f(offsets, abs(values.z));
      squares += offsets.xyzx * offsets.xyzy;
    }
  }
  sums = sumOverThreads(thread, sums);
  squares = sumOverThreads(thread, squares);

  if (thread == 0u) {
    digests[run] = Digest(
      exponents,
      count,
      pivots,
      atomicLoad(&extremes.nonFinite),
      sums,
      squares,
      bitsOfValueRank(~atomicLoad(&extremes.lowest)),
      bitsOfValueRank(atomicLoad(&extremes.highest)),
      pairAt(~atomicLoad(&extremes.absoluteIndex), end),
      pairAt(~atomicLoad(&extremes.relativeIndex), end),
    );
  }
}
