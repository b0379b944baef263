// tq2_0: 64 bytes of 2-bit codes, then an f16 scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block + 64u), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block, 32u, 2u, i));
}

// section encode
// include quantize/search
// include quantize/across_groups

fn chooseScales() -> vec2f {
  prepareSearch();
  let peak = blockPeak(vec2(bitcast<f32>(peakMagnitude()))).x;
  var best = Fit(0.0, 0.0, NO_FIT);
  var trial = peak;
  for (var step = 0u; step < 40u; step++) {
    let error = blockSum(errorOf(nearestHalf(trial), 0.0));
    if (error < MARGIN * best.error) {
      best = Fit(nearestHalf(trial), 0.0, error);
    }
    trial *= 0.93;
  }
  if (first == 0u) {
    putHalf(64u, select(best.scale, peak, overflowsHalf(peak)));
  }
  return vec2(best.scale, 0.0);
}

fn packCodes() {
  putCodes(0u, 32u, 2u, 0u);
}
