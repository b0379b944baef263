// The entry point of the wavelet coder's kernels that treat values one by one. It calls `visit` for
// each place in a corner of each chunk. A thread takes THREAD_PLACES places, 256 apart.
//
// In scratch memory the chunks start `volume` apart, and each is row-major in its own extents.

// include bounded/box

struct Corner {
  firstWorkgroup: u32,
  // The workgroups for each chunk.
  share: u32,
  // The corner is what is left after these halvings: a byte for each of the four axes.
  halvings: u32,
  inner: u32,
  volume: u32,
}

@group(0) @binding(0) var<uniform> corner: Corner;

// The workgroup's chunk: its number in the batch, and its box.
var<private> chunk: u32;
var<private> box: Box;

// What stands for a hole among samples.
const NO_SAMPLE = -0x7fffffffi - 1i;

fn bytesOf(word: u32) -> vec4<u32> { return (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u); }

// The four extents of the chunk after `halvings`, each rounded up.
fn extentsOf(halvings: u32) -> vec4<u32> {
  let whole = vec4(box.extents[0] / corner.inner, corner.inner, box.extents.yz);
  return ((whole - 1u) >> bytesOf(halvings)) + 1u;
}

fn stridesOf(extents: vec4<u32>) -> vec4<u32> {
  return vec4(extents[1] * extents[2] * extents[3], extents[2] * extents[3], extents[3], 1u);
}

// Where a place lies in scratch memory.
fn scratchAt(place: vec4<u32>) -> u32 {
  return chunk * corner.volume + dot(place, stridesOf(extentsOf(0u)));
}

// Where a place lies among the indexes of the batch.
fn indexAt(place: vec4<u32>) -> u32 {
  return box.start + dot(vec3(place[0] * corner.inner + place[1], place.zw), box.strides);
}

// The place that is number `i` in row-major order.
fn unravelled(i: u32, extents: vec4<u32>) -> vec4<u32> {
  let row = i / extents[3];
  let layer = row / extents[2];
  let outer = layer / extents[1];
  return vec4(outer, layer, row, i) - vec4(0u, outer, layer, row) * extents;
}

// Adds two places with carries, which costs far less than the divisions of `unravelled`.
fn advanced(place: vec4<u32>, leap: vec4<u32>, extents: vec4<u32>) -> vec4<u32> {
  let sum = place + leap;
  let row = u32(sum[3] >= extents[3]);
  let layer = u32(sum[2] + row >= extents[2]);
  let outer = u32(sum[1] + layer >= extents[1]);
  return sum + vec4(outer, layer, row, 0u) - vec4(0u, outer, layer, row) * extents;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let workgroup = corner.firstWorkgroup + group.x;
  chunk = workgroup / corner.share;
  box = boxes[chunk];
  let extents = extentsOf(corner.halvings);
  let leap = unravelled(256u, extents);
  var place = unravelled(workgroup % corner.share * 256u * THREAD_PLACES + thread, extents);
  for (var i = 0u; i < THREAD_PLACES && place[0] < extents[0]; i++) {
    visit(place);
    place = advanced(place, leap, extents);
  }
}
