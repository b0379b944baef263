// What both searches share in judging a scale: each column's weight, and the comparing of errors.

// The weight of each column's squared error. Without WEIGHTED it is never read.
@group(0) @binding(7) var<storage, read> importance: array<f32>;

fn importanceOf(at: vec4u) -> vec4f {
  if (!WEIGHTED) {
    return vec4(1.0);
  }
  return vec4(importance[at.x], importance[at.y], importance[at.z], importance[at.w]);
}

// A candidate must cut the error by this factor, which exceeds the rounding of the error's sum.
const MARGIN = 0.9999;
const NO_FIT = 0x1p127f; // An error greater than any real one.

fn total(quad: vec4f) -> f32 {
  return quad.x + quad.y + quad.z + quad.w;
}

fn inverseOf(scale: f32) -> f32 {
  return select(1.0 / scale, 0.0, abs(scale) < 0x1p-120f);
}
