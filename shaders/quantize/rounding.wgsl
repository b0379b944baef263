// Rounds each value by itself, for all levels but lattices. src/quantize/rounding.ts is its twin.

// include quantize/noise

fn roundToCodes(scaling: vec2f) {
  let inverse = inverseOf(scaling.x);
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    let positions = (values[quad] - select(0.0, scaling.y, HAS_OFFSET)) * inverse;
    if (STOCHASTIC) {
      let at = params.firstValue + indexOf(4u * quad) + vec4(0u, 1u, 2u, 3u);
      codes[quad] = randomCodes(positions, noiseAt(at, params.seed));
    } else if (!roundedByOwner) {
      codes[quad] = nearestCodes(positions);
    }
  }
}
