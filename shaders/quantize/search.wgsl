// The search for one group's scale and offset.
// src/formats/ggml/search.ts is its twin, and explains the method.

// include quantize/importance
// include quantize/packing

struct Fit {
  scale: f32,
  offset: f32,
  error: f32,
}

const POLISHING_STEPS = 2u;

var<private> weights: array<vec4f, QUADS>;

// Values past the clamp overflow every f16 scale anyway, and their squares would overflow f32.
fn prepareSearch() {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    weights[quad] = importanceOf(column + 4u * quad + vec4(0u, 1u, 2u, 3u));
    values[quad] = clamp(values[quad], vec4(-1e12), vec4(1e12));
  }
}

// The error of rounding each value to its nearest level.
fn errorOf(scale: f32, offset: f32) -> f32 {
  let inverse = inverseOf(scale);
  var error = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let centred = values[quad] - select(0.0, offset, HAS_OFFSET);
    let miss = centred - scale * nearestLevels(centred * inverse);
    error += weights[quad] * miss * miss;
  }
  return total(error);
}

// One step of Lloyd's method.
fn refit(scale: f32, offset: f32, highestOffset: f32) -> Fit {
  let inverse = inverseOf(scale);
  var plain = vec3f(); // The weighted sums of 1, level and miss,
  var products = vec3f(); // and of level·level, level·miss and miss·miss.
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let centred = values[quad] - select(0.0, offset, HAS_OFFSET);
    let levels = nearestLevels(centred * inverse);
    for (var lane = 0u; lane < 4u; lane++) { // unrolled
      let level = levels[lane];
      let miss = centred[lane] - scale * level;
      let weighted = weights[quad][lane] * vec3(1.0, level, miss);
      plain += weighted;
      products += weighted.yyz * vec3(level, miss, miss);
    }
  }
  let w = plain.x;
  let wl = plain.y;
  let wm = plain.z;
  let wll = products.x;
  let wlm = products.y;
  var shift = 0.0;
  if (HAS_OFFSET) {
    let spread = w * wll - wl * wl;
    let free = select(wm / w, (wll * wm - wl * wlm) / spread, spread > 1e-4 * w * wll);
    shift = min(free, highestOffset - offset);
  }
  let growth = select(0.0, (wlm - shift * wl) / wll, wll > 0.0);
  let error = products.z - shift * (2.0 * wm - shift * w) - growth * growth * wll;
  return Fit(scale + growth, offset + shift, error);
}

// The least and the greatest value.
fn extremes() -> vec2f {
  var low = values[0];
  var high = values[0];
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    low = min(low, values[quad]);
    high = max(high, values[quad]);
  }
  return vec2(min(min(low.x, low.y), min(low.z, low.w)), max(max(high.x, high.y), max(high.z, high.w)));
}

fn peakOf(range: vec2f) -> f32 {
  return select(range.y, range.x, -range.x > range.y);
}

// Start number i of 2·count without an offset.
fn scaleStart(i: u32, count: u32, wide: bool, range: vec2f) -> vec2f {
  let beyond = select(1.0 / highestLevel(), 0.15, IS_TABLE);
  let span = select(vec2(0.88, 1.0 + 0.6 * beyond), vec2(0.75, 1.0 + 1.2 * beyond), wide);
  let reach = mix(span.x, span.y, f32(i / 2u) / f32(count - 1u));
  return vec2(peakOf(range) / (select(lowestLevel(), highestLevel(), i % 2u == 1u) * reach), 0.0);
}

// Start number i of count² with an offset.
fn affineStart(i: u32, count: u32, wide: bool, range: vec2f, highestOffset: f32) -> vec2f {
  let low = min(range.x, highestOffset);
  let span = select(vec2(-0.3, 0.5), vec2(-0.05 * highestLevel() - 0.2, 0.8), wide);
  let past = mix(span.xx, span.yy, vec2f(vec2(i / count, i % count)) / f32(count - 1u));
  let scale = (range.y - low) / (highestLevel() + past.x + past.y);
  return vec2(scale, min(low + past.x * scale, highestOffset));
}

// Start 0 or 1, which hit the extremes exactly.
fn exactStart(i: u32, range: vec2f, highestOffset: f32) -> vec2f {
  let low = min(range.x, highestOffset);
  if (HAS_OFFSET) {
    return vec2((range.y - low) / (highestLevel() - f32(i)), low);
  }
  return vec2(peakOf(range) / select(lowestLevel(), highestLevel(), i == 1u), 0.0);
}

// The best scale and offset found, not yet rounded for storage.
fn fitGroup(wide: bool, highestOffset: f32) -> Fit {
  let range = extremes();
  let wideCount = select(min(32u + 2u * u32(highestLevel()), 160u), 48u, IS_TABLE);
  let count = select(select(8u, wideCount, wide), select(3u, 12u, wide), HAS_OFFSET);
  let starts = 2u + count * select(2u, count, HAS_OFFSET);
  var best = Fit(0.0, 0.0, NO_FIT);
  for (var i = 0u; i < starts + POLISHING_STEPS; i++) {
    var start = vec2(best.scale, best.offset);
    if (i < 2u) {
      start = exactStart(i, range, highestOffset);
    } else if (i < starts && HAS_OFFSET) {
      start = affineStart(i - 2u, count, wide, range, highestOffset);
    } else if (i < starts) {
      start = scaleStart(i - 2u, count, wide, range);
    }
    let fit = refit(start.x, start.y, highestOffset);
    if (fit.error < best.error) {
      best = fit;
    }
  }
  return best;
}
