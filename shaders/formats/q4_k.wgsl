// q4_k: two f16, 12 bytes with the groups' 6-bit scales and minimums, then 128 bytes of nibbles.

// section decode
// include tensors/record#from-codes
// include formats/q4_k#read-scales

fn codes(block: u32, i: u32) -> Codes {
  return striped(block + 16u, 32u, 4u, i);
}

// section encode
// include formats/q4_k#choose-scales

fn packCodes() {
  putCodes(16u, 32u, 4u, 0u);
}

// section read-scales
fn scaling(block: u32, i: u32) -> vec2f {
  let group = i / 32u;
  let at = block + 4u + group % 4u;
  let front = vec2(bitFieldAt(at, 0u, 8u), bitFieldAt(at + 4u, 0u, 8u));
  let back = vec2(bitFieldAt(at + 8u, 0u, 4u), bitFieldAt(at + 8u, 4u, 4u));
  let integers = select(back | ((front >> vec2(2u)) & vec2(48u)), front & vec2(63u), group < 4u);
  return vec2(halfAt(block), -halfAt(block + 2u)) * vec2(floatOf(integers.x, 0.0), floatOf(integers.y, 0.0));
}

// section choose-scales
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(0u);
  let at = 4u + first / 32u % 4u;
  if (first < 128u) {
    putBitField(at, 0u, 6u, group.scale);
    putBitField(at + 4u, 0u, 6u, group.min);
  } else {
    putBitField(at, 6u, 2u, group.scale >> 4u);
    putBitField(at + 4u, 6u, 2u, group.min >> 4u);
    putBitField(at + 8u, 0u, 8u, (group.scale & 15u) | (group.min << 4u));
  }
  return group.scaling;
}
