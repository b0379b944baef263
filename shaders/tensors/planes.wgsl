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

// section blocks
// The block of value i of the current record. No run of SCALE_SPAN values crosses into another
// block, and the compiler merges the reads for one run.
fn blockOf(i: u32) -> u32 {
  let col = place.record * RECORD_SIZE + i / SCALE_SPAN * SCALE_SPAN;
  let block = (panel.scalePhase + place.row * panel.scaleCarry + col) / SCALE_EVERY;
  return place.row * panel.scalesPerRow + block;
}

// section codes
// The codes of values i to i + 3 of the current record.
fn packedCodes(i: u32) -> Codes {
  let bit = i * BITS;
  let at = select(vec4(0u, 1u, 2u, 3u), vec4(1u, 0u, 3u, 2u), HIGH_NIBBLE_FIRST) * BITS;
  if (bit % 32u + 4u * BITS <= 32u) {
    return Codes(recordWord(bit / 32u), at + bit % 32u, BITS); // They need no shift.
  }
  return Codes(bitsAt(bit), at, BITS);
}

// section lookup
// include tensors/planes#words
// include tensors/planes#blocks

@group(0) @binding(3) var<storage, read> scales: array<u32>;

fn scaleWordAt(i: u32) -> u32 {
  if (!HAS_SCALES) {
    return bitcast<u32>(1f);
  }
  return scales[min(blockOf(i), panel.lastScale)];
}

fn scaleWordsAt(i: u32) -> vec4u {
  if (SCALE_SPAN >= 4u) {
    return vec4(scaleWordAt(i));
  }
  return vec4(scaleWordAt(i), scaleWordAt(i + 1u), scaleWordAt(i + 2u), scaleWordAt(i + 3u));
}

// section decode
// include tensors/planes#lookup
// include tensors/planes#codes

// If a group can hold the end of a block, each level brings its own scale.
const SCALE_PER_GROUP = SCALE_SPAN >= GROUP_SIZE;

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(select(1.0, scalesIn(scaleWordsAt(i)).x, SCALE_PER_GROUP), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let words = scaleWordsAt(i);
  let unscaled = unscaledLevels(packedCodes(i), zerosIn(words));
  return select(scalesIn(words) * unscaled, unscaled, SCALE_PER_GROUP);
}

// section encode
// include tensors/planes#lookup

fn divideEach(values: vec4f, scales: vec4f) -> vec4f {
  var quotients = vec4f();
  for (var lane = 0u; lane < 4u; lane++) {
    quotients[lane] = divide(values[lane], scales[lane]);
  }
  return quotients;
}

// fit_scales.wgsl has chosen the scales already. They may change within a group, so this divides
// them out of the values, and leaves a scale of 1.
fn chooseScales() -> vec2f {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    let words = scaleWordsAt(first + select(4u * quad, 0u, SCALE_SPAN >= GROUP_SIZE));
    if (HAS_SCALES) {
      values[quad] = opaque(opaque(normalise(values[quad], scalesIn(words))) + zerosIn(words));
    }
  }
  return vec2(1.0, 0.0);
}

fn packCodes() {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    let four = select(vec4u(), codes[quad], inMatrix(4u * quad));
    putBits((first + 4u * quad) * BITS, packed(select(four, four.yxwz, HIGH_NIBBLE_FIRST), BITS));
  }
}
