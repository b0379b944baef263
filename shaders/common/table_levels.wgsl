// Levels that come from a table, which each workgroup copies. src/formats/levels.ts is its twin.

// section table
const TABLE_SIZE = 1u << TABLE_BITS;

struct Table {
  byCode: array<f32, TABLE_SIZE>,
  sorted: array<f32, TABLE_SIZE>,
  bounds: array<f32, TABLE_SIZE>, // A value above bounds[rank] is nearer to the next level.
  codes: array<f32, TABLE_SIZE>, // Of the sorted levels.
}

@group(0) @binding(4) var<storage, read> table: Table;

// section decode
// include common/table_levels#table
const SCALED = true;

var<workgroup> levelByCode: array<f32, TABLE_SIZE>;

fn prepareLevels(thread: u32, threads: u32) {
  for (var code = thread; code < TABLE_SIZE; code += threads) {
    levelByCode[code] = table.byCode[code];
  }
  workgroupBarrier();
}

fn levelsOf(codes: Codes) -> vec4f {
  var levels: vec4f;
  for (var i = 0u; i < 4; i++) { // unrolled
    // Codes at the same bits of their bytes share the shift and the mask.
    let bytes = (codes.word >> (codes.at[i] % 8u)) & (0x01010101u * (TABLE_SIZE - 1u));
    levels[i] = levelByCode[extractBits(bytes, codes.at[i] / 8u * 8u, 8u)];
  }
  return levels;
}

// section nearest
// include common/table_levels#table
const IS_TABLE = true;

var<workgroup> sorted: array<f32, TABLE_SIZE>;
var<workgroup> bounds: array<f32, TABLE_SIZE>;
var<workgroup> sortedCodes: array<u32, TABLE_SIZE>;

fn prepareLevels(thread: u32, threads: u32) {
  for (var rank = thread; rank < TABLE_SIZE; rank += threads) {
    sorted[rank] = table.sorted[rank];
    bounds[rank] = table.bounds[rank];
    sortedCodes[rank] = u32(table.codes[rank]);
  }
  workgroupBarrier();
}

fn lowestLevel() -> f32 {
  return sorted[0];
}

fn highestLevel() -> f32 {
  return sorted[TABLE_SIZE - 1u];
}

fn ranksOf(values: vec4f) -> vec4u {
  var ranks = vec4u();
  for (var bit = 0u; bit < TABLE_BITS; bit++) { // unrolled
    let step = TABLE_SIZE >> (bit + 1u);
    let at = ranks + (step - 1u);
    let bound = vec4(bounds[at.x], bounds[at.y], bounds[at.z], bounds[at.w]);
    ranks = select(ranks, ranks + step, values > bound);
  }
  return ranks;
}

fn levelsAt(ranks: vec4u) -> vec4f {
  return vec4(sorted[ranks.x], sorted[ranks.y], sorted[ranks.z], sorted[ranks.w]);
}

fn codesAt(ranks: vec4u) -> vec4u {
  return vec4(sortedCodes[ranks.x], sortedCodes[ranks.y], sortedCodes[ranks.z], sortedCodes[ranks.w]);
}

fn nearestLevels(values: vec4f) -> vec4f {
  return levelsAt(ranksOf(values));
}

fn nearestCodes(values: vec4f) -> vec4u {
  return codesAt(ranksOf(values));
}

// section encode
// include common/table_levels#nearest
// include quantize/rounding

fn randomCodes(values: vec4f, noise: vec4f) -> vec4u {
  let near = ranksOf(values);
  let level = levelsAt(near);
  let other = select(min(near + 1u, vec4(TABLE_SIZE - 1u)), max(near, vec4(1u)) - 1u, values < level);
  let threshold = opaque(noise * opaque(abs(levelsAt(other) - level)));
  return codesAt(select(near, other, threshold < opaque(abs(values - level))));
}
