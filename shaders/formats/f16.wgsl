// f16: two values to a word.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u * i;
  return vec4(unpack2x16float(wordAt(at)), unpack2x16float(wordAt(at + 4u)));
}

// section encode
fn encode() {
  const TOO_LARGE = 0x477ff000u; // 65520, the least that rounds to infinity.
  if (peakMagnitude() >= TOO_LARGE) {
    reportEach(OVERFLOW, TOO_LARGE, MAGNITUDE);
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let four = values[quad];
    putBits(64u * quad, toHalf(four.x) | (toHalf(four.y) << 16u));
    putBits(64u * quad + 32u, toHalf(four.z) | (toHalf(four.w) << 16u));
  }
}
