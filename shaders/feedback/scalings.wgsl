// Writes the scale and the offset of each value of a panel, row-major. One thread owns one value.

// section kernel
// include tensors/record#in-memory

@group(0) @binding(5) var<storage, read_write> valueScales: array<f32>;
@group(0) @binding(6) var<storage, read_write> valueOffsets: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (panel.firstWorkgroup + id.x) * 256u + thread;
  let col = index % panel.cols;
  place = Place(index / panel.cols, col / RECORD_SIZE);
  if (place.row < panel.rows) {
    let found = scalingOfValue(col % RECORD_SIZE);
    valueScales[index] = found.x;
    valueOffsets[index] = found.y;
  }
}

// section blocks
// include feedback/scalings#kernel

fn scalingOfValue(i: u32) -> vec2f {
  return scalingAt(i / 4u * 4u);
}

// section planes
// include feedback/scalings#kernel

fn scalingOfValue(i: u32) -> vec2f {
  let words = vec4(scaleWordAt(i));
  return scalesIn(words).x * vec2(1.0, -zerosIn(words).x);
}
