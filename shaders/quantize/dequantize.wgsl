// Decodes a panel into row-major f32. One thread owns four neighbouring values.
// src/formats/decode.ts is its twin.

// include common/exact
// include tensors/record#in-memory

@group(0) @binding(5) var<storage, read_write> values: array<f32>;

// The GPU flushes subnormals, so under a tiny scale the product is made in integers.
fn exactValuesAt(i: u32) -> vec4f {
  var quad = levelsAt(i);
  let scaling = scalingAt(i);
  let tiny = magnitudeOf(scaling.x) - 1u < bitcast<u32>(0x1p-60f);
  if (!SCALED || HAS_OFFSET || !tiny) {
    return scaled(quad, scaling);
  }
  for (var lane = 0u; lane < 4u; lane++) {
    quad[lane] = multiply(scaling.x, quad[lane]);
  }
  return quad;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, 256u);
  let index = (panel.firstWorkgroup + id.x) * 256u + thread;
  let quadsPerRow = (panel.cols + 3u) / 4u;
  let col = index % quadsPerRow * 4u;
  place = Place(index / quadsPerRow, col / RECORD_SIZE);
  if (place.row >= panel.rows) {
    return;
  }
  let quad = exactValuesAt(col % RECORD_SIZE);
  for (var lane = 0u; lane < 4u; lane++) { // unrolled
    if (col + lane < panel.cols) {
      values[place.row * panel.cols + col + lane] = quad[lane];
    }
  }
}
