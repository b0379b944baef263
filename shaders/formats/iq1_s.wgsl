// iq1_s: an f16 scale and 32 indexes' low bytes. Then each group has 16 bits: three high ones for each
// of its indexes, three of scale, and the flip of its shift.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  // In place of an offset it gives the shift, which the levels include.
  let at = block + 35u + i / 32u * 2u;
  let scale = oddScaling(halfAt(block), bitFieldAt(at, 4u, 3u)).x;
  return vec2(scale, select(SHIFT, -SHIFT, bitFieldAt(at, 7u, 1u) == 1u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 34u + i / 32u * 2u;
  let index = bitFieldAt(block + 2u + i / 8u, 0u, 8u) | (bitFieldAt(at, i / 8u % 4u * 3u, 3u) << 8u);
  return shiftedLevels(index, bitFieldAt(at, 15u, 1u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putBitField(35u + first / 16u, 4u, 4u, group.scale | select(0u, 8u, group.scaling.y < 0.0));
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + first, 8u, 8u, 0u);
  putIndexes(8u * 34u + first / 2u, 3u, 3u, 8u);
}
