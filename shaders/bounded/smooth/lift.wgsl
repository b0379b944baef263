// One split of src/bounded/smooth/wavelet.ts, or its inverse. A thread makes two neighbouring
// results from the nine inputs around them, so it cannot work in place. Each section is a kernel.

// section split
// include bounded/smooth/each_value

// The corner that is visited has been halved once more along `axis` than the one that is split.
struct Split { axis: u32 }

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

// Three reflections bring any of the nine back into a line of two samples or more.
fn mirrored(i: i32, length: u32) -> u32 {
  var at = abs(i);
  for (var turn = 0u; turn < 3; turn++) { // unrolled
    at = abs(min(at, 2 * i32(length) - 2 - at));
  }
  return u32(at);
}

fn inBands(i: u32, length: u32) -> u32 { return i % 2u * ((length + 1u) / 2u) + i / 2u; }

fn visit(chunk: u32, place: vec4<u32>) {
  let along = vec4<u32>(vec4(split.axis) == vec4(0u, 1u, 2u, 3u));
  let length = dot(along, extentsOf(chunk, corner.halvings - (1u << (8u * split.axis))));
  let stride = dot(along, stridesOf(extentsOf(chunk, 0u)));
  let start = scratchAt(chunk, place - along * place);
  let even = 2u * dot(along, place);
  if (length < 2u) {
    results[start] = inputs[start];
    return;
  }

  // The nine lie around the even result, or for the inverse around the odd one.
  var line: array<i32, 9>;
  for (var i = 0u; i < 9; i++) { // unrolled
    let at = mirrored(i32(even + i) - select(4, 3, UNDOES), length);
    line[i] = inputs[start + select(at, inBands(at, length), UNDOES) * stride];
    if (UNDOES) { line[i] = weigh(line[i], select(LOWER, RAISE, i % 2u == 0u)); }
  }
  let weights = select(vec4(ALPHA, BETA, GAMMA, DELTA), vec4(DELTA, GAMMA, BETA, ALPHA), UNDOES);
  for (var step = 0u; step < 4; step++) { // unrolled
    for (var i = 0u; i < 4; i++) { // unrolled
      if (i + step < 4u) {
        let at = min(2u * i + step + 1u, 7u);
        line[at] += select(1, -1, UNDOES) * weigh(line[at - 1u] + line[at + 1u], weights[step]);
      }
    }
  }

  let hasOdd = even + 1u < length;
  if (UNDOES) {
    results[start + even * stride] = line[3];
    if (hasOdd) { results[start + (even + 1u) * stride] = line[4]; }
  } else {
    results[start + inBands(even, length) * stride] = weigh(line[4], RAISE);
    if (hasOdd) { results[start + inBands(even + 1u, length) * stride] = weigh(line[5], LOWER); }
  }
}

// section copy
// include bounded/smooth/each_value

@group(0) @binding(3) var<storage, read> inputs: array<i32>;
@group(0) @binding(4) var<storage, read_write> results: array<i32>;

fn visit(chunk: u32, place: vec4<u32>) {
  let at = scratchAt(chunk, place);
  results[at] = inputs[at];
}
