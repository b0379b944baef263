// q2_0: an f16 scale, then 64 codes of 2 bits in order.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u + i / 4u;
  return levelsOf(Codes(recordWord(at / 4u), vec4(0u, 2u, 4u, 6u) + at % 4u * 8u, 2u));
}

// section encode
// include quantize/shrinking

fn chooseScales() -> vec2f {
  return chooseByShrinking(0u, pow(0.5, 0.1));
}

fn packCodes() {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    putBits(16u + 2u * first + 8u * quad, packed(codes[quad], 2u));
  }
}
