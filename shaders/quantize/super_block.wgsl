// Super-blocks, whose groups have small integer scales under an f16 scale. The threads of one block
// choose them together. src/formats/ggml/super_block.ts is its twin.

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

// Rounds up what would be a small subnormal f16, so that tiny weights neither clip nor vanish.
fn unclipped(ideal: vec2f) -> vec2f {
  let steps = abs(ideal) * 0x1p24f;
  return select(ideal, sign(ideal) * ceil(steps) * 0x1p-24f, steps < vec2(64.0));
}

// Under the given block scales, the group's best integers within one of its own fit.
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

// What was chosen for the thread's group: its two integers, and the scale and offset that they give.
struct GroupChoice {
  scale: u32, // Two's complement, if it can be negative.
  min: u32,
  scaling: vec2f,
}

// Chooses all the scales, and stores the block's own at `scaleAt`. The format stores the groups'.
fn chooseSuperBlock(scaleAt: u32) -> GroupChoice {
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
  if (first == 0u) {
    putBits(8u * scaleAt, toHalf(bestUnits.x) | select(0u, toHalf(bestUnits.y) << 16u, HAS_OFFSET));
    if (overflow) {
      reportOverflow();
    }
  }
  return GroupChoice(u32(i32(best.scale)), u32(i32(best.min)), bestUnits * vec2(best.scale, -best.min));
}
