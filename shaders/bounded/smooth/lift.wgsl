// One split of wasm/smooth/wavelet.h, or its inverse. A thread makes RESULTS neighbouring
// results from the inputs around them, 7 more, so it cannot work in place. Each section is a kernel.

// section split
// include bounded/smooth/each_value

// The halvings of the corner that is split. The one that is visited has a place for each thread.
struct Split { axis: u32, splitHalvings: u32 }

@group(0) @binding(2) var<uniform> split: Split;
@group(0) @binding(3) var<storage, read> inputs: array<i32>;
@group(0) @binding(4) var<storage, read_write> results: array<i32>;

const ALPHA = -51974;
const BETA = -1737;
const GAMMA = 28928;
const DELTA = 14533;
const RAISE = 37748;
const LOWER = 28445;

fn weigh(value: i32, weight: i32) -> i32 {
  return (value >> 15u) * weight + (((value & 0x7fff) * weight + 0x4000) >> 15u);
}

// Three reflections bring any input that a result needs back into a line of two samples or more.
fn mirrored(i: i32, length: u32) -> u32 {
  var at = abs(i);
  for (var turn = 0u; turn < 3; turn++) { // unrolled
    at = abs(min(at, 2 * i32(length) - 2 - at));
  }
  return u32(at);
}

fn inBands(i: u32, length: u32) -> u32 { return i % 2u * ((length + 1u) / 2u) + i / 2u; }

fn visit(place: vec4<u32>) {
  let along = vec4<u32>(vec4(split.axis) == vec4(0u, 1u, 2u, 3u));
  let length = dot(along, extentsOf(split.splitHalvings));
  let stride = dot(along, stridesOf(extentsOf(0u)));
  let start = scratchAt(place - along * place);
  let first = RESULTS * dot(along, place);
  if (length < 2u) {
    results[start] = inputs[start];
    return;
  }

  // The even results come at 4, 6 and so on, and for the inverse at 3, 5 and so on.
  const FIRST = select(4u, 3u, UNDOES);
  var line: array<i32, INPUTS>;
  for (var i = 0u; i < INPUTS; i++) { // unrolled
    let at = mirrored(i32(first + i) - i32(FIRST), length);
    line[i] = inputs[start + select(at, inBands(at, length), UNDOES) * stride];
    if (UNDOES) { line[i] = weigh(line[i], select(LOWER, RAISE, i % 2u == 0u)); }
  }
  let weights = select(vec4(ALPHA, BETA, GAMMA, DELTA), vec4(DELTA, GAMMA, BETA, ALPHA), UNDOES);
  for (var step = 0u; step < 4; step++) { // unrolled
    for (var i = 0u; i < PAIRS; i++) { // unrolled
      if (i + step < PAIRS) {
        let at = min(2u * i + step + 1u, INPUTS - 2u);
        line[at] += select(1, -1, UNDOES) * weigh(line[at - 1u] + line[at + 1u], weights[step]);
      }
    }
  }

  for (var i = 0u; i < RESULTS; i++) { // unrolled
    let at = select(inBands(first + i, length), first + i, UNDOES);
    let scaled = weigh(line[FIRST + i], select(LOWER, RAISE, i % 2u == 0u));
    if (first + i < length) { results[start + at * stride] = select(scaled, line[FIRST + i], UNDOES); }
  }
}

// section copy
// include bounded/smooth/each_value

// Whether a corner is left out, and its halvings.
struct Copy { excepts: u32, exceptHalvings: u32 }

@group(0) @binding(2) var<uniform> copy: Copy;
@group(0) @binding(3) var<storage, read> inputs: array<i32>;
@group(0) @binding(4) var<storage, read_write> results: array<i32>;

fn visit(place: vec4<u32>) {
  if (copy.excepts == 1u && all(place < extentsOf(copy.exceptHalvings))) { return; }
  let at = scratchAt(place);
  results[at] = inputs[at];
}
