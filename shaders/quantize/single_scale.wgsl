// Blocks under one f16 scale. src/formats/ggml/single_scale.ts is its twin.

// include quantize/search

fn putScaling(scaling: vec2f) {
  putHalf(0u, scaling.x);
  if (HAS_OFFSET) {
    putHalf(2u, scaling.y);
  }
}

// Runs the short search, which is round 0, and the long one if that is asked for. Keeps `incumbent`
// and the current codes unless a round beats them.
fn improve(incumbent: Fit, firstRound: u32) -> vec2f {
  var best = incumbent;
  for (var round = firstRound; round <= params.best; round++) {
    let fit = fitGroup(round == 1u, NO_FIT);
    if (best.error == NO_FIT && overflowsHalf(fit.scale)) {
      return vec2(fit.scale, fit.offset);
    }
    let rival = vec2(nearestHalf(fit.scale), nearestHalf(fit.offset));
    let error = errorOf(rival.x, rival.y);
    if (error < MARGIN * best.error) {
      best = Fit(rival.x, rival.y, error);
    }
  }
  if (best.error < incumbent.error) {
    chooseCodes(best.scale, best.offset);
  }
  return vec2(best.scale, best.offset);
}

// Chooses `codes` and stores the scale, for a format that has no rule.
fn encodeBySearch() {
  prepareSearch();
  putScaling(improve(Fit(0.0, 0.0, NO_FIT), 0u));
}
