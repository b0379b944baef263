// Moves the parts that fast_pack left in their slots to their places. A workgroup owns a part.

// include bounded/parts

struct Params { firstWorkgroup: u32, plane: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> slots: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> payload: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let start = offsets[partOf(chunk)];
  let length = offsets[partOf(chunk) + 1u] - start;
  for (var i = thread; i < length; i += 128u) { payload[start + i] = slots[chunk * 2048u + i]; }
}
