// f8_e5m2: four values to a word.

// section decode
// include common/fp8#decode

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return fromE5m2(wordAt(block + i));
}

// section encode
// include common/fp8#encode

fn encode() {
  encodeFp8(2u, bitcast<u32>(61440f));
}
