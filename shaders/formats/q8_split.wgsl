// q8_split: signed bytes, with an f32 scale for each 32.

// section decode
// include tensors/planes#decode

fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f {
  return signedBytes(codes.word);
}

// section encode
// include formats/integer#encode

// section fit
fn storable(scale: f32) -> f32 {
  return scale;
}

fn firstScaling(low: f32, high: f32) -> u32 {
  let peak = min(max(magnitudeOf(low), magnitudeOf(high)), bitcast<u32>(3.4e38f));
  return bitcast<u32>(divide(bitcast<f32>(peak), HIGHEST));
}

fn candidate(low: f32, high: f32, variant: u32, factor: f32) -> u32 {
  return bitcast<u32>(max(-low, high) / HIGHEST * factor);
}
