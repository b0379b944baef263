// The random numbers of stochastic rounding. src/quantize/noise.ts is its twin.

// The finishing step of MurmurHash3.
fn scramble(input: vec4u) -> vec4u {
  var bits = (input ^ (input >> vec4(16u))) * 0x85ebca6bu;
  bits = (bits ^ (bits >> vec4(13u))) * 0xc2b2ae35u;
  return bits ^ (bits >> vec4(16u));
}

// Uniform in (0, 1), by position in the tensor and seed.
fn noiseAt(positions: vec4u, seed: u32) -> vec4f {
  let bits = scramble(scramble(positions ^ vec4(seed)) + seed);
  return (vec4f(bits >> vec4(9u)) + 0.5) * 0x1p-23f;
}
