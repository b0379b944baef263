// Moves the packets that pack.wgsl left in their slots to their places. A workgroup owns a packet.

// include bounded/packets

struct Params { firstWorkgroup: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> slots: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> payload: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let start = offsets[packetOf(chunk)];
  let length = offsets[packetOf(chunk) + 1u] - start;
  for (var first = thread; first < length; first += 6u * 64u) {
    var words: array<u32, 6>;
    for (var turn = 0u; turn < 6; turn++) { // unrolled
      words[turn] = slots[chunk * 2048u + min(first + 64u * turn, length - 1u)];
    }
    for (var turn = 0u; turn < 6; turn++) { // unrolled
      if (first + 64u * turn < length) { payload[start + first + 64u * turn] = words[turn]; }
    }
  }
}
