// iq3_xxs: an f16 scale and 64 indexes. Then each group has a word of 28 signs and its scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), bitFieldAt(block + 69u + i / 32u * 4u, 4u, 4u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let signs = evenSigns((wordAt(block + 66u + i / 32u * 4u) >> (i / 8u % 4u * 7u)) & 127u);
  return signedLevels(bitFieldAt(block + 2u + i / 4u, 0u, 8u), signs, i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putBitField(69u + first / 8u, 4u, 4u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 8u, 8u, 0u);
  putFlips(8u * 66u + first, 7u, 7u);
}
