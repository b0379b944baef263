// Levels that are points of a lattice, which each workgroup copies. src/formats/lattice/lattice.ts is
// its twin, and pack_points.ts lays out the table.

// section points
// include common/integer_levels#in-place

const POINTS = 1u << INDEX_BITS;
const SHIFT = 0.125;

@group(0) @binding(4) var<storage, read> table: array<vec4u>;

var<workgroup> pointWords: array<u32, POINT_WORDS * POINTS>;

fn prepareLevels(thread: u32, threads: u32) {
  for (var i = thread; i < POINT_WORDS * POINTS / 4u; i += threads) {
    let four = table[i];
    for (var lane = 0u; lane < 4u; lane++) { // unrolled
      pointWords[4u * i + lane] = four[lane];
    }
  }
  workgroupBarrier();
}

// One quad of a ternary point, plus `shift`. `zero` is 0: see `codesLess`.
fn ternaryQuad(index: u32, quad: u32, shift: f32, zero: u32) -> vec4f {
  let at = vec4(3u, 6u, 9u, 12u) + 16u * quad;
  return codesLess(pointWords[index], at, 2u, vec4(1.0 - shift), zero);
}

// One quad of a point of magnitudes, as two pairs of f16 that lack their two highest bits.
fn magnitudePairs(index: u32, quad: u32) -> vec2u {
  let word = pointWords[quad % POINT_WORDS * POINTS + index];
  return vec2(word, (word >> 8u) | (word << 24u)) & vec2(0x1fe01fe0u);
}

const HIGH_EXPONENTS = 0x40004000u;

fn fromPairs(pairs: vec2u) -> vec4f {
  return vec4(unpack2x16float(pairs.x), unpack2x16float(pairs.y));
}

// section decode
// include common/lattice_levels#points
const SCALED = true;

// Values i to i + 3, from their point and the flip of its shift.
fn shiftedLevels(index: u32, flip: u32, i: u32) -> vec4f {
  return ternaryQuad(index, i / 4u % 2u, select(SHIFT, -SHIFT, flip == 1u), panel.zero);
}

// Values i to i + 3, from their point and their octet's signs. One product puts two signs in place.
fn signedLevels(index: u32, signs: u32, i: u32) -> vec4f {
  let spread = signs * (vec2(0x40008000u, 0x10002000u) >> vec2(i % 8u));
  let high = (spread & vec2(0x80008000u)) | vec2(HIGH_EXPONENTS + panel.zero);
  return fromPairs(magnitudePairs(index, i / 4u) | high);
}

// Eight signs from seven, so that an even number is negative. Bits above the eighth mean nothing.
fn evenSigns(seven: u32) -> u32 {
  return seven | (countOneBits(seven) << 7u);
}

// The scaling of a group with this scale of its own.
fn oddScaling(blockScale: f32, groupScale: u32) -> vec2f {
  return vec2(blockScale * (2.0 * UNIT) * (floatOf(groupScale, 0.0) + 0.5), 0.0);
}

// section nearest
// Finds the nearest points by trying them all, so that every thread reads the same one.
//
// Each is tried on two sides at once. Those are an octet's two quads if a point has four values, or
// else the two shifts if there are any. Otherwise there is only the first side.
// include common/lattice_levels#points

alias Octet = array<vec4f, 2>;

// An octet in units of its scale, as the points must match it.
struct Goal {
  pulls: Octet, // Each value times its weight, and less its sign if that is stored apart.
  weights: Octet,
  flips: array<vec4u, 2>,
}

// On each side, a point under scale s leaves the error 2s·(s·energy − pull), plus a constant.
struct Moments {
  energy: vec2f,
  pull: vec2f,
}

// If the parity is wrong, the value that loses least by it takes the wrong sign.
fn goalOf(values: Octet, weights: Octet) -> Goal {
  var goal = Goal(Octet(weights[0] * values[0], weights[1] * values[1]), weights, array<vec4u, 2>());
  if (SHIFTED) {
    return goal;
  }
  var cheapest = 0u;
  var least = abs(goal.pulls[0].x);
  var negatives = 0u;
  for (var i = 0u; i < 8u; i++) { // unrolled
    let pull = goal.pulls[i / 4u][i % 4u];
    negatives += u32(pull < 0.0);
    cheapest = select(cheapest, i, abs(pull) < least);
    least = min(least, abs(pull));
  }
  let wrong = select(8u, cheapest, EVEN_SIGNS && negatives % 2u == 1u);
  for (var quad = 0u; quad < 2u; quad++) { // unrolled
    let flips = (goal.pulls[quad] < vec4f()) != (4u * quad + vec4(0u, 1u, 2u, 3u) == vec4(wrong));
    goal.flips[quad] = vec4u(flips);
    goal.pulls[quad] = select(goal.pulls[quad], -goal.pulls[quad], flips);
  }
  return goal;
}

fn quadOf(index: u32, quad: u32, shift: f32) -> vec4f {
  if (SHIFTED) {
    return ternaryQuad(index, quad, shift, 0u);
  }
  return fromPairs(magnitudePairs(index, quad) | vec2(HIGH_EXPONENTS));
}

fn momentsOf(goal: Goal, index: u32) -> Moments {
  var moments = Moments();
  for (var side = 0u; side < SIDES; side++) { // unrolled
    for (var part = 0u; part < POINT_QUADS; part++) { // unrolled
      let quad = select(part, side, POINT_QUADS == 1u);
      let levels = quadOf(index, quad, select(SHIFT, -SHIFT, side == 1u));
      moments.energy[side] += dot(goal.weights[quad] * 0.5, levels * levels);
      moments.pull[side] += dot(goal.pulls[quad], levels);
    }
  }
  return moments;
}

// An octet's codes, and the levels that they stand for.
struct Rounded {
  codes: array<vec4u, 2>,
  levels: Octet,
}

// `values` are in units of their scale, and `shift` is their group's, if it has one.
fn roundOctet(values: Octet, weights: Octet, shift: f32) -> Rounded {
  let goal = goalOf(values, weights);
  var least = vec2(0x1p127f);
  var nearest = vec2u();
  for (var index = 0u; index < POINTS; index++) {
    let moments = momentsOf(goal, index);
    let costs = moments.energy - moments.pull;
    nearest = select(nearest, vec2(index), costs < least);
    least = min(least, costs);
  }
  let down = SHIFTED && select(least.y < least.x, shift < 0.0, GROUP_SHIFT);
  var rounded: Rounded;
  for (var quad = 0u; quad < 2u; quad++) { // unrolled
    let index = select(nearest.x, nearest.y, down || (POINT_QUADS == 1u && quad == 1u));
    let levels = quadOf(index, quad, select(SHIFT, -SHIFT, down));
    rounded.codes[quad] = vec4(index) | ((goal.flips[quad] | vec4(u32(down))) << vec4(INDEX_BITS));
    rounded.levels[quad] = select(levels, -levels, goal.flips[quad] == vec4(1u));
  }
  return rounded;
}

// section encode
// include common/lattice_levels#nearest

// One of the thread's octets, in units of `scale`.
fn octetIn(octet: u32, scale: f32) -> Octet {
  return Octet(values[2u * octet] * inverseOf(scale), values[2u * octet + 1u] * inverseOf(scale));
}

fn weightsOf(octet: u32) -> Octet {
  let at = column + 8u * octet + vec4(0u, 1u, 2u, 3u);
  return Octet(importanceOf(at), importanceOf(at + 4u));
}

// In place of an offset, `scaling` has the group's shift.
fn roundToCodes(scaling: vec2f) {
  for (var octet = 0u; octet < QUADS / 2u; octet++) {
    let rounded = roundOctet(octetIn(octet, scaling.x), weightsOf(octet), scaling.y);
    codes[2u * octet] = rounded.codes[0];
    codes[2u * octet + 1u] = rounded.codes[1];
  }
}
