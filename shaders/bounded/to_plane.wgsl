// Writes one plane of the indexes of `valid` values, and of the zeros that pad them to `count`.

// include bounded/grid
// include bounded/load
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32, valid: u32, plane: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> indexes: array<u32>;

fn visit(i: u32) {
  let halves = halvesOf(indexOf(select(Word(), loadValue(i), i < params.valid)));
  indexes[i] = select(halves.y + (halves.x >> 31u), halves.x, params.plane == 0u);
}
