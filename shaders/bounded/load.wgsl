// Reads bit patterns of VALUE_BITS bits from `values`.

@group(0) @binding(10) var<storage, read> values: array<u32>;

fn loadValue(i: u32) -> Word {
  if (VALUE_BITS == 16u) { return widen((values[i / 2u] >> (16u * (i % 2u))) & 0xffffu); }
  if (VALUE_BITS == 32u) { return widen(values[i]); }
  return word(vec2(values[2u * i], values[2u * i + 1u]));
}
