// ggml's three rules, bit for bit. src/formats/ggml/reference.ts is its twin. Each rule sets `codes`
// and returns the scale and the offset.
//
// Divisions are done in integers. Products and sums are the hardware's, kept apart by `opaque`, and
// a block of tiny values is first lifted clear of the subnormals, which the hardware would flush.

// include quantize/single_scale
// include quantize/lift

// 1/scale, for lifted values. It is infinite where ggml's is, and ggml then stores code 0.
struct Inverse {
  value: f32,
  finite: bool,
}

fn exactInverse(scale: f32, lift: f32) -> Inverse {
  let inverse = divide(1.0, scale);
  let finite = magnitudeOf(inverse) < INFINITY;
  return Inverse(select(0.0, inverse * select(1.0, 1.0 / LIFT, lift > 1.0), finite), finite);
}

// code = trunc(value·inverse + bias), at most `highest`.
fn truncateAll(low: f32, inverse: Inverse, bias: f32, highest: u32) {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let scaled = opaque(select(values[quad], opaque(values[quad] - low), HAS_OFFSET) * inverse.value);
    codes[quad] = min(vec4u(scaled + bias), vec4(select(0u, highest, inverse.finite)));
  }
}

fn signedPeakRule() -> vec2f {
  let lift = liftIfTiny();
  var peak = 0.0;
  for (var i = 0u; i < GROUP_SIZE; i++) { // unrolled
    let value = values[i / 4u][i % 4u];
    peak = select(peak, value, abs(value) > abs(peak));
  }
  let scale = divide(peak, LOWEST * lift);
  truncateAll(0.0, exactInverse(scale, lift), 0.5 - LOWEST, u32(HIGHEST - LOWEST));
  return vec2(scale, 0.0);
}

fn rangeRule() -> vec2f {
  let lift = liftIfTiny();
  let range = extremes();
  // Of several equal least values ggml keeps the first, which matters between 0 and -0.
  var low = 0u;
  for (var i = 0u; i < GROUP_SIZE; i++) { // unrolled
    let value = values[QUADS - 1u - i / 4u][3u - i % 4u];
    low = select(low, bitcast<u32>(value), value == range.x);
  }
  let scale = divide(abs(range.y - range.x), HIGHEST * lift);
  truncateAll(range.x, exactInverse(scale, lift), 0.5, u32(HIGHEST));
  return vec2(scale, bitcast<f32>(select(low, low & SIGN, lift > 1.0)));
}

fn magnitudeRule() -> vec2f {
  let lift = liftIfTiny();
  let scale = divide(bitcast<f32>(peakMagnitude()), HIGHEST * lift);
  let inverse = exactInverse(scale, lift).value;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let scaled = opaque(values[quad] * inverse);
    // Doubling is exact, so this rounds half away from zero without a rounded sum.
    let doubled = vec4i(2.0 * scaled);
    codes[quad] = bitcast<vec4u>((doubled + 1 + (doubled >> vec4(31u))) >> vec4(1u)) & vec4(255u);
  }
  return vec2(scale, 0.0);
}

// `chooseScales` from what a rule chose. The search, if it is asked for, may find better.
fn chooseByRule(scaling: vec2f) -> vec2f {
  roundedByOwner = true;
  if (!SEARCH || overflowsHalf(scaling.x) || overflowsHalf(scaling.y) || nearestHalf(scaling.x) == 0.0) {
    return putScaling(scaling);
  }
  prepareSearch();
  let stored = vec2(nearestHalf(scaling.x), nearestHalf(scaling.y));
  var error = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let levels = vec4f(bitcast<vec4i>((codes[quad] - ZERO_CODE) << vec4(24u)) >> vec4(24u));
    let miss = values[quad] - stored.y - stored.x * levels;
    error += weights[quad] * miss * miss;
  }
  let byRule = Fit(stored.x, stored.y, total(error));
  // The rule's codes wait out the search in a quarter of the registers.
  var waiting: array<u32, QUADS>;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    waiting[quad] = packed(codes[quad], 8u) ^ panel.zero;
  }
  let best = improve(byRule, 1u);
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    codes[quad] = unpack4xU8(waiting[quad]);
  }
  roundedByOwner = !(best.error < byRule.error);
  return putScaling(vec2(best.scale, best.offset));
}
