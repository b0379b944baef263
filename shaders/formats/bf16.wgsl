// bf16: two values to a word.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let words = vec2(wordAt(block + 2u * i), wordAt(block + 2u * i + 4u));
  return bitcast<vec4f>(vec4(words << vec2(16u), words & vec2(0xffff0000u)).xzyw);
}

// section encode
fn encode() {
  const TOO_LARGE = 0x7f7f8000u; // The least that rounds to infinity.
  if (peakMagnitude() >= TOO_LARGE) {
    reportEach(OVERFLOW, TOO_LARGE, MAGNITUDE);
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let four = values[quad];
    putBits(64u * quad, toBfloat(four.x) | (toBfloat(four.y) << 16u));
    putBits(64u * quad + 32u, toBfloat(four.z) | (toBfloat(four.w) << 16u));
  }
}
