// Encodes a panel of row-major f32 into tiles. One thread owns one group of values. A workgroup
// assembles a few records in its own memory, and then stores them together.
//
// It calls `fn encode()`, which reads `values` and calls `putBits` with offsets into the thread's
// block. A float format defines that itself, and steps.wgsl defines it for all the others.

// include tensors/tiles
// include quantize/faults

struct Params {
  firstValue: u32, // The position in the tensor of the panel's first value.
  best: u32, // 1 if the long search follows the short one.
  seed: u32, // For stochastic rounding.
}

@group(0) @binding(1) var<uniform> params: Params;
// Not vectors, since four threads may each write one word of four.
@group(0) @binding(2) var<storage, read_write> tiles: array<array<u32, 4>>;

const THREADS = 64u;
const RECORDS = THREADS / GROUPS;
const RECORD_STRIDE = (RECORD_WORDS + 1u) | 1u; // A spare word takes the zeros that spill past the end.

var<workgroup> records: array<atomic<u32>, RECORDS * RECORD_STRIDE>;

var<private> thread: u32;
var<private> place: Place;
var<private> column: u32; // In the panel, of the thread's first value.
var<private> first: u32; // The same, in its block.
var<private> values: array<vec4f, QUADS>;

// Writes into bits of the thread's block that are still zero.
fn putBits(bit: u32, bits: u32) {
  let at = column % RECORD_SIZE / BLOCK_SIZE * BLOCK_BYTES * 8u + bit;
  let word = thread / GROUPS * RECORD_STRIDE + at / 32u;
  atomicOr(&records[word], bits << (at % 32u));
  if (at % 32u != 0u) {
    atomicOr(&records[word + 1u], bits >> (32u - at % 32u));
  }
}

// The four codes side by side, `stride` bits apart.
fn packed(codes: vec4u, stride: u32) -> u32 {
  return codes.x | (codes.y << stride) | (codes.z << (2u * stride)) | (codes.w << (3u * stride));
}

// How many of the row's values there are from the thread's value i on.
fn remaining(i: u32) -> i32 {
  return select(0, i32(panel.cols) - i32(column + i), place.row < panel.rows);
}

// The index in the panel of the thread's value i.
fn indexOf(i: u32) -> u32 {
  return place.row * panel.cols + column + i;
}

// The magnitude of the thread's largest value, as bits.
fn peakMagnitude() -> u32 {
  var peaks = vec4u();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    peaks = max(peaks, bitcast<vec4u>(values[quad]) & vec4(MAGNITUDE));
  }
  return max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
}

// Reports as `fault` each of the thread's values whose magnitude, as bits, is in [least, greatest].
fn reportEach(fault: u32, least: u32, greatest: u32) {
  for (var i = 0u; i32(i) < min(remaining(0u), i32(GROUP_SIZE)); i++) {
    if (magnitudeOf(floatAt(indexOf(i))) - least <= greatest - least) {
      report(fault, indexOf(i));
    }
  }
}

// The word for `at` among the tiles, which the workgroup has assembled at `source`.
fn finishedWord(at: vec2u, source: u32) -> u32 {
  if (CODES_GIVEN) {
    return atomicLoad(&records[source]) | tiles[at.x][at.y]; // The scales are there already.
  }
  return atomicLoad(&records[source]);
}

// The workgroup's copy of the record begins at `start`.
fn storePiece(stored: Place, piece: u32, start: u32) {
  let index = pieceIndex(stored, piece);
  var words: array<u32, 4>;
  for (var i = 0u; i < 4; i++) { // unrolled
    words[i] = finishedWord(vec2(index, i), start + 4u * piece + i);
  }
  tiles[index] = words;
}

fn storeLooseWords(stored: Place, start: u32) {
  for (var i = 0u; i < LOOSE_WORDS; i++) { // unrolled
    let at = whereIs(stored, 4u * PIECES + i);
    tiles[at.x][at.y] = finishedWord(at, start + 4u * PIECES + i);
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  thread = local;
  let firstSlot = (panel.firstWorkgroup + id.x) * RECORDS;
  place = placeOfSlot(firstSlot + thread / GROUPS);
  column = place.record * RECORD_SIZE + thread % GROUPS * GROUP_SIZE;
  first = thread % GROUPS * GROUP_SIZE % BLOCK_SIZE;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    values[quad] = quadAt(indexOf(4u * quad), remaining(4u * quad));
  }
  prepareLevels(thread, THREADS);
  if (peakMagnitude() >= INFINITY) {
    reportEach(INFINITE, INFINITY, INFINITY);
    reportEach(NOT_A_NUMBER, INFINITY + 1u, MAGNITUDE);
  }
  encode();
  workgroupBarrier();

  // Neighbouring threads store the same piece of neighbouring records. Loose words count as one.
  for (var i = thread; i < RECORDS * ((RECORD_WORDS + 3u) / 4u); i += THREADS) {
    let stored = placeOfSlot(firstSlot + i % RECORDS);
    let start = i % RECORDS * RECORD_STRIDE;
    if (stored.row / TILE_ROWS * TILE_ROWS >= panel.rows) {
      continue;
    }
    if (i / RECORDS < PIECES) {
      storePiece(stored, i / RECORDS, start);
    } else {
      storeLooseWords(stored, start);
    }
  }
}
