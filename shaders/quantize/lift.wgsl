// Multiplies a group of tiny values by a power of two, exactly, so that none is subnormal.

const LIFT = 0x1p80f;

// The factor by which `values` were multiplied: LIFT or 1.
fn liftIfTiny() -> f32 {
  if (peakMagnitude() >= bitcast<u32>(0x1p-100f)) {
    return 1.0;
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let bits = bitcast<vec4u>(values[quad]);
    let magnitude = bits & vec4(MAGNITUDE);
    let subnormal = bitcast<vec4u>(vec4f(magnitude) * 0x1p-69f) | (bits & vec4(SIGN));
    values[quad] = bitcast<vec4f>(select(bits + (80u << 23u), subnormal, magnitude < vec4(0x800000u)));
  }
  return LIFT;
}
