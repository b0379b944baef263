// The entry point of the wavelet coder's kernels that treat values one by one. It calls `visit` for
// each place in a corner of each chunk. A thread takes 4 places, 256 apart.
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

// What stands for a hole among samples.
const NO_SAMPLE = -0x7fffffffi - 1i;

fn bytesOf(word: u32) -> vec4<u32> { return (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u); }

// The four extents of a chunk after `halvings`, each rounded up.
fn extentsOf(chunk: u32, halvings: u32) -> vec4<u32> {
  let extents = boxes[chunk].extents;
  let whole = vec4(extents[0] / corner.inner, corner.inner, extents.yz);
  return ((whole - 1u) >> bytesOf(halvings)) + 1u;
}

fn stridesOf(extents: vec4<u32>) -> vec4<u32> {
  return vec4(extents[1] * extents[2] * extents[3], extents[2] * extents[3], extents[3], 1u);
}

// Where a place lies in scratch memory.
fn scratchAt(chunk: u32, place: vec4<u32>) -> u32 {
  return chunk * corner.volume + dot(place, stridesOf(extentsOf(chunk, 0u)));
}

// Where a place lies among the indexes of the batch.
fn indexAt(chunk: u32, place: vec4<u32>) -> u32 {
  let box = boxes[chunk];
  return box.start + dot(vec3(place[0] * corner.inner + place[1], place.zw), box.strides);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let workgroup = corner.firstWorkgroup + group.x;
  let chunk = workgroup / corner.share;
  let extents = extentsOf(chunk, corner.halvings);
  let first = workgroup % corner.share * 1024u + thread;
  let end = min(first + 1024u, extents[0] * stridesOf(extents)[0]);
  for (var i = first; i < end; i += 256u) {
    let row = i / extents[3];
    let layer = row / extents[2];
    let outer = layer / extents[1];
    visit(chunk, vec4(outer, layer, row, i) - vec4(0u, outer, layer, row) * extents);
  }
}
