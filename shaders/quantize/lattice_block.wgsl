// The scales of a lattice format's block, which its threads choose together, and the packing of its
// codes. src/formats/lattice/choose_scales.ts is its twin, and explains the search.

// include quantize/across_groups
// include quantize/packing

// On each side, something for each of a group's scales.
alias ByScale = array<array<vec4f, SCALE_QUADS>, 2>;

const OCTETS = QUADS / 2u;

// Four of the odd numbers that a group's scale can stand for.
fn oddNumbers(quad: u32) -> vec4f {
  return vec4(1.0, 3.0, 5.0, 7.0) + f32(8u * quad);
}

// The scale that the thread's group probably wants.
fn guessScale() -> f32 {
  var squares = 0.0;
  var weights = 0.0;
  var least = NO_FIT;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let weight = importanceOf(column + 4u * quad + vec4(0u, 1u, 2u, 3u));
    let held = min(abs(values[quad]), vec4(1e12)); // Enough to overflow f16, and not f32.
    squares += dot(weight, held * held);
    weights += total(weight);
    least = min(least, min(min(held.x, held.y), min(held.z, held.w)));
  }
  let byEnds = max(bitcast<f32>(peakMagnitude()) / REACH, least / FLAT_LEVEL);
  return max(sqrt(squares / weights) / TYPICAL_LEVEL, byEnds);
}

// Under each scale, the least of s·energy − pull over all points.
fn leastCosts(goal: Goal) -> ByScale {
  var least: ByScale;
  for (var side = 0u; side < SIDES; side++) { // unrolled
    for (var quad = 0u; quad < SCALE_QUADS; quad++) { // unrolled
      least[side][quad] = vec4(NO_FIT);
    }
  }
  for (var index = 0u; index < POINTS; index++) {
    let moments = momentsOf(goal, index);
    for (var side = 0u; side < SIDES; side++) { // unrolled
      for (var quad = 0u; quad < SCALE_QUADS; quad++) { // unrolled
        let costs = oddNumbers(quad) * moments.energy[side] - moments.pull[side];
        least[side][quad] = min(least[side][quad], costs);
      }
    }
  }
  return least;
}

// What was chosen for the thread's group.
struct GroupChoice {
  blockScale: u32, // The bits of the f16.
  scale: u32,
  scaling: vec2f, // With the group's shift in place of an offset.
}

fn chooseLatticeScales() -> GroupChoice {
  let ideal = blockPeak(vec2(guessScale())).x / (UNIT * f32(8u * SCALE_QUADS - 1u));
  if (first == 0u && overflowsHalf(ideal)) {
    reportOverflow();
  }
  let step = nearestHalf(ideal) * UNIT;
  var errors: ByScale; // Only a group's shift keeps the sides apart.
  for (var octet = 0u; octet < OCTETS; octet++) {
    let least = leastCosts(goalOf(octetIn(octet, step), weightsOf(octet)));
    for (var quad = 0u; quad < SCALE_QUADS; quad++) { // unrolled
      let one = oddNumbers(quad) * least[0][quad];
      let other = oddNumbers(quad) * least[1][quad];
      errors[0][quad] += select(select(one + other, min(one, other), SHIFTED), one, GROUP_SHIFT);
      errors[1][quad] += other;
    }
  }
  var best = vec2u(); // The side and the scale.
  for (var side = 0u; side <= u32(GROUP_SHIFT); side++) {
    for (var scale = 0u; scale < 4u * SCALE_QUADS; scale++) {
      if (errors[side][scale / 4u][scale % 4u] < errors[best.x][best.y / 4u][best.y % 4u]) {
        best = vec2(side, scale);
      }
    }
  }
  let scaling = vec2(step * f32(2u * best.y + 1u), select(SHIFT, -SHIFT, best.x == 1u));
  return GroupChoice(toHalf(nearestHalf(ideal)), best.y, scaling);
}

// The same, for a block that opens with its scale, which this stores.
fn chooseUnderOpeningHalf() -> GroupChoice {
  let group = chooseLatticeScales();
  putBits(0u, group.blockScale);
  return group;
}

// The index of the point of one of the thread's quads.
fn indexAt(quad: u32) -> u32 {
  return codes[quad].x % POINTS;
}

// The flips of one of the thread's octets, a bit for each value.
fn flipsAt(octet: u32) -> u32 {
  let low = packed(codes[2u * octet] >> vec4(INDEX_BITS), 1u);
  return low | (packed(codes[2u * octet + 1u] >> vec4(INDEX_BITS), 1u) << 4u);
}

// Stores `bits` bits of each point's index, from bit `lowBit` up, `stride` bits apart. `start` is
// the bit at which the thread's own begin.
fn putIndexes(start: u32, stride: u32, bits: u32, lowBit: u32) {
  for (var point = 0u; point < QUADS / POINT_QUADS; point++) {
    putBits(start + stride * point, extractBits(indexAt(POINT_QUADS * point), lowBit, bits));
  }
}

// Likewise the first `bits` flips of each octet.
fn putFlips(start: u32, stride: u32, bits: u32) {
  for (var octet = 0u; octet < OCTETS; octet++) {
    putBits(start + stride * octet, extractBits(flipsAt(octet), 0u, bits));
  }
}
