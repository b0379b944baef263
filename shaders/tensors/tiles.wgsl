// The panel of a quantized matrix that one launch sees. src/tensors/tiling.ts describes the layout.

struct Panel {
  firstWorkgroup: u32,
  rows: u32,
  cols: u32,
  records: u32, // In each row.
  zero: u32, // Always 0, which the compiler cannot know.
  // A value's scale, where scales lie apart, is number
  // row·scalesPerRow + (scalePhase + row·scaleCarry + col) / SCALE_EVERY.
  scalesPerRow: u32,
  scaleCarry: u32,
  scalePhase: u32,
  lastScale: u32,
}

@group(0) @binding(0) var<uniform> panel: Panel;

// One record of one row.
struct Place {
  row: u32,
  record: u32,
}

const RECORD_WORDS = 4u * PIECES + LOOSE_WORDS;

// The index among the tiles, in units of 16 bytes, of this record of the tile's first row.
fn startOf(place: Place) -> u32 {
  return (place.row / TILE_ROWS * panel.records + place.record) * (RECORD_WORDS * TILE_ROWS / 4u);
}

// The same index for one 16-byte piece of the record.
fn pieceIndex(place: Place, piece: u32) -> u32 {
  return startOf(place) + place.row % TILE_ROWS + piece * TILE_ROWS;
}

// Where word i of a record lies: the index of 16 bytes among the tiles, and which word of those.
fn whereIs(place: Place, i: u32) -> vec2u {
  let row = place.row % TILE_ROWS;
  let loose = vec2(startOf(place) + row / 4u + i * (TILE_ROWS / 4u), row % 4u);
  return select(vec2(pieceIndex(place, i / 4u), i % 4u), loose, LOOSE_WORDS > 0u && i >= 4u * PIECES);
}

// The place of record number `slot`, counting in the order in which the tiles hold them.
fn placeOfSlot(slot: u32) -> Place {
  let column = slot / TILE_ROWS;
  return Place(column / panel.records * TILE_ROWS + slot % TILE_ROWS, column % panel.records);
}

// The same values, but the compiler can neither fuse nor reorder arithmetic across this.
fn opaque(values: vec4f) -> vec4f {
  return bitcast<vec4f>(bitcast<vec4u>(values) ^ vec4(panel.zero));
}
