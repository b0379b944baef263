// Turns limbs of indexes into values. A type with one limb ignores `high`.

// include bounded/grid
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> low: array<u32>;
@group(0) @binding(2) var<storage, read> high: array<u32>;

fn visit(i: u32) { storeValue(i, valueOf(word(vec2(low[i], high[i] - (low[i] >> 31u))))); }
