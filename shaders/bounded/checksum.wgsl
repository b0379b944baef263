// The checksum of each packet, as src/bounded/stream.ts defines it. A workgroup owns a packet.

struct Params { firstWorkgroup: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> payload: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> checksums: array<u32>;

var<workgroup> total: atomic<u32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let packet = params.firstWorkgroup + group.x;
  let start = offsets[packet];
  let length = offsets[packet + 1u] - start;
  var sum = 0u;
  for (var first = thread; first < length; first += 8u * 64u) {
    for (var turn = 0u; turn < 8; turn++) { // unrolled
      let i = first + 64u * turn;
      var hash = payload[start + min(i, length - 1u)] + (i + 1u) * 0x9e3779b9u;
      hash = (hash ^ (hash >> 16u)) * 0x85ebca6bu;
      hash = (hash ^ (hash >> 13u)) * 0xc2b2ae35u;
      sum += select(0u, hash ^ (hash >> 16u), i < length);
    }
  }
  atomicAdd(&total, sum);
  workgroupBarrier();
  if (thread == 0u) { checksums[packet] = atomicLoad(&total); }
}
