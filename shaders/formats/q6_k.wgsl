// q6_k: 128 bytes of nibbles, 64 of high bits, a signed byte of scale for each group, then an f16.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let groupScale = floatOf(bitFieldAt(block + 192u + i / 16u, 0u, 8u) ^ 128u, 128.0);
  return vec2(halfAt(block + 208u) * groupScale, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(joined(striped(block, 64u, 4u, i), striped(block + 128u, 32u, 2u, i)));
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(208u);
  putBitField(192u + first / 16u, 0u, 8u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putCodes(0u, 64u, 4u, 0u);
  putCodes(128u, 32u, 2u, 4u);
}
