// q4_0: an f16 scale, then 16 bytes of nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block + 2u, 16u, 4u, i));
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(signedPeakRule());
}

fn packCodes() {
  putCodes(2u, 16u, 4u, 0u);
}
