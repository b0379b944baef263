// q3_k: 32 bytes of third bits, 64 of low bits, 8 and 4 with the groups' low and high scale bits,
// then an f16 scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let low = stripedItem(block + 96u, 8u, 4u, i / 16u);
  let high = stripedItem(block + 104u, 4u, 2u, i / 16u);
  return vec2(halfAt(block + 108u) * floatOf(low | (high << 4u), 32.0), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(joined(striped(block + 32u, 32u, 2u, i), striped(block, 32u, 1u, i)));
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(108u);
  putStripedItem(96u, 8u, 4u, first / 16u, group.scale + 32u);
  putStripedItem(104u, 4u, 2u, first / 16u, (group.scale + 32u) >> 4u);
  return group.scaling;
}

fn packCodes() {
  putCodes(32u, 32u, 2u, 0u);
  putCodes(0u, 32u, 1u, 2u);
}
