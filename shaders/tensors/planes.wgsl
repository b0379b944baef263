// What the formats with packed codes and separate scales share. Such a format defines
//
//   decode   fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f
//   encode   fn normalise(values: vec4f, scales: vec4f) -> vec4f
//
// and a `fit` section for shaders/quantize/fit_scales.wgsl. To the kernels, its record is one block.

// section words
// A scaling as one word. src/formats/planar/scale_words.ts is its twin.
fn scalesIn(words: vec4u) -> vec4f {
  return bitcast<vec4f>(select(words, words & vec4(~255u), HAS_ZEROS));
}

fn zerosIn(words: vec4u) -> vec4f {
  return select(vec4f(), vec4f(words & vec4(255u)), HAS_ZEROS);
}

// section lookup
// include tensors/planes#words

@group(0) @binding(3) var<storage, read> scales: array<u32>;

// The word for value i of the current record. No run of SCALE_SPAN values crosses into another
// block, and the compiler merges the reads for one run.
fn scaleWordAt(i: u32) -> u32 {
  if (!HAS_SCALES) {
    return bitcast<u32>(1f);
  }
  let col = place.record * RECORD_SIZE + i / SCALE_SPAN * SCALE_SPAN;
  let block = (panel.scalePhase + place.row * panel.scaleCarry + col) / SCALE_EVERY;
  return scales[min(place.row * panel.scalesPerRow + block, panel.lastScale)];
}

fn scaleWordsAt(i: u32) -> vec4u {
  if (SCALE_SPAN >= 4u) {
    return vec4(scaleWordAt(i));
  }
  return vec4(scaleWordAt(i), scaleWordAt(i + 1u), scaleWordAt(i + 2u), scaleWordAt(i + 3u));
}

// section decode
// include tensors/planes#lookup

// If a group can hold the end of a block, each level brings its own scale.
const SCALE_PER_GROUP = SCALE_SPAN >= GROUP_SIZE;

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(select(1.0, scalesIn(scaleWordsAt(i)).x, SCALE_PER_GROUP), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let bit = i * BITS;
  let at = select(vec4(0u, 1u, 2u, 3u), vec4(1u, 0u, 3u, 2u), HIGH_NIBBLE_FIRST) * BITS;
  var codes = Codes(bitsAt(bit), at, BITS);
  if (bit % 32u + 4u * BITS <= 32u) {
    codes = Codes(recordWord(bit / 32u), at + bit % 32u, BITS); // They need no shift.
  }
  let words = scaleWordsAt(i);
  let unscaled = unscaledLevels(codes, zerosIn(words));
  return select(scalesIn(words) * unscaled, unscaled, SCALE_PER_GROUP);
}

// section encode
// include tensors/planes#lookup

// Uniform in (0, 1), by position and seed. src/quantize/noise.ts is its twin.
fn noiseAt(positions: vec4u) -> vec4f {
  let bits = scramble(scramble(positions ^ vec4(params.seed)) + params.seed);
  return (vec4f(bits >> vec4(9u)) + 0.5) * 0x1p-23f;
}

fn scramble(input: vec4u) -> vec4u {
  var bits = (input ^ (input >> vec4(16u))) * 0x85ebca6bu;
  bits = (bits ^ (bits >> vec4(13u))) * 0xc2b2ae35u;
  return bits ^ (bits >> vec4(16u));
}

fn divideEach(values: vec4f, scales: vec4f) -> vec4f {
  var quotients = vec4f();
  for (var lane = 0u; lane < 4u; lane++) {
    quotients[lane] = divide(values[lane], scales[lane]);
  }
  return quotients;
}

// The scales have been chosen already.
fn encode() {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    let i = 4u * quad;
    let words = scaleWordsAt(first + select(i, 0u, SCALE_SPAN >= GROUP_SIZE));
    var positions = values[quad];
    if (HAS_SCALES) {
      positions = opaque(opaque(normalise(positions, scalesIn(words))) + zerosIn(words));
    }
    var codes = nearestCodes(positions);
    if (STOCHASTIC) {
      codes = randomCodes(positions, noiseAt(params.firstValue + indexOf(i) + vec4(0u, 1u, 2u, 3u)));
    }
    codes = select(vec4u(), codes, vec4(0, 1, 2, 3) < vec4(remaining(i)));
    putBits((first + i) * BITS, packed(select(codes, codes.yxwz, HIGH_NIBBLE_FIRST), BITS));
  }
}
