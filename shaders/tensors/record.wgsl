// What a format's `decode` section builds on. It defines, for the block that starts at byte `block` of
// the current record, and for a multiple of four `i`:
//
//   fn scaling(block: u32, i: u32) -> vec2f   the scale and offset of the group that holds value i
//   fn levels(block: u32, i: u32) -> vec4f    the levels of values i to i + 3
//
// A format with an offset includes the section `from-codes`, and defines in place of `levels`
//
//   fn codes(block: u32, i: u32) -> Codes     the striped codes of values i to i + 3
//
// A kernel sets `place` and includes one of the two ways to read the record.

// section shared
// include tensors/tiles

@group(0) @binding(2) var<storage, read> tiles: array<vec4u>;

var<private> place: Place;

// Four codes of `bits` bits, at the given bits of a word.
struct Codes {
  word: u32,
  at: vec4u,
  bits: u32,
}

fn storedWord(place: Place, i: u32) -> u32 {
  let at = whereIs(place, i);
  return tiles[at.x][at.y];
}

fn bitsAt(bit: u32) -> u32 {
  let low = recordWord(bit / 32u);
  let high = recordWord(min(bit / 32u + 1u, RECORD_WORDS - 1u));
  return select((low >> (bit % 32u)) | (high << (32u - bit % 32u)), low, bit % 32u == 0u);
}

fn wordAt(byte: u32) -> u32 {
  return bitsAt(8u * byte);
}

fn halfAt(byte: u32) -> f32 {
  return unpack2x16float(recordWord(byte / 4u))[byte / 2u % 2u];
}

fn bitFieldAt(byte: u32, shift: u32, bits: u32) -> u32 {
  return (recordWord(byte / 4u) >> (byte % 4u * 8u + shift)) & ((1u << bits) - 1u);
}

// A small integer less `zero`. The GPU's own conversion runs at a fraction of this speed.
fn floatOf(integer: u32, zero: f32) -> f32 {
  return bitcast<f32>(integer | (0x4b000000u + panel.zero)) - (0x1p23f + zero);
}

// Item i of one of ggml's striped arrays (see src/formats/ggml/block.ts).
fn stripedItem(start: u32, lanes: u32, bits: u32, i: u32) -> u32 {
  let bit = i / lanes * bits;
  return bitFieldAt(start + lanes * (bit / 8u) + i % lanes, bit % 8u, bits);
}

// Items i to i + 3 of a striped array with four lanes or more.
fn striped(start: u32, lanes: u32, bits: u32, i: u32) -> Codes {
  let bit = i / lanes * bits;
  let word = wordAt(start + lanes * (bit / 8u) + i % lanes);
  return Codes(word, vec4(0u, 8u, 16u, 24u) + bit % 8u, bits);
}

// Items i to i + 3 of a plain array of single bits, spread over four bytes.
fn spreadBits(start: u32, i: u32) -> Codes {
  return Codes(bitFieldAt(start + i / 8u, i % 8u, 4u) * 0x2040810u, vec4(4u, 12u, 20u, 28u), 1u);
}

// The word of striped codes, shifted so that the first of them starts at bit `at`.
fn movedTo(codes: Codes, at: u32) -> u32 {
  return select(codes.word << (at - codes.at.x), codes.word >> (codes.at.x - at), codes.at.x > at);
}

// Striped codes whose low and high bits lie apart.
fn joined(low: Codes, high: Codes) -> Codes {
  // Written so, with a mask that the compiler cannot know, it is one instruction on NVIDIA's GPUs.
  let mask = 0x01010101u * ((1u << low.bits) - 1u) + panel.zero;
  let above = movedTo(high, low.bits);
  let word = above ^ ((movedTo(low, 0u) ^ above) & mask);
  return Codes(word, vec4(0u, 8u, 16u, 24u), low.bits + high.bits);
}

// The scaling and the levels of value i of the record.
fn scalingAt(i: u32) -> vec2f {
  return scaling(i / BLOCK_SIZE * BLOCK_BYTES, i % BLOCK_SIZE);
}

fn levelsAt(i: u32) -> vec4f {
  return levels(i / BLOCK_SIZE * BLOCK_BYTES, i % BLOCK_SIZE);
}

fn scaled(levels: vec4f, scaling: vec2f) -> vec4f {
  if (!SCALED) {
    return levels;
  }
  if (HAS_OFFSET) {
    return scaling.x * levels + scaling.y;
  }
  return scaling.x * levels;
}

// Values i to i + 3 of the record.
fn valuesAt(i: u32) -> vec4f {
  return scaled(levelsAt(i), scalingAt(i));
}

// section from-codes
fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(codes(block, i));
}

// The codes of values i to i + 3 of the record, one to a byte.
fn codeBytesAt(i: u32) -> u32 {
  let four = codes(i / BLOCK_SIZE * BLOCK_BYTES, i % BLOCK_SIZE);
  return movedTo(four, 0u) & (0x01010101u * ((1u << four.bits) - 1u));
}

// section in-memory
// For kernels that read a few values, at places known only when they run.
// include tensors/record#shared

// Makes the record that holds a column the current one, and returns the column's index in it. That
// is a multiple of `step`, which the compiler then knows. Places past the edges come back inside.
fn moveTo(row: u32, col: u32, step: u32) -> u32 {
  place = Place(min(row, panel.rows - 1u), min(col / RECORD_SIZE, panel.records - 1u));
  return col % RECORD_SIZE / step * step;
}

fn recordWord(i: u32) -> u32 {
  return storedWord(place, i);
}

// section in-registers
// For kernels that go through whole records unrolled, so that every index is a constant. A thread
// holds one record of each of THREAD_ROWS rows.
// include tensors/record#shared

var<private> places: array<Place, THREAD_ROWS>;
var<private> records: array<array<vec4u, (RECORD_WORDS + 3u) / 4u>, THREAD_ROWS>;
// These two are known at every read when the kernel is compiled.
var<private> current: u32;
var<private> loaded: bool;

fn loadRecords() {
  for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
    for (var piece = 0u; piece < PIECES; piece++) { // unrolled
      records[i][piece] = tiles[pieceIndex(places[i], piece)];
    }
    for (var word = 0u; word < LOOSE_WORDS; word++) { // unrolled
      records[i][PIECES][word] = storedWord(places[i], 4u * PIECES + word);
    }
  }
  loaded = true;
}

// Makes one of the thread's records the current one.
fn turnTo(i: u32) {
  current = i;
  place = places[i];
}

// Makes later reads go to memory, so that their indices need not be constants.
fn unloadRecord() {
  loaded = false;
}

fn recordWord(i: u32) -> u32 {
  if (loaded) {
    return records[current][i / 4u][i % 4u];
  }
  return storedWord(place, i);
}
