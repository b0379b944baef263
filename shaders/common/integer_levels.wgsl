// Levels that are the integers from LOWEST to HIGHEST. src/formats/levels.ts is its twin.

// section decode
const SCALED = true;

fn prepareLevels(thread: u32, threads: u32) {}

fn levelsOf(codes: Codes) -> vec4f {
  return integersOf(codes, vec4(f32(ZERO_CODE)));
}

// Each code less `zero`, exactly. A code stays at the bits where it lies, and gets the exponent
// that makes the lowest of them worth 1: no shift, and no conversion from integer to float.
fn integersOf(codes: Codes, zero: vec4f) -> vec4f {
  let halves = select(vec4(codes.word), vec4(codes.word >> 16u), codes.at >= vec4(16u));
  let at = codes.at % 16u;
  let base = (150u - at) << vec4(23u);
  let masked = halves & (vec4((1u << codes.bits) - 1u) << at);
  // `panel.zero` hides the second constant, and NVIDIA's GPUs then mask and merge in one instruction.
  return bitcast<vec4f>(masked | (base + panel.zero)) - (bitcast<vec4f>(base) + zero);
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

fn randomCodes(values: vec4f, noise: vec4f) -> vec4u {
  let below = floor(clamp(values, vec4(LOWEST), vec4(HIGHEST)));
  return nearestCodes(select(below, below + 1.0, noise < values - below));
}
