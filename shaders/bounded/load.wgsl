// Reads bit patterns of VALUE_BITS bits from `values`.

@group(0) @binding(10) var<storage, read> values: array<vec4<u32>>;

fn loadWord(i: u32) -> u32 { return values[i / 4u][i % 4u]; }

fn loadValue(i: u32) -> Word {
  if (VALUE_BITS == 16u) { return widen((loadWord(i / 2u) >> (16u * (i % 2u))) & 0xffffu); }
  if (VALUE_BITS == 32u) { return widen(loadWord(i)); }
  return word(vec2(loadWord(2u * i), loadWord(2u * i + 1u)));
}

// The four values from `at` on, which is a multiple of 4.
fn loadQuad(at: u32) -> Quad {
  if (VALUE_BITS != 32u) {
    return Quad(loadValue(at), loadValue(at + 1u), loadValue(at + 2u), loadValue(at + 3u));
  }
  let words = values[at / 4u];
  return Quad(widen(words[0]), widen(words[1]), widen(words[2]), widen(words[3]));
}
