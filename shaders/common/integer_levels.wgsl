// Levels that are the integers from LOWEST to HIGHEST. src/formats/levels.ts is its twin.

// section in-place
// Four codes of a word, each less `less`, exactly. A code stays at the bits where it lies, and gets the
// exponent that makes the lowest of them worth 1: no shift, and no conversion from integer to float.
// `zero` is 0. If the compiler cannot know that, NVIDIA's GPUs mask and merge in one instruction.
fn codesLess(word: u32, places: vec4u, bits: u32, less: vec4f, zero: u32) -> vec4f {
  let halves = select(vec4(word), vec4(word >> 16u), places >= vec4(16u));
  let at = places % 16u;
  let base = (150u - at) << vec4(23u);
  let masked = halves & (vec4((1u << bits) - 1u) << at);
  return bitcast<vec4f>(masked | (base + zero)) - (bitcast<vec4f>(base) + less);
}

// section decode
// include common/integer_levels#in-place
const SCALED = true;

fn prepareLevels(thread: u32, threads: u32) {}

fn levelsOf(codes: Codes) -> vec4f {
  return integersOf(codes, vec4(f32(ZERO_CODE)));
}

fn integersOf(codes: Codes, zero: vec4f) -> vec4f {
  return codesLess(codes.word, codes.at, codes.bits, zero, panel.zero);
}

fn signedBytes(word: u32) -> vec4f {
  return integersOf(Codes(word ^ 0x80808080u, vec4(0u, 8u, 16u, 24u), 8u), vec4(128.0));
}

// section nearest
const IS_TABLE = false;

fn prepareLevels(thread: u32, threads: u32) {}

fn lowestLevel() -> f32 {
  return LOWEST;
}

fn highestLevel() -> f32 {
  return HIGHEST;
}

fn nearestLevels(values: vec4f) -> vec4f {
  return round(clamp(values, vec4(LOWEST), vec4(HIGHEST)));
}

fn nearestCodes(values: vec4f) -> vec4u {
  return (bitcast<vec4u>(vec4i(nearestLevels(values))) + ZERO_CODE) & vec4(255u);
}

// section encode
// include common/integer_levels#nearest
// include quantize/rounding

fn randomCodes(values: vec4f, noise: vec4f) -> vec4u {
  let below = floor(clamp(values, vec4(LOWEST), vec4(HIGHEST)));
  return nearestCodes(select(below, below + 1.0, noise < values - below));
}
