// iq3_s: an f16 scale, 64 indexes' low bytes, their high bits, 256 signs, then the groups' scales in
// nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), stripedItem(block + 106u, 1u, 4u, i / 32u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let high = stripedItem(block + 66u, 1u, 1u, i / 4u);
  let index = bitFieldAt(block + 2u + i / 4u, 0u, 8u) | (high << 8u);
  return signedLevels(index, bitFieldAt(block + 74u + i / 8u, 0u, 8u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putStripedItem(106u, 1u, 4u, first / 32u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 8u, 8u, 0u);
  putIndexes(8u * 66u + first / 4u, 1u, 1u, 8u);
  putFlips(8u * 74u + first, 8u, 8u);
}
