// Unpacks chunks. One prefix sum finds where each group starts, another the index before it.

// include bounded/fast/common

@group(0) @binding(1) var<storage, read> payload: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> values: array<vec4<u32>>;

// The 32 bits from `position` on, in the packet at `start`.
fn bitsAt(start: u32, position: u32) -> u32 {
  let at = start + position / 32u;
  return (payload[at] >> (position % 32u)) | ((payload[at + 1u] << 1u) << (31u - position % 32u));
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let count = min(params.count - chunk * CHUNK, CHUNK);
  let start = offsets[packetOf(chunk)];
  let length = offsets[packetOf(chunk) + 1u] - start;
  let plain = length == plainWords(count);

  let described = !plain && length > 1u && thread * GROUP < count;
  let byte = (payload[start + 1u + thread / 4u] >> (8u * (thread % 4u))) & 255u;
  let description = select(0u, byte, described);
  var position = 32u * headWords(count) + 16u * scan(0u, thread, groupHalves(description)).before;

  let width = select(min(description % SOME_HOLES, 32u), 0u, description >= ALL_HOLES);
  var holes = 0u;
  if (description >= ALL_HOLES) {
    holes = 0xffffu;
  } else if (description >= SOME_HOLES) {
    holes = bitsAt(start, position) & 0xffffu;
    position += GROUP;
  }

  var codes: array<u32, GROUP>;
  if (width <= 16u) {
    let mask = (1u << width) - 1u;
    for (var i = 0u; i < 8; i++) { // unrolled
      let pair = bitsAt(start, position + 2u * i * width);
      codes[2u * i] = pair & mask;
      codes[2u * i + 1u] = (pair >> width) & mask;
    }
  } else {
    // Indexing by a variable moves an array out of the registers, so rare paths loop over a copy.
    var copy: array<u32, GROUP>;
    for (var i = 0u; i < GROUP; i++) {
      copy[i] = bitsAt(start, position + i * width) & (0xffffffffu >> (32u - width));
    }
    codes = copy;
  }

  var indexes: array<u32, GROUP>;
  var sum = 0u;
  for (var i = 0u; i < GROUP; i++) { // unrolled
    if ((holes & (1u << i)) == 0u) { sum += unzigzag(codes[i]); }
    indexes[i] = sum;
  }
  let previous = payload[start] + scan(1u, thread, sum).before;
  for (var i = 0u; i < GROUP; i++) { // unrolled
    indexes[i] += previous;
  }
  if (holes != 0u) {
    let firstKind = coded.firstHole + select(0u, description - ALL_HOLES, description >= ALL_HOLES);
    for (var i = 0u; i < GROUP; i++) { // unrolled
      if ((holes & (1u << i)) != 0u) { indexes[i] = firstKind + codes[i]; }
    }
  }
  if (plain) {
    for (var i = 0u; i < GROUP; i++) { // unrolled
      indexes[i] = plainIndex(payload[start + ((thread * GROUP + i) >> coded.paired)], i);
    }
  }

  var results = indexes;
  if (FUSED) {
    var sure = true;
    for (var i = 0u; i < GROUP; i++) { // unrolled
      let guess = guessValue(indexes[i]);
      results[i] = guess.result;
      sure &= guess.sure;
    }
    if (!sure) {
      var copy = indexes;
      for (var i = 0u; i < GROUP; i++) { copy[i] = valueOf(copy[i]); }
      results = copy;
    }
  }
  for (var quad = 0u; quad < 4; quad++) { // unrolled
    let i = 4u * quad;
    let stored = vec4(results[i], results[i + 1u], results[i + 2u], results[i + 3u]);
    if (thread * GROUP + i < count) { values[(chunk * CHUNK + thread * GROUP + i) / 4u] = stored; }
  }
}
