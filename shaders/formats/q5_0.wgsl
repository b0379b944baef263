// q5_0: an f16 scale, 4 bytes of fifth bits, then 16 bytes of nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(joined(striped(block + 6u, 16u, 4u, i), spreadBits(block + 2u, i)));
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(signedPeakRule());
}

fn packCodes() {
  putCodes(6u, 16u, 4u, 0u);
  putCodeBits(2u, 4u);
}
