// Joins the codes that encode.wgsl left into packets, or stores a chunk plainly where coding it
// saved nothing. A workgroup owns a chunk.

// include bounded/small/common

@group(0) @binding(3) var<storage, read> codes: array<u32>;
@group(0) @binding(4) var<storage, read> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> payload: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let box = boxes[chunk];
  var at = offsets[packetOf(chunk)];
  let length = offsets[packetOf(chunk) + 1u] - at;
  if (length == plainWords(volumeOf(box))) {
    for (var i = thread; i < length; i += 256u) {
      var stored = indexes[placeOf(box, i << coded.paired)];
      if (coded.paired == 1u) {
        let second = select(0u, indexes[placeOf(box, 2u * i + 1u)], 2u * i + 1u < volumeOf(box));
        stored = (stored & 0xffffu) | (second << 16u);
      }
      payload[at + i] = stored;
    }
  } else if (length > 0u) {
    if (thread < headWords()) {
      let odd = 2u * thread + 1u;
      let second = select(0u, codes[runOf(chunk, odd)], odd < params.lanes);
      payload[at + thread] = codes[runOf(chunk, 2u * thread)] | (second << 16u);
    }
    at += headWords();
    for (var lane = 0u; lane < params.lanes; lane++) {
      let run = runOf(chunk, lane);
      for (var i = thread; i < codes[run]; i += 256u) { payload[at + i] = codes[run + 1u + i]; }
      at += codes[run];
    }
  }
}
