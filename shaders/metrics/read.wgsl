// Reads a buffer as fast as the GPU can. One thread reads eight vectors, a workgroup apart.

struct Params {
  firstWorkgroup: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> sink: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  var sum = vec4u();
  for (var i = 0u; i < 8; i++) { // unrolled
    sum += source[((params.firstWorkgroup + id.x) * 8u + i) * 256u + thread];
  }
  // Almost never true, but the compiler must read everything to know.
  if (dot(sum, vec4(1u)) == 0x9e3779b9u) {
    sink[0] = thread;
  }
}
