// The f16 scale of a long block with very few levels. src/formats/ggml/shrinking.ts is its twin.

// include quantize/search
// include quantize/across_groups

// Chooses the scale, and stores it at `scaleAt`.
fn chooseByShrinking(scaleAt: u32, ratio: f32) -> vec2f {
  prepareSearch();
  let peak = blockPeak(vec2(bitcast<f32>(peakMagnitude()))).x;
  var best = Fit(0.0, 0.0, NO_FIT);
  var trial = peak;
  for (var step = 0u; step < 40u; step++) {
    for (var sign = 0u; sign <= u32(LOWEST != -HIGHEST); sign++) {
      let scale = nearestHalf(select(trial, -trial, sign == 1u));
      let error = blockSum(errorOf(scale, 0.0));
      if (error < MARGIN * best.error) {
        best = Fit(scale, 0.0, error);
      }
    }
    trial *= ratio;
  }
  if (first == 0u) {
    putHalf(scaleAt, select(best.scale, peak, overflowsHalf(peak)));
  }
  return vec2(best.scale, 0.0);
}
