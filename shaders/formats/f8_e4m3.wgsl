// f8_e4m3: four values to a word.

// section decode
// include common/fp8#decode

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return fromE4m3(wordAt(block + i));
}

// section encode
// include common/fp8#encode

fn encode() {
  encodeFp8(3u, bitcast<u32>(464f) + 1u); // 464 is a tie, and rounds down to 448.
}
