// iq4_xs: an f16 scale, 2 and 4 bytes with the groups' high and low scale bits, then 128 of nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let group = i / 32u;
  let code = stripedItem(block + 4u, 1u, 4u, group) | (stripedItem(block + 2u, 1u, 2u, group) << 4u);
  return vec2(halfAt(block) * floatOf(code, 32.0), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block + 8u, 16u, 4u, i));
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(0u);
  putStripedItem(4u, 1u, 4u, first / 32u, group.scale + 32u);
  putStripedItem(2u, 1u, 2u, first / 32u, (group.scale + 32u) >> 4u);
  return group.scaling;
}

fn packCodes() {
  putCodes(8u, 16u, 4u, 0u);
}
