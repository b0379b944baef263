// Copies or adds one panel of f32 to another, reordered on the way if need be. One thread owns one
// value of the target. src/quantize/feedback/matrices.ts explains the parameters.

struct Params {
  firstWorkgroup: u32,
  // The rectangle to write, and where it starts in `sink`.
  firstRow: u32,
  firstCol: u32,
  rows: u32,
  cols: u32,
  sinkStart: u32,
  sinkStride: u32,
  // The rectangle that `source` holds. Values outside it come from another launch, or from none.
  sourceRow: u32,
  sourceCol: u32,
  sourceRows: u32,
  sourceCols: u32,
  sourceStride: u32,
  mapsRows: u32,
  mapsCols: u32,
  transposed: u32,
  symmetric: u32,
  weighted: u32,
  adds: u32,
  multiple: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> sink: array<f32>;
@group(0) @binding(3) var<storage, read> rowMap: array<u32>;
@group(0) @binding(4) var<storage, read> colMap: array<u32>;
@group(0) @binding(5) var<storage, read> rowWeights: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (params.firstWorkgroup + id.x) * 256u + thread;
  let within = vec2(index / params.cols, index % params.cols);
  if (within.x >= params.rows) {
    return;
  }
  var at = within + vec2(params.firstRow, params.firstCol);
  if (params.mapsRows == 1u) {
    at.x = rowMap[at.x];
  }
  if (params.mapsCols == 1u) {
    at.y = colMap[at.y];
  }
  if (params.transposed == 1u || (params.symmetric == 1u && at.x > at.y)) {
    at = at.yx;
  }
  at -= vec2(params.sourceRow, params.sourceCol); // Before the rectangle, this wraps to beyond it.
  if (at.x >= params.sourceRows || at.y >= params.sourceCols) {
    return;
  }
  var value = source[at.x * params.sourceStride + at.y];
  if (params.weighted == 1u) {
    value *= rowWeights[params.firstRow + within.x];
  }
  let to = params.sinkStart + within.x * params.sinkStride + within.y;
  if (params.adds == 1u) {
    sink[to] += params.multiple * value;
  } else {
    sink[to] = value;
  }
}
