// Reads row-major f32 values, four at a time.

@group(0) @binding(5) var<storage, read> floats: array<vec4f>;

// The four values from `index` on. All but the first `count` read as zero.
fn quadAt(index: u32, count: i32) -> vec4f {
  if (count >= 4 && index % 4u == 0u) {
    return floats[index / 4u];
  }
  if (count <= 0) {
    return vec4f();
  }
  let at = index + min(vec4(0u, 1u, 2u, 3u), vec4(u32(count - 1)));
  let quad = vec4(floatAt(at.x), floatAt(at.y), floatAt(at.z), floatAt(at.w));
  return select(vec4f(), quad, vec4(0, 1, 2, 3) < vec4(count));
}

fn floatAt(index: u32) -> f32 {
  return floats[index / 4u][index % 4u];
}
