// int2 to int8: packed codes, with an f16 scale and maybe a zero point for each block.

// section decode
// include tensors/planes#decode

fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f {
  return integersOf(codes, zeros + f32(ZERO_CODE));
}

// section encode
// include tensors/planes#encode

fn normalise(values: vec4f, scales: vec4f) -> vec4f {
  return divideEach(values, scales);
}

// section fit
fn storable(scale: f32) -> f32 {
  return nearestHalf(scale);
}

// The f32 bits of the least positive f16 that is at least `value`, which may be infinity.
fn halfAbove(value: f32) -> u32 {
  var half = min(toHalf(abs(value)), HALF_INFINITY - 1u);
  half += u32(fromHalf(half) < value || half == 0u);
  return select(bitcast<u32>(fromHalf(half)), INFINITY, half == HALF_INFINITY);
}

fn covering(low: f32, high: f32) -> f32 {
  return max(divide(low, LOWEST), divide(high, HIGHEST));
}

fn firstScaling(low: f32, high: f32) -> u32 {
  if (!HAS_ZEROS) {
    let upright = halfAbove(covering(low, high));
    let mirrored = halfAbove(covering(-high, -low));
    return select(upright, mirrored | SIGN, mirrored < upright);
  }
  let scale = halfAbove(divide(high - low, HIGHEST));
  return scale | nearestCodes(vec4(divide(-low, bitcast<f32>(scale)))).x;
}

fn candidate(low: f32, high: f32, variant: u32, factor: f32) -> u32 {
  if (!HAS_ZEROS) {
    let scale = select(covering(low, high), -covering(-high, -low), variant == 1u);
    return bitcast<u32>(nearestHalf(scale * factor));
  }
  let zero = floor(HIGHEST * -low / (high - low)) + f32(variant);
  return bitcast<u32>(nearestHalf((high - low) / HIGHEST * factor)) | nearestCodes(vec4(zero)).x;
}
