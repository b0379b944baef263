// Moves bytes between the host's rows, which may start anywhere in a word, and the tiles.
// One thread writes one word, gathering its four bytes.

// section kernel
// include tensors/tiles

struct Params {
  rowBytes: u32,
  words: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let word = (panel.firstWorkgroup + id.x) * 256u + thread;
  if (word < params.words) {
    let at = 4u * word;
    store(word, byte(at) | (byte(at + 1u) << 8u) | (byte(at + 2u) << 16u) | (byte(at + 3u) << 24u));
  }
}

// section tile
// include tensors/reorder#kernel

@group(0) @binding(2) var<storage, read> rows: array<u32>;
@group(0) @binding(3) var<storage, read_write> tiles: array<u32>;

fn byte(at: u32) -> u32 {
  const TILE_BYTES = 4u * RECORD_WORDS * TILE_ROWS; // Of one record of each row.
  let inTile = at % TILE_BYTES;
  let shift = select(4u, 2u, inTile >= 16u * PIECES * TILE_ROWS); // Pieces, then loose words.
  let place = placeOfSlot(at / TILE_BYTES * TILE_ROWS + (inTile >> shift) % TILE_ROWS);
  let inRecord = (((inTile >> shift) / TILE_ROWS) << shift) + extractBits(at, 0u, shift);
  let inRow = place.record * RECORD_BYTES + inRecord;
  if (place.row >= panel.rows || inRecord >= RECORD_BYTES || inRow >= params.rowBytes) {
    return 0u;
  }
  let source = place.row * params.rowBytes + inRow;
  return extractBits(rows[source / 4u], source % 4u * 8u, 8u);
}

fn store(index: u32, word: u32) {
  tiles[index] = word;
}

// section untile
// include tensors/reorder#kernel

@group(0) @binding(2) var<storage, read> tiles: array<u32>;
@group(0) @binding(3) var<storage, read_write> rows: array<u32>;

fn byte(at: u32) -> u32 {
  let inRow = at % params.rowBytes;
  let inRecord = inRow % RECORD_BYTES;
  let word = whereIs(Place(at / params.rowBytes, inRow / RECORD_BYTES), inRecord / 4u);
  return extractBits(tiles[4u * word.x + word.y], inRecord % 4u * 8u, 8u);
}

fn store(index: u32, word: u32) {
  rows[index] = word;
}
