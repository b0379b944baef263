// Copies the values at `positions`, where those lie in the run that `values` covers.

// include bounded/load
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32, runStart: u32, runLength: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> positions: array<u32>;

fn visit(i: u32) {
  let at = positions[i] - params.runStart;
  if (at < params.runLength) { storeValue(i, loadValue(at)); }
}
