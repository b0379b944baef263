// Blocks whose groups have small integer scales under an f16 scale. The threads of one block
// choose it together. src/formats/ggml/super_block.ts is its twin.

// include quantize/search
// include quantize/across_groups

const WIDE_TRIALS = 24u;
const COARSENING = 0.006;

// One group's share of a choice.
struct Assignment {
  scale: f32,
  min: f32,
  error: f32,
}

// Rounds up what would be one of the least f16, so that small weights neither clip nor vanish.
fn unclipped(ideal: vec2f) -> vec2f {
  let steps = abs(ideal) * 0x1p24f;
  return select(ideal, sign(ideal) * ceil(steps) * 0x1p-24f, steps < vec2(64.0));
}

// For given block scales, the group's best integers next to those that its fit asks for.
fn assign(fit: Fit, units: vec2f) -> Assignment {
  let wanted = vec2(fit.scale * inverseOf(units.x), -fit.offset * inverseOf(units.y));
  let centre = round(clamp(wanted, vec2(LOWEST_SCALE), vec2(HIGHEST_SCALE)));
  var best = Assignment(0.0, 0.0, NO_FIT);
  for (var i = 0u; i < select(3u, 9u, HAS_OFFSET); i++) {
    let steps = vec2f((vec2(i, i / 3u) + 1u) % 3u) - 1.0; // Each of 0, 1 and -1.
    let integers = clamp(centre + steps, vec2(LOWEST_SCALE), vec2(HIGHEST_SCALE));
    let error = errorOf(units.x * integers.x, -units.y * integers.y);
    if (error < best.error) {
      best = Assignment(integers.x, integers.y, error);
    }
  }
  return best;
}

// Chooses `codes`, stores the block's scales at `scaleAt`, and returns the group's scale and minimum.
fn encodeSuperBlock(scaleAt: u32) -> vec2i {
  prepareSearch();
  var best = Assignment();
  var bestUnits = vec2f();
  var least = NO_FIT;
  var overflow = false;
  for (var round = 0u; round <= params.best; round++) {
    let wide = round == 1u;
    let fit = fitGroup(wide, 0.0);
    let ends = vec2(select(HIGHEST_SCALE, LOWEST_SCALE, LOWEST_SCALE < 0.0), -HIGHEST_SCALE);
    let ideal = blockPeak(vec2(fit.scale, fit.offset)) / ends;
    overflow |= !wide && (overflowsHalf(ideal.x) || overflowsHalf(ideal.y));
    for (var trial = 0u; trial < select(1u, WIDE_TRIALS, wide); trial++) {
      let steps = vec2f(vec2(trial, 5u * trial % WIDE_TRIALS)) - 6.0;
      let coarser = select(unclipped(ideal), ideal * (1.0 + COARSENING * steps), wide);
      let units = vec2(nearestHalf(coarser.x), nearestHalf(coarser.y));
      let rival = assign(fit, units);
      let error = blockSum(rival.error);
      if (error < MARGIN * least) {
        best = rival;
        bestUnits = units;
        least = error;
      }
    }
  }
  chooseCodes(bestUnits.x * best.scale, -bestUnits.y * best.min);
  if (first == 0u) {
    putBits(8u * scaleAt, toHalf(bestUnits.x) | select(0u, toHalf(bestUnits.y) << 16u, HAS_OFFSET));
    if (overflow) {
      reportOverflow();
    }
  }
  return vec2i(vec2(best.scale, best.min));
}
