// The chunks of a batch, as `boxWords` of src/bounded/gpu/kernels.ts lists them.

// A chunk's place among the indexes of its batch.
struct Box {
  extents: vec3<u32>,
  start: u32,
  strides: vec3<u32>,
}

@group(0) @binding(1) var<storage, read> boxes: array<Box>;

fn volumeOf(box: Box) -> u32 { return box.extents.x * box.extents.y * box.extents.z; }

// Where the value lies that is number `i` of its box, in row-major order.
fn placeOf(box: Box, i: u32) -> u32 {
  let row = i / box.extents[2];
  let place = vec3(row / box.extents[1], row % box.extents[1], i % box.extents[2]);
  return box.start + dot(place, box.strides);
}
