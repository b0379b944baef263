// Joins the codes of a chunk's lanes into its packet. A workgroup owns a chunk. Each section but the
// first is a kernel.

// section lengths
// include bounded/smooth/bit_coder

const DECODES = false;

// How many bytes state the length of a code.
fn prefixBytes(length: u32) -> u32 { return 1u + u32(length > 127u) + u32(length > 16383u); }

// section measure
// include bounded/smooth/join#lengths

@group(0) @binding(4) var<storage, read_write> lengths: array<u32>;

var<workgroup> packetBytes: atomic<u32>;

// Ends each code, and writes the packet's length. That is the plain one if a lane outgrew its room.
@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let plain = plainWords(volumeOf(boxes[chunk]));
  if (thread < params.lanes) {
    let id = chunk * params.lanes + thread;
    lane = states[id];
    emit((lane.low + 0x3fffffu) >> 22u);
    states[id].end = lane.end;
    let length = lane.end - lane.start;
    let fits = lane.bytesPassed < 4u * params.capacity;
    atomicAdd(&packetBytes, select(4u * plain, prefixBytes(length) + length, fits));
  }
  workgroupBarrier();
  if (thread == 0u) { lengths[packetOf(chunk)] = min((atomicLoad(&packetBytes) + 3u) / 4u, plain); }
}

// section gather
// include bounded/smooth/join#lengths

@group(0) @binding(4) var<storage, read> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> payload: array<atomic<u32>>;

// Adds the four bytes of `word` to the payload from byte `at` on. Zero bytes may lie past its end.
fn put(at: u32, word: u32) {
  let shift = 8u * (at % 4u);
  atomicOr(&payload[at / 4u], word << shift);
  let rest = (word >> 1u) >> (31u - shift);
  if (rest != 0u) { atomicOr(&payload[at / 4u + 1u], rest); }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let first = offsets[packetOf(chunk)];
  let end = offsets[packetOf(chunk) + 1u];
  for (var i = first + thread; i < end; i += 256u) { atomicStore(&payload[i], 0u); }
  storageBarrier();
  if (end - first == plainWords(volumeOf(boxes[chunk]))) { return; }
  var at = 4u * first;
  for (var id = chunk * params.lanes; id < (chunk + 1u) * params.lanes; id++) {
    let length = states[id].end - states[id].start;
    if (thread == 0u) {
      let sevens = (vec3(length) >> vec3(0u, 7u, 14u)) & vec3(127u);
      let more = select(0u, 0x80u, length > 127u) | select(0u, 0x8000u, length > 16383u);
      put(at, dot(sevens, vec3(1u, 0x100u, 0x10000u)) | more);
    }
    at += prefixBytes(length);
    for (var i = thread; 4u * i < length; i += 256u) {
      put(at + 4u * i, codes[id * params.capacity + i]);
    }
    at += length;
  }
}
