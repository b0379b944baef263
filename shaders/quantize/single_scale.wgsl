// Blocks under one f16 scale. src/formats/ggml/single_scale.ts is its twin.

// include quantize/search

// Stores a scale and an offset, and returns them.
fn putScaling(scaling: vec2f) -> vec2f {
  putHalf(0u, scaling.x);
  if (HAS_OFFSET) {
    putHalf(2u, scaling.y);
  }
  return scaling;
}

// Runs the short search, which is round 0, and the long one if that is asked for. Keeps `incumbent`
// unless a round beats it.
fn improve(incumbent: Fit, firstRound: u32) -> Fit {
  var best = incumbent;
  for (var round = firstRound; round <= params.best; round++) {
    let fit = fitGroup(round == 1u, NO_FIT);
    if (best.error == NO_FIT && overflowsHalf(fit.scale)) {
      return fit;
    }
    let rival = vec2(nearestHalf(fit.scale), nearestHalf(fit.offset));
    let error = errorOf(rival.x, rival.y);
    if (error < MARGIN * best.error) {
      best = Fit(rival.x, rival.y, error);
    }
  }
  return best;
}

// `chooseScales` for a format that has no rule.
fn chooseBySearch() -> vec2f {
  prepareSearch();
  let best = improve(Fit(0.0, 0.0, NO_FIT), 0u);
  return putScaling(vec2(best.scale, best.offset));
}
