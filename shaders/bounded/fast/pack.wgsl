// Packs each chunk into its own slot of CHUNK words, and notes the length. The packet is put
// together in workgroup memory, so that it is written in whole cache lines.

// include bounded/fast/common

@group(0) @binding(1) var<storage, read> values: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> slots: array<u32>;
@group(0) @binding(3) var<storage, read_write> lengths: array<u32>;

var<workgroup> packet: array<atomic<u32>, CHUNK>;
// Each group's last index that is no hole, or a hole if it has none.
var<workgroup> lastIndexes: array<u32, 128>;

var<private> position: u32;
var<private> pending: u32;

fn put(bits: u32, count: u32) {
  let filled = position % 32u;
  pending |= bits << filled;
  if (filled + count >= 32u) {
    atomicOr(&packet[position / 32u], pending);
    pending = (bits >> 1u) >> (31u - filled);
  }
  position += count;
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let count = min(params.count - chunk * CHUNK, CHUNK);
  let own = min(count - min(count, thread * GROUP), GROUP);

  var loaded: array<u32, GROUP>;
  for (var quad = 0u; quad < 4; quad++) { // unrolled
    let words = values[(chunk * CHUNK + thread * GROUP) / 4u + quad];
    for (var i = 0u; i < 4; i++) { // unrolled
      loaded[4u * quad + i] = words[i];
    }
  }
  var indexes: array<u32, GROUP>;
  var ordinary = own == GROUP;
  for (var i = 0u; i < GROUP; i++) { // unrolled
    var guess = Guess(loaded[i], holeKind(loaded[i]) == 0u);
    if (FUSED) { guess = guessIndex(loaded[i]); }
    indexes[i] = guess.result;
    ordinary &= guess.sure;
  }
  if (FUSED && !ordinary) {
    // Indexing by a variable moves an array out of the registers, so the loop gets a copy.
    var copy = loaded;
    for (var i = 0u; i < own; i++) { copy[i] = indexOf(copy[i]); }
    indexes = copy;
  }

  var holes = 0u;
  var first = indexes[0];
  var last = indexes[GROUP - 1u];
  if (!ordinary) {
    last = coded.firstHole;
    for (var i = 0u; i < GROUP; i++) { // unrolled
      let hole = holeKind(indexes[i]) != 0u;
      holes |= u32(i < own && hole) << i;
      first = select(first, indexes[i], i < own && !hole && last == coded.firstHole);
      last = select(last, indexes[i], i < own && !hole);
    }
  }
  lastIndexes[thread] = last;
  workgroupBarrier();

  var previous = coded.firstHole;
  if (last != coded.firstHole) {
    for (var before = thread; before > 0u && previous == coded.firstHole; before--) {
      previous = lastIndexes[before - 1u];
    }
    if (previous == coded.firstHole) {
      previous = first;
      atomicStore(&packet[0], first);
    }
  }

  var codes: array<u32, GROUP>;
  var anyBits = 0u;
  var allBits = 0xffffffffu;
  if (ordinary) {
    for (var i = 0u; i < GROUP; i++) { // unrolled
      codes[i] = zigzag(indexes[i] - previous);
      previous = indexes[i];
      anyBits |= codes[i];
    }
  } else {
    for (var i = 0u; i < GROUP; i++) { // unrolled
      let hole = ((holes >> i) & 1u) == 1u;
      let code = select(zigzag(indexes[i] - previous), indexes[i] - coded.firstHole, hole);
      codes[i] = select(0u, code, i < own);
      previous = select(indexes[i], previous, hole);
      anyBits |= codes[i];
      allBits &= codes[i];
    }
  }
  var width = firstLeadingBit(anyBits) + 1u;
  var description = width | select(0u, SOME_HOLES, holes != 0u);
  if (holes == 0xffffu && anyBits == allBits) { description = ALL_HOLES | anyBits; }

  // The upper half of the sum counts the groups whose description is not zero.
  let halves = scan(0u, thread, groupHalves(description) + (u32(description != 0u) << 16u));
  let groupWords = ((halves.total & 0xffffu) + 1u) / 2u;
  let packed = select(headWords(count) + groupWords, 1u, halves.total == 0u);
  let length = min(packed, plainWords(count));

  if (length == plainWords(count)) {
    if (thread == 0u) { atomicStore(&packet[0], 0u); }
    let bits = 32u >> coded.paired;
    position = thread * GROUP * bits;
    for (var i = 0u; i < GROUP; i++) { // unrolled
      codes[i] = select(0u, indexes[i] & (0xffffffffu >> (32u - bits)), i < own);
    }
    width = bits;
  } else if (description != 0u) {
    atomicOr(&packet[1u + thread / 4u], description << (8u * (thread % 4u)));
    position = 32u * headWords(count) + 16u * (halves.before & 0xffffu);
    if (description >= ALL_HOLES) {
      width = 0u;
      codes = array<u32, GROUP>();
    } else if (holes != 0u) {
      put(holes, GROUP);
    }
  }
  if (width <= 16u) {
    for (var i = 0u; i < 8; i++) { // unrolled
      put(codes[2u * i] | (codes[2u * i + 1u] << width), 2u * width);
    }
  } else {
    var wide = codes;
    for (var i = 0u; i < GROUP; i++) { put(wide[i], width); }
  }
  if (pending != 0u) { atomicOr(&packet[position / 32u], pending); }
  workgroupBarrier();

  for (var i = thread; i < length; i += 128u) { slots[chunk * CHUNK + i] = atomicLoad(&packet[i]); }
  if (thread == 0u) { lengths[packetOf(chunk)] = length; }
}
