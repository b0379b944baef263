// Writes the index of each outlier at its position.

// include bounded/grid
// include bounded/load
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> positions: array<u32>;
@group(0) @binding(2) var<storage, read_write> indexes: array<Word>;

fn visit(i: u32) { indexes[positions[i]] = indexOf(loadValue(i)); }
