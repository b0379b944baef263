// tq2_0: 64 bytes of 2-bit codes, then an f16 scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block + 64u), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block, 32u, 2u, i));
}

// section encode
// include quantize/shrinking

fn chooseScales() -> vec2f {
  return chooseByShrinking(64u, 0.93);
}

fn packCodes() {
  putCodes(0u, 32u, 2u, 0u);
}
