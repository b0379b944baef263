// q8_0: an f16 scale, then 32 signed bytes.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return signedBytes(wordAt(block + 2u + i));
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(magnitudeRule());
}

fn packCodes() {
  putCodes(2u, 32u, 8u, 0u);
}
