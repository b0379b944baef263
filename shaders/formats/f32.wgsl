// f32: the values themselves.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 4u * i;
  return bitcast<vec4f>(vec4(wordAt(at), wordAt(at + 4u), wordAt(at + 8u), wordAt(at + 12u)));
}

// section encode
fn encode() {
  for (var i = 0u; i < GROUP_SIZE; i++) { // unrolled
    putBits(32u * i, bitcast<u32>(values[i / 4u][i % 4u]));
  }
}
