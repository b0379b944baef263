// The grid of src/bounded/grid.ts. The exact functions use integers alone. Most f32 values take a
// short cut through floats instead, whose result no way of rounding, fusing or flushing can change.
// Nothing here loops, since lavapipe counts all the iterations of a thread.

struct GridParams {
  step: u32,
  unitShift: u32,
  // The even cells end at this biased exponent, and at this index.
  evenExponents: u32,
  evenCellsLow: u32,
  evenCellsHigh: u32,
  fillLow: u32,
  fillHigh: u32,
  fillMaskLow: u32,
  fillMaskHigh: u32,
  // The short cut ends at this magnitude and at this cell. Both are 0 if `spacing` is extreme.
  quickEnd: u32,
  quickCells: u32,
  spacing: f32,
  inverseSpacing: f32,
}

struct Hole {
  bits: vec2<u32>,
  vacated: vec2<u32>,
}

struct ClampedCell {
  index: vec2<u32>,
  bits: vec2<u32>,
}

// A cell is `factor << shift` floats wide.
struct Segment {
  start: vec2<u32>,
  last: vec2<u32>,
  index: vec2<u32>,
  factor: u32,
  shift: u32,
}

const HOLE_KINDS = 5u;

struct GridTable {
  holeIndex: vec2<u32>,
  holes: array<Hole, HOLE_KINDS>,
  // One that is not needed has the index of a hole.
  clampedCells: array<ClampedCell, 2>,
  // The last one is repeated to fill the array.
  segments: array<Segment, 8>,
}

@group(0) @binding(8) var<uniform> grid: GridParams;
@group(0) @binding(9) var<storage, read> gridTable: GridTable;

fn signBit() -> Word { return shiftUp(widen(1u), VALUE_BITS - 1u); }
fn negated(a: Word) -> Word { return minus(Word(), a); }

fn isFill(bits: Word) -> bool {
  let differing = bits ^ word(vec2(grid.fillLow, grid.fillHigh));
  return same(differing & word(vec2(grid.fillMaskLow, grid.fillMaskHigh)), Word());
}

fn isHole(index: Word) -> bool {
  return below(minus(index, word(gridTable.holeIndex)), widen(HOLE_KINDS));
}

fn holeAt(index: Word) -> Hole {
  return gridTable.holes[halvesOf(index).x - gridTable.holeIndex.x];
}

// The result of the short cut, and whether it is certain. It has no branch, so a kernel can guess
// many values and branch once for the exact path. A hole is never certain.
struct Guess { result: Word, sure: bool }

// `cell * spacing` is exact, and rounding is monotonic. So if the computed distance from that
// centre is below half the spacing, the true distance is too, and the cell is the right one.
fn guessIndex(bits: Word) -> Guess {
  if (VALUE_BITS != 32u) { return Guess(Word(), false); }
  let pattern = halvesOf(bits).x;
  let value = bitcast<f32>(pattern);
  let cell = round(value * grid.inverseSpacing);
  let near = abs(value - cell * grid.spacing) < 0.5 * grid.spacing;
  // Adding 1.5 × 2²³ leaves a whole number in the low bits.
  let index = bitcast<u32>(cell + 12582912.0) - 0x4b400000u;
  return Guess(widen(index), near & ((pattern & 0x7fffffffu) < grid.quickEnd) & !isFill(bits));
}

fn guessValue(index: Word) -> Guess {
  if (VALUE_BITS != 32u) { return Guess(Word(), false); }
  let cell = i32(halvesOf(index).x);
  let bits = widen(bitcast<u32>(f32(cell) * grid.spacing));
  return Guess(bits, (u32(abs(cell)) < grid.quickCells) & !isFill(bits));
}

// The index of a bit pattern.
fn indexOf(bits: Word) -> Word {
  let guess = guessIndex(bits);
  if (guess.sure) { return guess.result; }
  return exactIndexOf(bits);
}

// The bit pattern that an index stands for.
fn valueOf(index: Word) -> Word {
  let guess = guessValue(index);
  if (guess.sure) { return guess.result; }
  return exactValueOf(index);
}

fn exactIndexOf(bits: Word) -> Word {
  let magnitude = bits & ~signBit();
  let exponent = halvesOf(shiftDown(magnitude, MANTISSA_BITS)).x;
  let binade = max(exponent, 1u) - 1u;
  let significand = minus(magnitude, shiftUp(widen(binade), MANTISSA_BITS));
  let units = shiftDown(significand, min(grid.unitShift - binade, WORD_BITS - 1u));
  let cell = over(plus(units, widen(grid.step / 2u)), grid.step);
  var index = select(negated(cell), cell, same(bits, magnitude));
  if (!below(magnitude, word(gridTable.segments[0].start))) {
    var at = 0u;
    for (var i = 0u; i < 3; i++) { // unrolled
      at += select(4u >> i, 0u, below(magnitude, word(gridTable.segments[at + (4u >> i)].start)));
    }
    let segment = gridTable.segments[at];
    let floats = minus(magnitude, word(segment.start));
    let cell = plus(word(segment.index), over(shiftDown(floats, segment.shift), segment.factor));
    index = select(select(~cell, negated(cell), grid.step > 0u), cell, same(bits, magnitude));
  }
  if (isHole(index)) { index = word(holeAt(index).vacated); }
  for (var kind = 0u; kind < HOLE_KINDS; kind++) { // unrolled
    let found = select(same(bits, word(gridTable.holes[kind].bits)), isFill(bits), kind == 0u);
    index = select(index, plus(word(gridTable.holeIndex), widen(kind)), found);
  }
  return index;
}

fn isEven(cell: Word) -> bool {
  return below(cell, word(vec2(grid.evenCellsLow, grid.evenCellsHigh)));
}

fn evenCentre(cell: Word) -> Word {
  let one = widen(1u);
  let units = least(times(cell, grid.step), minus(shiftUp(one, MANTISSA_BITS + 1u), one));
  let shift = min(MANTISSA_BITS + 1u - bitLength(units), grid.unitShift);
  let bits = plus(shiftUp(widen(grid.unitShift - shift), MANTISSA_BITS), shiftUp(units, shift));
  let last = minus(shiftUp(widen(grid.evenExponents), MANTISSA_BITS), one);
  return select(least(bits, last), Word(), same(cell, Word()));
}

fn exactValueOf(stored: Word) -> Word {
  if (isHole(stored)) { return word(holeAt(stored).bits); }
  for (var end = 0u; end < 2; end++) { // unrolled
    let clamped = gridTable.clampedCells[end];
    if (same(stored, word(clamped.index))) { return word(clamped.bits); }
  }
  var index = stored;
  for (var kind = 0u; kind < HOLE_KINDS; kind++) { // unrolled
    let moved = same(stored, word(gridTable.holes[kind].vacated));
    index = select(index, plus(word(gridTable.holeIndex), widen(kind)), moved);
  }
  let cell = select(index, select(~index, negated(index), grid.step > 0u), isNegative(index));
  var bits = evenCentre(cell);
  if (!isEven(cell)) {
    var at = 0u;
    for (var i = 0u; i < 3; i++) { // unrolled
      at += select(4u >> i, 0u, below(cell, word(gridTable.segments[at + (4u >> i)].index)));
    }
    let segment = gridTable.segments[at];
    let edge = shiftUp(times(minus(cell, word(segment.index)), segment.factor), segment.shift);
    let half = shiftDown(shiftUp(widen(segment.factor), segment.shift), 1u);
    bits = least(plus(word(segment.start), plus(edge, half)), word(segment.last));
  }
  bits |= select(Word(), signBit(), isNegative(index));
  if (!isFill(bits)) { return bits; }
  return select(minus(bits, widen(1u)), widen(1u), same(bits, Word()));
}
