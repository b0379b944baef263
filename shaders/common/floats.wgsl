// Reads row-major f32 values, four at a time. ALIGNED says that every row is whole quads.

@group(0) @binding(5) var<storage, read> floats: array<vec4f>;

// The four values from `index` on. All but the first `count` read as zero.
fn quadAt(index: u32, count: i32) -> vec4f {
  if (ALIGNED) {
    return select(vec4f(), floats[index / 4u], count > 0);
  }
  let quad = vec4(floatAt(index), floatAt(index + 1u), floatAt(index + 2u), floatAt(index + 3u));
  return select(vec4f(), quad, vec4(0, 1, 2, 3) < vec4(count));
}

// WebGPU makes a read past the end harmless.
fn floatAt(index: u32) -> f32 {
  return floats[index / 4u][index % 4u];
}
