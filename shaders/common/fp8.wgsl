// The 8-bit floats, four to a word. src/formats/fp8.ts is its twin.

// section decode
// Each is the upper byte of an f16.
fn fromE5m2(word: u32) -> vec4f {
  return vec4(unpack2x16float((word << 8u) & 0xff00ff00u), unpack2x16float(word & 0xff00ff00u)).xzyw;
}

// Under a fifth bit of exponent, each is an f16 that is 256 times too small. That bit is set for NaN.
fn fromE4m3(word: u32) -> vec4f {
  let magnitudes = word & 0x7f7f7f7fu;
  let widened = magnitudes | ((magnitudes + 0x01010101u) & 0x80808080u);
  let signs = vec2(word << 8u, word) & vec2(0x80008000u);
  let halves = signs | (vec2(widened << 7u, widened >> 1u) & vec2(0x7f807f80u));
  return 256.0 * vec4(unpack2x16float(halves.x), unpack2x16float(halves.y)).xzyw;
}

// section round
// The bits of the nearest 8-bit float with so many bits of fraction, for a value within its range.
fn toFp8(value: f32, fractionBits: u32) -> u32 {
  let leastNormal = 129u - (64u >> fractionBits); // As an f32's exponent.
  let exponent = min(magnitudeOf(value) >> 23u, leastNormal);
  let rebased = magnitudeOf(value) + 0x800000u - (exponent << 23u);
  let code = shiftRounding(rebased, 23u - fractionBits + leastNormal - exponent);
  return ((bitcast<u32>(value) & SIGN) >> 24u) | min(code, 127u);
}

// section encode
// include common/fp8#round

// `tooLarge` is the least magnitude, as bits, that rounds past the range.
fn encodeFp8(fractionBits: u32, tooLarge: u32) {
  if (peakMagnitude() >= tooLarge) {
    reportEach(OVERFLOW, tooLarge, MAGNITUDE);
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    var word = 0u;
    for (var lane = 0u; lane < 4u; lane++) { // unrolled
      word |= toFp8(values[quad][lane], fractionBits) << (8u * lane);
    }
    putBits(32u * quad, word);
  }
}
