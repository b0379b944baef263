// Rounds activations to bytes for gemm_bytes.wgsl, with one unit for each group. A thread owns one
// group of one sample. The results lie group after group, with all the samples of each together.

// section byte-group
// A group in bytes. The scaling of activations is their unit and their sum.
struct ByteGroup {
  bytes: array<vec4u, GROUP_PIECES>,
  scaling: vec2f,
}

// section main
// include tensors/tiles
// include matmul/products#input
// include matmul/round_activations#byte-group

@group(0) @binding(8) var<storage, read_write> rounded: array<ByteGroup>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (panel.firstWorkgroup + id.x) * 64u + thread;
  let col = index / params.samples * 4u * QUADS;
  if (col >= panel.cols) {
    return;
  }
  var x: array<vec4f, QUADS>;
  var sizes = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    x[quad] = activationsAt(index % params.samples, col + 4u * quad);
    sizes = max(sizes, abs(x[quad]));
  }
  let peak = max(max(max(sizes.x, sizes.y), max(sizes.z, sizes.w)), 0x1p-119f); // A normal unit.
  var group: ByteGroup;
  var total = 0.0;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let integers = round(x[quad] * (127.0 / peak));
    group.bytes[quad / 4u][quad % 4u] = pack4xI8(vec4i(integers));
    total += dot(integers, vec4(1.0));
  }
  let unit = fma(f32(panel.zero), total, peak / 127.0); // NaN if any activation is.
  group.scaling = unit * vec2(1.0, total);
  rounded[index] = group;
}
