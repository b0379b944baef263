// iq2_xxs: an f16 scale. Then each group has four indexes, and a word of 28 signs and its scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), bitFieldAt(block + 9u + i / 32u * 8u, 4u, 4u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u + i / 32u * 8u;
  let signs = evenSigns((wordAt(at + 4u) >> (i / 8u % 4u * 7u)) & 127u);
  return signedLevels(bitFieldAt(at + i / 8u % 4u, 0u, 8u), signs, i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putBitField(9u + first / 4u, 4u, 4u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 8u, 8u, 0u);
  putFlips(48u + 2u * first, 7u, 7u);
}
