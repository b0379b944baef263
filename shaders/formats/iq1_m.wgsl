// iq1_m: 32 indexes' low bytes, and for each a nibble of high bits and a flip. Then four times 16 bits:
// four groups' scales, and a quarter of the block's f16.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let low = wordAt(block + 48u) & 0xf000f000u;
  let high = wordAt(block + 52u) & 0xf000f000u;
  let nibbles = (low >> 12u) | (high >> 4u);
  let blockScale = unpack2x16float(nibbles | (nibbles >> 12u)).x;
  return oddScaling(blockScale, bitFieldAt(block + 48u + i / 64u * 2u, i / 16u % 4u * 3u, 3u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 32u + i / 16u;
  let shift = i / 8u % 2u * 4u;
  let index = bitFieldAt(block + i / 8u, 0u, 8u) | (bitFieldAt(at, shift, 3u) << 8u);
  return shiftedLevels(index, bitFieldAt(at, shift + 3u, 1u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseLatticeScales();
  let at = 48u + first / 64u * 2u;
  putBitField(at, first / 16u % 4u * 3u, 3u, group.scale);
  putBitField(at, 12u, 4u, group.blockScale >> (first / 64u * 4u));
  return group.scaling;
}

fn packCodes() {
  putIndexes(first, 8u, 8u, 0u);
  putIndexes(8u * 32u + first / 2u, 4u, 3u, 8u);
  putFlips(8u * 32u + first / 2u + 3u, 4u, 1u);
}
