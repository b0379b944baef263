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
@group(0) @binding(2) var<storage, read_write> tiles: array<vec4u>;

const THREADS = 64u;
const RECORDS = THREADS / GROUPS;
const RECORD_WORDS = 4u * PIECES + 1u; // The spare word takes the zeros that spill past the end.

var<workgroup> records: array<atomic<u32>, RECORDS * RECORD_WORDS>;

var<private> thread: u32;
var<private> place: Place;
var<private> column: u32; // In the panel, of the thread's first value.
var<private> first: u32; // The same, in its block.
var<private> values: array<vec4f, QUADS>;

// Writes into bits of the thread's block that are still zero.
fn putBits(bit: u32, bits: u32) {
  let at = column % RECORD_SIZE / BLOCK_SIZE * BLOCK_BYTES * 8u + bit;
  let word = thread / GROUPS * RECORD_WORDS + at / 32u;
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

  for (var i = thread; i < RECORDS * PIECES; i += THREADS) {
    let stored = placeOfSlot(firstSlot + i % RECORDS);
    let at = i % RECORDS * RECORD_WORDS + i / RECORDS * 4u;
    if (stored.row / TILE_ROWS * TILE_ROWS < panel.rows) {
      let index = pieceIndex(stored, i / RECORDS);
      var piece = vec4(
        atomicLoad(&records[at]),
        atomicLoad(&records[at + 1u]),
        atomicLoad(&records[at + 2u]),
        atomicLoad(&records[at + 3u]),
      );
      if (CODES_GIVEN) {
        piece |= tiles[index]; // The scales are there already.
      }
      tiles[index] = piece;
    }
  }
}
