// Decodes the rows of a panel that `ids` name. One thread owns four neighbouring values of the
// result. src/model/operations/look_up.ts is its twin.

// include tensors/record#in-memory

struct Params {
  count: u32,
  width: u32, // Of the whole matrix.
  panelRow: u32,
  panelCol: u32,
}

@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(5) var<storage, read> ids: array<f32>;
@group(0) @binding(6) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, 256u);
  let index = (panel.firstWorkgroup + id.x) * 256u + thread;
  let quadsPerRow = (panel.cols + 3u) / 4u;
  let token = index / quadsPerRow;
  let col = index % quadsPerRow * 4u;
  // A row above the panel wraps around, to one far below it.
  place = Place(u32(ids[token]) - params.panelRow, col / RECORD_SIZE);
  if (token >= params.count || place.row >= panel.rows) {
    return;
  }
  let quad = valuesAt(col % RECORD_SIZE);
  for (var lane = 0u; lane < 4u; lane++) { // unrolled
    if (col + lane < panel.cols) {
      results[token * params.width + params.panelCol + col + lane] = quad[lane];
    }
  }
}
