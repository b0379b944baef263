// Moves each value to the centre of its cell.

// include bounded/grid
// include bounded/load
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;

fn visit(i: u32) { storeValue(i, valueOf(indexOf(loadValue(i)))); }
