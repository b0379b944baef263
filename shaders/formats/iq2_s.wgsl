// iq2_s: an f16 scale, 32 indexes' low bytes, 256 signs, the indexes' two high bits, then the groups'
// scales in nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), stripedItem(block + 74u, 1u, 4u, i / 16u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let high = stripedItem(block + 66u, 1u, 2u, i / 8u);
  let index = bitFieldAt(block + 2u + i / 8u, 0u, 8u) | (high << 8u);
  return signedLevels(index, bitFieldAt(block + 34u + i / 8u, 0u, 8u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putStripedItem(74u, 1u, 4u, first / 16u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + first, 8u, 8u, 0u);
  putFlips(8u * 34u + first, 8u, 8u);
  putIndexes(8u * 66u + first / 4u, 2u, 2u, 8u);
}
