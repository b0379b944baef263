// q4_1: an f16 scale and offset, then 16 bytes of nibbles.

// section decode
// include tensors/record#from-codes

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), halfAt(block + 2u));
}

fn codes(block: u32, i: u32) -> Codes {
  return striped(block + 4u, 16u, 4u, i);
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(rangeRule());
}

fn packCodes() {
  putCodes(4u, 16u, 4u, 0u);
}
