// iq4_nl: an f16 scale, then 16 bytes of nibbles that index a table.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block + 2u, 16u, 4u, i));
}

// section encode
// include quantize/single_scale

fn chooseScales() -> vec2f {
  return chooseBySearch();
}

fn packCodes() {
  putCodes(2u, 16u, 4u, 0u);
}
