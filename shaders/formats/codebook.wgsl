// Codebooks: packed codes that index a table, with each block's largest magnitude as its f32 scale.

// section decode
// include tensors/planes#decode

fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f {
  return levelsOf(codes);
}

// section encode
// include tensors/planes#encode

// The last scale and its inverse, since an exact division is slow.
var<private> known: vec2f;

fn normalise(values: vec4f, scales: vec4f) -> vec4f {
  let ordinary = (scales >= vec4(0x1p-60f)) & (scales < vec4(0x1p60f));
  if (SCALE_SPAN < 4u || !ordinary.x) {
    let quotients = divideEach(select(values, vec4(1.0), ordinary), scales);
    return select(quotients, values * quotients, ordinary);
  }
  if (known.x != scales.x) {
    known = vec2(scales.x, divide(1.0, scales.x));
  }
  return values * known.y;
}

// section fit
fn storable(scale: f32) -> f32 {
  return scale;
}

fn firstScaling(low: f32, high: f32) -> u32 {
  return max(magnitudeOf(low), magnitudeOf(high));
}

fn candidate(low: f32, high: f32, variant: u32, factor: f32) -> u32 {
  return bitcast<u32>(max(-low, high) * select(factor, -factor, variant == 1u));
}
