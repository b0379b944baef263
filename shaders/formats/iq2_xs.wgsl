// iq2_xs: an f16 scale, 32 times a 9-bit index and seven signs, then the groups' scales in nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), stripedItem(block + 66u, 1u, 4u, i / 16u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u + i / 8u * 2u;
  return signedLevels(bitFieldAt(at, 0u, 9u), evenSigns(bitFieldAt(at, 9u, 7u)), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putStripedItem(66u, 1u, 4u, first / 16u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 16u, 9u, 0u);
  putFlips(25u + 2u * first, 16u, 7u);
}
