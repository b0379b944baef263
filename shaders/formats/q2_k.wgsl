// q2_k: 16 bytes with each group's scale and minimum, 64 of codes, then an f16 for each of the two.

// section decode
// include tensors/record#from-codes

fn scaling(block: u32, i: u32) -> vec2f {
  let group = block + i / 16u;
  let integers = vec2(
    floatOf(bitFieldAt(group, 0u, 4u), 0.0),
    floatOf(bitFieldAt(group, 4u, 4u), 0.0),
  );
  return vec2(halfAt(block + 80u), -halfAt(block + 82u)) * integers;
}

fn codes(block: u32, i: u32) -> Codes {
  return striped(block + 16u, 32u, 2u, i);
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(80u);
  putBitField(first / 16u, 0u, 8u, group.scale | (group.min << 4u));
  return group.scaling;
}

fn packCodes() {
  putCodes(16u, 32u, 2u, 0u);
}
