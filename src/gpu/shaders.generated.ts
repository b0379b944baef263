// Generated from shaders/ by `deno task shaders`. Edit the .wgsl files instead.

export const SHADERS: Readonly<Record<string, string>> = {
"bounded/box": `// The chunks of a batch, as \`boxWords\` of src/bounded/gpu/kernels.ts lists them.

// A chunk's place among the indexes of its batch.
struct Box {
  extents: vec3<u32>,
  start: u32,
  strides: vec3<u32>,
}

@group(0) @binding(1) var<storage, read> boxes: array<Box>;

fn volumeOf(box: Box) -> u32 { return box.extents.x * box.extents.y * box.extents.z; }

// Where the value lies that is number \`i\` of its box, in row-major order.
fn placeOf(box: Box, i: u32) -> u32 {
  let row = i / box.extents[2];
  let place = vec3(row / box.extents[1], row % box.extents[1], i % box.extents[2]);
  return box.start + dot(place, box.strides);
}
`,

"bounded/checksum": `// The checksum of each packet, as src/bounded/stream.ts defines it. A workgroup owns a packet.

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
`,

"bounded/dual/codes": `// Two ways to write a thread's codes. \`storeCodes\` writes the first \`length\` of them from \`at\` on.

// section aligned
// For rows and blocks whose lengths are multiples of 4.

const ALIGNED = true;

@group(0) @binding(11) var<storage, read_write> results: array<vec2<u32>>;

fn storeCodes(at: u32, codes: vec4<u32>, length: u32) {
  results[at / 4u] = codes.xz | (codes.yw << vec2(16u));
}

// section ragged
// include bounded/store

const ALIGNED = false;

fn storeCodes(at: u32, codes: vec4<u32>, length: u32) {
  let odd = at % 2u;
  let shifted = select(codes, codes.yzwx, odd == 1u);
  if (odd == 1u) { storeHalf(at, codes[0]); }
  for (var pair = 0u; pair < 2; pair++) { // unrolled
    let i = odd + 2u * pair;
    if (i + 1u < length) {
      atomicStore(&results[(at + i) / 2u], shifted[2u * pair] | (shifted[2u * pair + 1u] << 16u));
    } else if (i < length) {
      storeHalf(at + i, shifted[2u * pair]);
    }
  }
}
`,

"bounded/dual/common": `// What dual quantization and its inverse share. The field is depth × height × width, in blocks of
// BLOCK_DEPTH × BLOCK_HEIGHT × BLOCK_WIDTH that are numbered in row-major order.

// include bounded/grid

struct Params { firstWorkgroup: u32, depth: u32, height: u32, width: u32, radius: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// The z, y and x at which a block starts. Past the last block, z is past the field.
fn cornerOf(block: u32) -> vec3<u32> {
  let across = (params.width + BLOCK_WIDTH - 1u) / BLOCK_WIDTH;
  if (BLOCK_DEPTH == 1u && params.depth * params.height == 1u) {
    return vec3(u32(block >= across), 0u, block * BLOCK_WIDTH);
  }
  let down = (params.height + BLOCK_HEIGHT - 1u) / BLOCK_HEIGHT;
  let row = block / across;
  return vec3(row / down * BLOCK_DEPTH, row % down * BLOCK_HEIGHT, block % across * BLOCK_WIDTH);
}
`,

"bounded/dual/dequantize": `// Rebuilds values from their codes. An outlier breaks the running sums, so a thread owns a whole
// block and goes through it in order. \`indexes\` comes with the outliers in place.

// include bounded/dual/common
// include bounded/store

@group(0) @binding(1) var<storage, read> codes: array<u32>;
@group(0) @binding(2) var<storage, read_write> indexes: array<Word>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let corner = cornerOf((params.firstWorkgroup + group.x) * 64u + thread);
  if (corner[0] >= params.depth) { return; }
  let block = vec3(BLOCK_DEPTH, BLOCK_HEIGHT, BLOCK_WIDTH);
  let extents = min(vec3(params.depth, params.height, params.width) - corner, block);
  let strides = vec3(params.height * params.width, params.width, 1u);

  for (var i = 0u; i < BLOCK_DEPTH * BLOCK_HEIGHT * BLOCK_WIDTH; i++) {
    let place = vec3(i / (BLOCK_HEIGHT * BLOCK_WIDTH), i / BLOCK_WIDTH, i) % block;
    if (any(place >= extents)) { continue; }
    let at = dot(corner + place, strides);
    let code = (codes[at / 2u] >> (16u * (at % 2u))) & 0xffffu;
    var index = widenSigned(i32(code) - i32(params.radius));
    for (var n = 0u; n < 7; n++) { // unrolled
      let back = (vec3(n + 1u) >> vec3(2u, 1u, 0u)) & vec3(1u);
      if (all(back <= place)) {
        let neighbour = indexes[at - dot(back, strides)];
        index = select(minus(index, neighbour), plus(index, neighbour), dot(back, back) != 2u);
      }
    }
    if (code == 0u) { index = indexes[at]; }
    storeValue(at, valueOf(index));
    indexes[at] = select(index, Word(), isHole(index));
  }
}
`,

"bounded/dual/list": `// Turns the marks of outliers into a list of their positions. A thread owns 8 words of marks. The
// first dispatch counts those of each workgroup; the second, with LISTS, is told where each starts.

// include bounded/scan

struct Params { firstWorkgroup: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> marks: array<u32>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> list: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let run = params.firstWorkgroup + group.x;
  let first = 8u * (128u * run + thread);
  var count = 0u;
  for (var i = 0u; i < 8; i++) { // unrolled
    count += countOneBits(marks[first + i]);
  }
  let counts = scan(0u, thread, count);
  if (!LISTS) {
    if (thread == 0u) { list[run] = counts.total; }
    return;
  }
  var at = starts[run] + counts.before;
  for (var word = first; word < first + 8u && count > 0u; word++) {
    for (var bits = marks[word]; bits != 0u; bits &= bits - 1u) {
      list[at] = 32u * word + firstTrailingBit(bits);
      at++;
    }
  }
}
`,

"bounded/dual/place": `// Writes the index of each outlier at its position.

// include bounded/grid
// include bounded/load
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> positions: array<u32>;
@group(0) @binding(2) var<storage, read_write> indexes: array<Word>;

fn visit(i: u32) { indexes[positions[i]] = indexOf(loadValue(i)); }
`,

"bounded/dual/quantize": `// Writes the codes to \`results\`, and sets a bit in \`marks\` for each outlier. A thread owns four
// values of a row and follows them down its block's depth. It takes the difference along z in
// registers, and finds its neighbours' differences in workgroup memory. A section of codes.wgsl
// goes with it.

// include bounded/dual/common
// include bounded/load

const ROW_THREADS = (BLOCK_WIDTH + 3u) / 4u;
const BLOCK_THREADS = ROW_THREADS * BLOCK_HEIGHT;
const BLOCKS = 256u / BLOCK_THREADS;

@group(0) @binding(1) var<storage, read_write> marks: array<atomic<u32>>;

// The differences that each thread shares with its neighbours, last first: blocks of one row need
// only the last. Even and odd layers use separate halves, which saves a barrier.
const POSTED = select(1u, 4u, BLOCK_HEIGHT > 1u);
var<workgroup> posted: array<array<Word, 256u * min(BLOCK_DEPTH, 2u)>, POSTED>;

fn loadFour(at: u32) -> Quad {
  if (ALIGNED) { return loadQuad(at); }
  return Quad(loadValue(at), loadValue(at + 1u), loadValue(at + 2u), loadValue(at + 3u));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let corner = cornerOf((params.firstWorkgroup + group.x) * BLOCKS + thread / BLOCK_THREADS);
  let row = thread % BLOCK_THREADS / ROW_THREADS;
  let column = 4u * (thread % ROW_THREADS);
  let y = corner[1] + row;
  let x = corner[2] + column;
  let inField = thread < BLOCKS * BLOCK_THREADS && y < params.height && x < params.width;
  let length = select(0u, min(min(BLOCK_WIDTH - column, params.width - x), 4u), inField);
  let layers = select(0u, params.depth - corner[0], inField && corner[0] < params.depth);

  let layerValues = params.height * params.width;
  var at = corner[0] * layerValues + y * params.width + x;
  var next: Quad;
  if (layers > 0u) { next = loadFour(at); }
  var behind: Quad;
  for (var layer = 0u; layer < BLOCK_DEPTH; layer++) {
    let current = next;
    if (layer + 1u < min(layers, BLOCK_DEPTH)) { next = loadFour(at + layerValues); }
    var indexes: Quad;
    var sure = true;
    for (var i = 0u; i < 4; i++) { // unrolled
      let guess = guessIndex(current[i]);
      indexes[i] = guess.result;
      sure &= guess.sure;
    }
    var kept = vec4(0xffffu);
    if (!sure) {
      // The quad is rotated, since indexing by a variable would move it out of the registers, and
      // unrolling would repeat the long exact path.
      indexes = current;
      for (var i = 0u; i < 4u; i++) {
        let index = exactIndexOf(indexes[0]);
        kept = vec4(kept.yzw, select(0xffffu, 0u, isHole(index)));
        indexes = Quad(indexes[1], indexes[2], indexes[3], select(index, Word(), isHole(index)));
      }
    }
    let slot = 256u * (layer % 2u) + thread;
    var changes: Quad;
    for (var i = 0u; i < 4; i++) { // unrolled
      changes[i] = minus(indexes[i], behind[i]);
      if (3u - i < POSTED) { posted[(3u - i) % POSTED][slot] = changes[i]; }
    }
    behind = indexes;
    workgroupBarrier();

    var left = Word();
    if (column > 0u) { left = posted[0][slot - 1u]; }
    if (row > 0u) {
      if (column > 0u) { left = minus(left, posted[0][slot - ROW_THREADS - 1u]); }
      for (var i = 0u; i < 4; i++) { // unrolled
        changes[i] = minus(changes[i], posted[(3u - i) % POSTED][slot - ROW_THREADS]);
      }
    }
    var codes: vec4<u32>;
    for (var i = 0u; i < 4; i++) { // unrolled
      let code = plus(minus(changes[i], left), widen(params.radius));
      codes[i] = select(0u, halvesOf(code).x & kept[i], below(code, widen(2u * params.radius)));
      left = changes[i];
    }
    if (layer < layers) {
      storeCodes(at, codes, length);
      if (any(codes == vec4(0u))) { mark(at, codes, length); }
    }
    at += layerValues;
  }
}

fn mark(at: u32, codes: vec4<u32>, length: u32) {
  let outliers = dot(vec4<u32>(codes == vec4(0u)), vec4(1u, 2u, 4u, 8u)) & ((1u << length) - 1u);
  atomicOr(&marks[at / 32u], outliers << (at % 32u));
  if (at % 32u + length > 32u) { atomicOr(&marks[at / 32u + 1u], outliers >> (32u - at % 32u)); }
}
`,

"bounded/fast/common": `// What packing and unpacking share. A workgroup owns a chunk, and a thread a group of 16 in it.
// With FUSED, \`values\` holds f32 values and the grid is applied on the way; otherwise one limb of
// their indexes.

// include bounded/grid
// include bounded/packets
// include bounded/scan

const CHUNK = 2048u;
const GROUP = 16u;
const SOME_HOLES = 64u;
const ALL_HOLES = 128u;

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// The words before the groups: the first index, and a byte for each group.
fn headWords(count: u32) -> u32 { return 1u + (count + 4u * GROUP - 1u) / (4u * GROUP); }

// The length of a group in 16-bit halves.
fn groupHalves(description: u32) -> u32 {
  return select(description % SOME_HOLES + description / SOME_HOLES, 0u, description >= ALL_HOLES);
}
`,

"bounded/fast/gather": `// Moves the packets that pack.wgsl left in their slots to their places. A workgroup owns a packet.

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
`,

"bounded/fast/pack": `// Packs each chunk into its own slot of CHUNK words, and notes the length. The packet is put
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
`,

"bounded/fast/unpack": `// Unpacks chunks. One prefix sum finds where each group starts, another the index before it.

// include bounded/fast/common

@group(0) @binding(1) var<storage, read> payload: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> values: array<vec4<u32>>;

// The 32 bits from \`position\` on, in the packet at \`start\`.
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
`,

"bounded/flat": `// The entry point of a kernel that treats values one by one. It calls \`visit\` for each position
// below \`params.count\`. A thread takes 4 positions, 256 apart.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let first = (params.firstWorkgroup + group.x) * 1024u + thread;
  for (var i = first; i < min(first + 1024u, params.count); i += 256u) { visit(i); }
}
`,

"bounded/from_limbs": `// Turns limbs of indexes into values. A type with one limb ignores \`high\`.

// include bounded/grid
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> low: array<u32>;
@group(0) @binding(2) var<storage, read> high: array<u32>;

fn visit(i: u32) { storeValue(i, valueOf(word(vec2(low[i], high[i] - (low[i] >> 31u))))); }
`,

"bounded/grid": `// The grid of src/bounded/grid.ts. The exact functions use integers alone. Most f32 values take a
// short cut through floats instead, whose result no way of rounding, fusing or flushing can change.
// Nothing here loops, since lavapipe counts all the iterations of a thread.

struct GridParams {
  step: u32,
  unitShift: u32,
  // The even cells end at this biased exponent, and at this index.
  evenExponents: u32,
  evenCellsLow: u32,
  evenCellsHigh: u32,
  fillLow: u32,
  fillHigh: u32,
  fillMaskLow: u32,
  fillMaskHigh: u32,
  // The short cut ends at this magnitude and at this cell. Both are 0 if \`spacing\` is extreme.
  quickEnd: u32,
  quickCells: u32,
  spacing: f32,
  inverseSpacing: f32,
}

struct Hole {
  bits: vec2<u32>,
  vacated: vec2<u32>,
}

struct ClampedCell {
  index: vec2<u32>,
  bits: vec2<u32>,
}

// A cell is \`factor << shift\` floats wide.
struct Segment {
  start: vec2<u32>,
  last: vec2<u32>,
  index: vec2<u32>,
  factor: u32,
  shift: u32,
}

const HOLE_KINDS = 5u;

struct GridTable {
  holeIndex: vec2<u32>,
  holes: array<Hole, HOLE_KINDS>,
  // One that is not needed has the index of a hole.
  clampedCells: array<ClampedCell, 2>,
  // The last one is repeated to fill the array.
  segments: array<Segment, 8>,
}

@group(0) @binding(8) var<uniform> grid: GridParams;
@group(0) @binding(9) var<storage, read> gridTable: GridTable;

fn signBit() -> Word { return shiftUp(widen(1u), VALUE_BITS - 1u); }
fn negated(a: Word) -> Word { return minus(Word(), a); }

fn isFill(bits: Word) -> bool {
  let differing = bits ^ word(vec2(grid.fillLow, grid.fillHigh));
  return same(differing & word(vec2(grid.fillMaskLow, grid.fillMaskHigh)), Word());
}

fn isHole(index: Word) -> bool {
  return below(minus(index, word(gridTable.holeIndex)), widen(HOLE_KINDS));
}

fn holeAt(index: Word) -> Hole {
  return gridTable.holes[halvesOf(index).x - gridTable.holeIndex.x];
}

// The result of the short cut, and whether it is certain. It has no branch, so a kernel can guess
// many values and branch once for the exact path. A hole is never certain.
struct Guess { result: Word, sure: bool }

// \`cell * spacing\` is exact, and rounding is monotonic. So if the computed distance from that
// centre is below half the spacing, the true distance is too, and the cell is the right one.
fn guessIndex(bits: Word) -> Guess {
  if (VALUE_BITS != 32u) { return Guess(Word(), false); }
  let pattern = halvesOf(bits).x;
  let value = bitcast<f32>(pattern);
  let cell = round(value * grid.inverseSpacing);
  let near = abs(value - cell * grid.spacing) < 0.5 * grid.spacing;
  // Adding 1.5 × 2²³ leaves a whole number in the low bits.
  let index = bitcast<u32>(cell + 12582912.0) - 0x4b400000u;
  return Guess(widen(index), near & ((pattern & 0x7fffffffu) < grid.quickEnd) & !isFill(bits));
}

fn guessValue(index: Word) -> Guess {
  if (VALUE_BITS != 32u) { return Guess(Word(), false); }
  let cell = i32(halvesOf(index).x);
  let bits = widen(bitcast<u32>(f32(cell) * grid.spacing));
  return Guess(bits, (u32(abs(cell)) < grid.quickCells) & !isFill(bits));
}

// The index of a bit pattern.
fn indexOf(bits: Word) -> Word {
  let guess = guessIndex(bits);
  if (guess.sure) { return guess.result; }
  return exactIndexOf(bits);
}

// The bit pattern that an index stands for.
fn valueOf(index: Word) -> Word {
  let guess = guessValue(index);
  if (guess.sure) { return guess.result; }
  return exactValueOf(index);
}

fn exactIndexOf(bits: Word) -> Word {
  let magnitude = bits & ~signBit();
  let exponent = halvesOf(shiftDown(magnitude, MANTISSA_BITS)).x;
  let binade = max(exponent, 1u) - 1u;
  let significand = minus(magnitude, shiftUp(widen(binade), MANTISSA_BITS));
  let units = shiftDown(significand, min(grid.unitShift - binade, WORD_BITS - 1u));
  let cell = over(plus(units, widen(grid.step / 2u)), grid.step);
  var index = select(negated(cell), cell, same(bits, magnitude));
  if (!below(magnitude, word(gridTable.segments[0].start))) {
    var at = 0u;
    for (var i = 0u; i < 3; i++) { // unrolled
      at += select(4u >> i, 0u, below(magnitude, word(gridTable.segments[at + (4u >> i)].start)));
    }
    let segment = gridTable.segments[at];
    let floats = minus(magnitude, word(segment.start));
    let cell = plus(word(segment.index), over(shiftDown(floats, segment.shift), segment.factor));
    index = select(select(~cell, negated(cell), grid.step > 0u), cell, same(bits, magnitude));
  }
  if (isHole(index)) { index = word(holeAt(index).vacated); }
  for (var kind = 0u; kind < HOLE_KINDS; kind++) { // unrolled
    let found = select(same(bits, word(gridTable.holes[kind].bits)), isFill(bits), kind == 0u);
    index = select(index, plus(word(gridTable.holeIndex), widen(kind)), found);
  }
  return index;
}

fn isEven(cell: Word) -> bool {
  return below(cell, word(vec2(grid.evenCellsLow, grid.evenCellsHigh)));
}

fn evenCentre(cell: Word) -> Word {
  let one = widen(1u);
  let units = least(times(cell, grid.step), minus(shiftUp(one, MANTISSA_BITS + 1u), one));
  let shift = min(MANTISSA_BITS + 1u - bitLength(units), grid.unitShift);
  let bits = plus(shiftUp(widen(grid.unitShift - shift), MANTISSA_BITS), shiftUp(units, shift));
  let last = minus(shiftUp(widen(grid.evenExponents), MANTISSA_BITS), one);
  return select(least(bits, last), Word(), same(cell, Word()));
}

fn exactValueOf(stored: Word) -> Word {
  if (isHole(stored)) { return word(holeAt(stored).bits); }
  for (var end = 0u; end < 2; end++) { // unrolled
    let clamped = gridTable.clampedCells[end];
    if (same(stored, word(clamped.index))) { return word(clamped.bits); }
  }
  var index = stored;
  for (var kind = 0u; kind < HOLE_KINDS; kind++) { // unrolled
    let moved = same(stored, word(gridTable.holes[kind].vacated));
    index = select(index, plus(word(gridTable.holeIndex), widen(kind)), moved);
  }
  let cell = select(index, select(~index, negated(index), grid.step > 0u), isNegative(index));
  var bits = evenCentre(cell);
  if (!isEven(cell)) {
    var at = 0u;
    for (var i = 0u; i < 3; i++) { // unrolled
      at += select(4u >> i, 0u, below(cell, word(gridTable.segments[at + (4u >> i)].index)));
    }
    let segment = gridTable.segments[at];
    let edge = shiftUp(times(minus(cell, word(segment.index)), segment.factor), segment.shift);
    let half = shiftDown(shiftUp(widen(segment.factor), segment.shift), 1u);
    bits = least(plus(word(segment.start), plus(edge, half)), word(segment.last));
  }
  bits |= select(Word(), signBit(), isNegative(index));
  if (!isFill(bits)) { return bits; }
  return select(minus(bits, widen(1u)), widen(1u), same(bits, Word()));
}
`,

"bounded/load": `// Reads bit patterns of VALUE_BITS bits from \`values\`.

@group(0) @binding(10) var<storage, read> values: array<vec4<u32>>;

fn loadWord(i: u32) -> u32 { return values[i / 4u][i % 4u]; }

fn loadValue(i: u32) -> Word {
  if (VALUE_BITS == 16u) { return widen((loadWord(i / 2u) >> (16u * (i % 2u))) & 0xffffu); }
  if (VALUE_BITS == 32u) { return widen(loadWord(i)); }
  return word(vec2(loadWord(2u * i), loadWord(2u * i + 1u)));
}

// The four values from \`at\` on, which is a multiple of 4.
fn loadQuad(at: u32) -> Quad {
  if (VALUE_BITS != 32u) {
    return Quad(loadValue(at), loadValue(at + 1u), loadValue(at + 2u), loadValue(at + 3u));
  }
  let words = values[at / 4u];
  return Quad(widen(words[0]), widen(words[1]), widen(words[2]), widen(words[3]));
}
`,

"bounded/packets": `// What all coders know of the packets of a stream. A dispatch handles one limb of a batch of
// chunks.

struct Limb {
  limb: u32,
  limbs: u32,
  // The index of the first kind of hole. No index of the limb is lower.
  firstHole: u32,
  // 1 if a plain packet has two indexes to a word, and otherwise 0.
  paired: u32,
}

@group(0) @binding(7) var<uniform> coded: Limb;

fn packetOf(chunk: u32) -> u32 { return chunk * coded.limbs + coded.limb; }

// The length of a packet that stores \`count\` indexes plainly. A coded packet is always shorter.
fn plainWords(count: u32) -> u32 { return (count + coded.paired) >> coded.paired; }

// Index \`i\` of a plain packet, from the word that holds it.
fn plainIndex(stored: u32, i: u32) -> u32 {
  return select(stored, u32(i32(stored << (16u - 16u * (i % 2u))) >> 16u), coded.paired == 1u);
}

// Which kind of hole an index is, counting from 1, or 0 if it is none.
fn holeKind(index: u32) -> u32 {
  return select(0u, index - coded.firstHole + 1u, index - coded.firstHole < 5u);
}

fn zigzag(value: u32) -> u32 { return (value << 1u) ^ u32(i32(value) >> 31u); }
fn unzigzag(folded: u32) -> u32 { return (folded >> 1u) ^ (0u - (folded & 1u)); }
`,

"bounded/pick": `// Copies the values at \`positions\`, where those lie in the run that \`values\` covers.

// include bounded/load
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32, runStart: u32, runLength: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> positions: array<u32>;

fn visit(i: u32) {
  let at = positions[i] - params.runStart;
  if (at < params.runLength) { storeValue(i, loadValue(at)); }
}
`,

"bounded/range": `// Finds the least and the greatest valid value, and the least magnitude above zero, in each run of
// RANGE_VALUES. A workgroup writes these three bit patterns, or NaN where it has none.

// include bounded/load
// include bounded/store

struct Params { firstWorkgroup: u32, count: u32, fillLow: u32, fillHigh: u32, fillIsZero: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// Keys order as unsigned integers, and \`highest\` is complemented, so all three are minima. A key of
// all ones means that no value was found.
struct Keys { lowest: Word, highest: Word, floor: Word }

var<workgroup> found: array<Keys, 256>;

fn merged(a: Keys, b: Keys) -> Keys {
  return Keys(least(a.lowest, b.lowest), least(a.highest, b.highest), least(a.floor, b.floor));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let run = params.firstWorkgroup + group.x;
  let one = widen(1u);
  let none = ~Word();
  let sign = shiftUp(one, VALUE_BITS - 1u);
  let infinity = minus(sign, shiftUp(one, MANTISSA_BITS));
  let fill = word(vec2(params.fillLow, params.fillHigh));
  let fillMask = select(none, ~sign, params.fillIsZero == 1u);

  var keys = Keys(none, none, none);
  let end = min((run + 1u) * RANGE_VALUES, params.count);
  for (var first = run * RANGE_VALUES + 4u * thread; first < end; first += 4096u) {
    for (var turn = 0u; turn < 4; turn++) { // unrolled
      let at = first + 1024u * turn;
      let quad = loadQuad(at);
      for (var i = 0u; i < 4; i++) { // unrolled
        let bits = quad[i];
        let magnitude = bits & ~sign;
        let ordered = select(minus(sign, magnitude), bits | sign, same(bits, magnitude));
        if ((at + i < end) & below(magnitude, infinity) & !same((bits ^ fill) & fillMask, Word())) {
          keys = merged(keys, Keys(ordered, ~ordered, minus(magnitude, one)));
        }
      }
    }
  }
  for (var halving = 0u; halving < 8; halving++) { // unrolled
    let half = 128u >> halving;
    if (thread >= half && thread < 2u * half) { found[thread] = keys; }
    workgroupBarrier();
    if (thread < half) { keys = merged(keys, found[thread + half]); }
  }
  if (thread > 0u) { return; }
  let empty = same(keys.lowest, none);
  storeValue(3u * run, select(unordered(keys.lowest, sign), none, empty));
  storeValue(3u * run + 1u, select(unordered(~keys.highest, sign), none, empty));
  storeValue(3u * run + 2u, select(plus(keys.floor, one), none, same(keys.floor, none)));
}

fn unordered(key: Word, sign: Word) -> Word {
  return select(minus(key, sign), minus(sign, key) | sign, below(key, sign));
}
`,

"bounded/scan": `// Prefix sums over a workgroup of 128 threads, with one barrier. A kernel may scan twice, with
// \`round\` 0 and then 1.

var<workgroup> scanItems: array<u32, 256>;
var<workgroup> scanEighths: array<atomic<u32>, 32>;

struct Scan { before: u32, total: u32 }

fn scan(round: u32, thread: u32, item: u32) -> Scan {
  scanItems[128u * round + thread] = item;
  atomicAdd(&scanEighths[16u * round + thread / 8u], item);
  workgroupBarrier();
  var sums = Scan(0u, 0u);
  for (var i = 0u; i < 16; i++) { // unrolled
    if (i == thread / 8u) { sums.before = sums.total; }
    sums.total += atomicLoad(&scanEighths[16u * round + i]);
  }
  for (var i = 0u; i < 7; i++) { // unrolled
    sums.before += select(0u, scanItems[128u * round + (thread & ~7u) + i], i < thread % 8u);
  }
  return sums;
}
`,

"bounded/small/common": `// What the kernels of the "small" coder share. A workgroup owns a chunk, and a thread a lane of it.

// include bounded/box
// include bounded/packets

const THREADS = 64u;

struct Params {
  firstWorkgroup: u32,
  lanes: u32,
  // The axes of the view that serve as z, y and x.
  axisZ: u32,
  axisY: u32,
  axisX: u32,
  skew: u32,
  // Whether each value starts with a token that says if it is a hole.
  holes: u32,
  // Powers of two: the slots that a chunk's history has for one step, and for all that it keeps.
  stepSlots: u32,
  ringSlots: u32,
  // The words that a lane may write.
  capacity: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read_write> indexes: array<u32>;

// Where the encoder keeps a lane's length, and after it the lane's code.
fn runOf(chunk: u32, lane: u32) -> u32 {
  return (chunk * params.lanes + lane) * (params.capacity + 1u);
}

// The words before the codes, which hold the length of each in 16 bits.
fn headWords() -> u32 { return (params.lanes + 1u) / 2u; }
`,

"bounded/small/count": `// Counts tokens by context. Chunks are spread over several tallies, so that atomics contend less.

// include bounded/small/walk_chunk

const DECODES = false;

alias Tally = array<atomic<u32>, CONTEXTS * TOKENS>;

@group(0) @binding(5) var<storage, read_write> tallies: array<Tally>;

var<private> tally: u32;
// Hole tokens repeat in long runs, so each run is added with one atomic.
var<private> runSlot: u32;
var<private> runLength: u32;

fn startLane(chunk: u32, box: Box, lane: u32) -> bool {
  tally = chunk % arrayLength(&tallies);
  return true;
}

fn passToken(context: u32, token: u32) -> u32 {
  let slot = context * TOKENS + token;
  if (context < RESIDUAL_CONTEXTS) {
    atomicAdd(&tallies[tally][slot], 1u);
  } else {
    if (slot != runSlot) { endRun(); }
    runSlot = slot;
    runLength++;
  }
  return token;
}

fn endRun() {
  atomicAdd(&tallies[tally][runSlot], runLength);
  runLength = 0u;
}

fn passBits(count: u32, value: u32) -> u32 { return value; }

fn endLane(chunk: u32, box: Box, lane: u32) { endRun(); }
`,

"bounded/small/decode": `// The range decoder of wasm/small/range_coder.h.

// include bounded/small/walk_chunk

const DECODES = true;

@group(0) @binding(5) var<storage, read> payload: array<u32>;
@group(0) @binding(6) var<storage, read> offsets: array<u32>;

var<private> code: u32;
var<private> range: u32;
// The two words that the next bits come from, and how many bits of the first are used up.
var<private> lookahead: vec2<u32>;
var<private> bitsUsed: u32;
var<private> nextAt: u32;
var<private> codeEnd: u32;

fn nextWord() -> u32 {
  nextAt++;
  return select(0u, payload[nextAt - 1u], nextAt <= codeEnd);
}

// A plain packet is copied here, and needs no walk.
fn startLane(chunk: u32, box: Box, lane: u32) -> bool {
  let start = offsets[packetOf(chunk)];
  let length = offsets[packetOf(chunk) + 1u] - start;
  if (length == plainWords(volumeOf(box))) {
    for (var i = lane; i < volumeOf(box); i += THREADS) {
      indexes[placeOf(box, i)] = plainIndex(payload[start + (i >> coded.paired)], i);
    }
    return false;
  }
  codeEnd = start + headWords();
  for (var other = 0u; other <= lane && length > 0u; other++) {
    nextAt = codeEnd;
    codeEnd += (payload[start + other / 2u] >> (16u * (other % 2u))) & 0xffffu;
  }
  codeEnd = select(min(codeEnd, start + length), 0u, length == 0u);
  range = 0xffffffffu;
  code = nextWord();
  lookahead.x = nextWord();
  lookahead.y = nextWord();
  return true;
}

fn narrow(start: u32, size: u32, share: u32) {
  let shift = countLeadingZeros(size * share) & 24u;
  let next = (lookahead.x << bitsUsed) | ((lookahead.y >> 1u) >> (31u - bitsUsed));
  code = ((code - start * share) << shift) | ((next >> 1u) >> (31u - shift));
  range = (size * share) << shift;
  bitsUsed += shift;
  if (bitsUsed >= 32u) {
    bitsUsed -= 32u;
    lookahead = vec2(lookahead.y, nextWord());
  }
}

// Which of eight rising 16-bit starts is the last at or below \`slot\`. Subtracting a start from
// \`slot\` + 2¹⁵ leaves the top bit set if the start is at most \`slot\`, and those bits are counted.
fn lastAtMost(starts: vec4<u32>, slot: u32) -> u32 {
  let reached = (vec4(slot * 0x10001u + 0x80008000u) - starts) & vec4(0x80008000u);
  return countOneBits(reached.x | (reached.y >> 1u) | (reached.z >> 2u) | (reached.w >> 3u)) - 1u;
}

fn passToken(context: u32, ignored: u32) -> u32 {
  let share = range >> FREQUENCY_BITS;
  let slot = min(code / share, (1u << FREQUENCY_BITS) - 1u);
  let eighths = model.starts[context][0];
  let row = lastAtMost(eighths, slot);
  let starts = model.starts[context][1u + row];
  let token = 8u * row + lastAtMost(starts, slot);
  let interval = intervalOf(token, eighths, starts);
  narrow(interval.x, interval.y - interval.x, share);
  return token;
}

fn passBits(count: u32, ignored: u32) -> u32 {
  let share = range >> count;
  let value = min(code / share, (1u << count) - 1u);
  narrow(value, 1u, share);
  return value;
}

fn endLane(chunk: u32, box: Box, lane: u32) {}
`,

"bounded/small/encode": `// The range encoder of wasm/small/range_coder.h. Each lane writes to its own run of
// \`capacity\` + 1 words: the length of its code, then the code.

// include bounded/small/walk_chunk

const DECODES = false;

@group(0) @binding(5) var<storage, read_write> codes: array<u32>;
@group(0) @binding(6) var<storage, read_write> lengths: array<u32>;

var<workgroup> chunkWords: atomic<u32>;

var<private> codeStart: u32;
var<private> low: u32;
var<private> range: u32;
var<private> bitsWritten: u32;
// The word being filled, from its top down.
var<private> pending: u32;

fn startLane(chunk: u32, box: Box, lane: u32) -> bool {
  codeStart = runOf(chunk, lane) + 1u;
  range = 0xffffffffu;
  return true;
}

fn raise(amount: u32) {
  low += amount;
  if (low >= amount) { return; }
  let filled = bitsWritten % 32u;
  if (filled > 0u) { pending += 1u << (32u - filled); }
  if (pending != 0u) { return; }
  for (var at = min(bitsWritten / 32u, params.capacity); at > 0u; at--) {
    let raised = codes[codeStart + at - 1u] + 1u;
    codes[codeStart + at - 1u] = raised;
    if (raised != 0u) { break; }
  }
}

// Moves the top \`count\` bits of \`low\` into the code: none, 8 or 16.
fn emit(count: u32) {
  let top = low & ~(0xffffffffu >> count);
  let filled = bitsWritten % 32u;
  pending |= top >> filled;
  if (filled + count >= 32u) {
    flush();
    pending = top << (32u - filled);
  }
  bitsWritten += count;
  low <<= count;
}

fn flush() {
  if (bitsWritten / 32u < params.capacity) { codes[codeStart + bitsWritten / 32u] = pending; }
}

fn narrow(start: u32, size: u32, bits: u32) {
  let share = range >> bits;
  raise(start * share);
  let shift = countLeadingZeros(size * share) & 24u;
  emit(shift);
  range = (size * share) << shift;
}

fn passToken(context: u32, token: u32) -> u32 {
  let eighths = model.starts[context][0];
  let interval = intervalOf(token, eighths, model.starts[context][1u + token / 8u]);
  narrow(interval.x, interval.y - interval.x, FREQUENCY_BITS);
  return token;
}

fn passBits(count: u32, value: u32) -> u32 {
  narrow(value, 1u, count);
  return value;
}

fn endLane(chunk: u32, box: Box, lane: u32) {
  let plain = plainWords(volumeOf(box));
  if (lane < params.lanes) {
    raise(0xffffffu);
    emit(8u);
    flush();
    var length = (bitsWritten + 31u) / 32u;
    // A token without an interval leaves the range at zero for good. That takes values which
    // changed after their tokens were counted.
    if (length > params.capacity || range == 0u) {
      length = plain;
    } else {
      while (length > 0u && codes[codeStart + length - 1u] == 0u) { length--; }
    }
    codes[codeStart - 1u] = length;
    atomicAdd(&chunkWords, length);
  }
  workgroupBarrier();
  let words = atomicLoad(&chunkWords);
  if (lane == 0u) {
    lengths[packetOf(chunk)] = select(min(headWords() + words, plain), 0u, words == 0u);
  }
}
`,

"bounded/small/gather": `// Joins the codes that encode.wgsl left into packets, or stores a chunk plainly where coding it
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
`,

"bounded/small/walk_chunk": `// The walk of wasm/small/walk_chunk.h, as a wavefront. Lane l takes rows l, l + lanes, …,
// one value a step, \`skew\` values behind the lane before it.
//
// The stencil slides through registers: FOLLOWS names, for each tap, the tap whose value it takes
// over at the next step. Only the foremost tap of each row is FETCHED, from rings that are laid out
// by step and then by lane. The last few steps are in workgroup memory. Older ones are in
// \`history\`, and are asked for a step early, so that only every seventh step waits for a barrier on
// storage.
//
// count, encode and decode.wgsl each supply DECODES, startLane, passToken, passBits and endLane.

// include bounded/small/common

const TAPS = 24u;
const NEAR_TAPS = 6u;
const PREDICTORS = 12u;
const REACH = 32u;
const WEIGHT_BITS = 12u;
const TOKENS = 64u;
const FINE_SCALES = 10u;
const FIRST_PLATEAU = 82u;
const RESIDUAL_CONTEXTS = 94u;
const CONTEXTS = 142u;
const FREQUENCY_BITS = 15u;
const FIRST_ROUGHNESS = 256u;
const LARGEST_MISS = 0xfffff;
const RECENT_STEPS = 8u;
// In FOLLOWS: the tap lies in another row, or it is the lane's own last value.
const FETCHED = TAPS;
const OWN = TAPS + 1u;

// An index and its roughness.
alias Past = vec2<u32>;

struct Model {
  // The steps in z, y and x to each tap.
  stencil: array<vec3<i32>, TAPS>,
  // One more row than there are predictors, all zeros, for when none applies.
  weights: array<array<vec4<i32>, TAPS / 4u>, PREDICTORS + 1u>,
  // The taps that each predictor needs.
  needs: array<vec4<u32>, PREDICTORS / 4u>,
  // By position, for z, y and x, the taps that stay inside with so many values behind, or ahead.
  behind: array<vec3<u32>, REACH>,
  ahead: array<vec3<u32>, REACH>,
  // By context, where the intervals start, in 16 bits: of every eighth token, then of each token.
  starts: array<array<vec4<u32>, 9>, CONTEXTS>,
}

@group(0) @binding(3) var<storage, read> model: Model;
@group(0) @binding(4) var<storage, read_write> history: array<Past>;

// Tuned: with more workgroup memory than this, an H100 runs fewer chunks at once.
var<workgroup> recent: array<Past, RECENT_STEPS * THREADS>;

var<private> neighbours: array<Past, TAPS>;
var<private> lastIndex: u32;
var<private> lastRoughness: u32;

fn tapsInside(axis: u32, at: u32, extent: u32) -> u32 {
  let behind = model.behind[min(at, REACH - 1u)][axis];
  return behind & model.ahead[min(extent - 1u - at, REACH - 1u)][axis];
}

// Entry \`i\` of eight 16-bit starts, or \`end\` after them.
fn startAt(starts: vec4<u32>, i: u32, end: u32) -> u32 {
  let pair = select(starts.xy, starts.zw, i >= 4u);
  let halves = select(pair.x, pair.y, (i & 2u) != 0u);
  return select((halves >> (16u * (i % 2u))) & 0xffffu, end, i == 8u);
}

// Where a token's interval starts and ends, given the first row of its context and its own row.
fn intervalOf(token: u32, eighths: vec4<u32>, starts: vec4<u32>) -> vec2<u32> {
  let rowEnd = startAt(eighths, token / 8u + 1u, 1u << FREQUENCY_BITS);
  return vec2(startAt(starts, token % 8u, rowEnd), startAt(starts, token % 8u + 1u, rowEnd));
}

fn holeContext(inside: u32, usable: u32) -> u32 {
  let holes = inside ^ usable;
  return RESIDUAL_CONTEXTS + select(32u + (holes & 15u), holes & 31u, (inside & 16u) != 0u);
}

fn residualContext(expected: u32, lean: u32) -> u32 {
  let octave = firstLeadingBit(expected + 2u) - 1u;
  let scale = 2u * octave + (((expected + 2u) >> octave) & 1u);
  let fine = 4u * scale + min(lean >> (WEIGHT_BITS - 3u), 3u);
  return select(fine, scale + 3u * FINE_SCALES, scale >= FINE_SCALES);
}

fn plateauContext(expected: u32, agreed: bool) -> u32 {
  return FIRST_PLATEAU + 2u * min((firstLeadingBit(expected) - 5u) / 2u, 5u) + u32(agreed);
}

fn passNumber(context: u32, number: u32) -> u32 {
  let octave = firstLeadingBit(number | 2u);
  let second = (number >> (octave - 1u)) & 1u;
  let large = select(32u + octave, 8u + 2u * octave + second, octave < 24u);
  let token = passToken(context, select(large, number, number < 16u));
  if (token < 16u) { return token; }
  let count = select(token - 32u, token / 2u - 5u, token < 56u);
  let top = select(1u, 2u + (token & 1u), token < 56u);
  let rest = number & ((1u << count) - 1u);
  var passed = (top << count) | passBits(min(count, 16u), rest & 0xffffu);
  if (count > 16u) { passed |= passBits(count - 16u, rest >> 16u) << 16u; }
  return passed;
}

// Passes one index through the lane.
fn visit(own: u32, inside: u32) -> u32 {
  var usable = inside;
  if (params.holes == 1u) {
    var lowest = 0;
    for (var tap = 0u; tap < TAPS; tap++) { // unrolled
      lowest = min(lowest, i32(neighbours[tap].x));
    }
    if (lowest < i32(coded.firstHole + 5u)) {
      for (var tap = 0u; tap < TAPS; tap++) { // unrolled
        usable &= ~(u32(holeKind(neighbours[tap].x) != 0u) << tap);
      }
    }
    let kind = passToken(holeContext(inside, usable), holeKind(own));
    if (kind != 0u) { return coded.firstHole + kind - 1u; }
  }

  var predictor = PREDICTORS;
  for (var i = 0u; i < PREDICTORS; i++) { // unrolled
    let candidate = PREDICTORS - 1u - i;
    let fits = (model.needs[candidate / 4u][candidate % 4u] & ~usable) == 0u;
    predictor = select(predictor, candidate, fits);
  }
  var exact = 0;
  var coarse = 0;
  for (var quad = 0u; quad < 6; quad++) { // unrolled
    let weights = model.weights[predictor][quad];
    for (var i = 0u; i < 4; i++) { // unrolled
      let difference = i32(neighbours[4u * quad + i].x - lastIndex);
      exact += weights[i] * difference;
      coarse += weights[i] * (difference >> WEIGHT_BITS);
    }
  }
  let half = 1 << (WEIGHT_BITS - 1u);
  let fine = exact - (coarse << WEIGHT_BITS) + half;
  var predicted = lastIndex + u32(coarse + (fine >> WEIGHT_BITS));
  var fraction = (fine & (2 * half - 1)) - half;

  var sum = 0u;
  for (var tap = 0u; tap < NEAR_TAPS; tap++) { // unrolled
    sum += select(lastRoughness, neighbours[tap].y, (usable & (1u << tap)) != 0u) << u32(tap < 2u);
  }
  let expected = sum >> 3u;

  var context = residualContext(expected, u32(abs(fraction)));
  let left = neighbours[0].x;
  let equal = (usable & 3u) == 3u && neighbours[1].x == left;
  if (equal && expected >= select(256u, 32u, (usable & 4u) != 0u && neighbours[2].x == left)) {
    context = plateauContext(expected, predicted == left);
    fraction = select(-1, 1, i32(predicted - left) > 0);
    predicted = left;
  }

  let mirror = select(1u, 0xffffffffu, fraction > 0);
  let residual = unzigzag(passNumber(context, zigzag(mirror * (own - predicted))));
  lastIndex = predicted + mirror * residual;

  let cells = clamp(i32(residual), -LARGEST_MISS, LARGEST_MISS);
  lastRoughness = (expected + u32(abs(64 * cells + (abs(fraction) >> (WEIGHT_BITS - 6u))))) >> 1u;
  return lastIndex;
}

// A chunk in the order of the walk, and where a lane is in it.
struct Walk {
  extents: vec3<u32>,
  strides: vec3<u32>,
  start: u32,
  // The steps from the start of a lane's row to the start of its next.
  period: u32,
  row: u32,
  x: u32,
  rowStart: u32,
  rowTaps: u32,
}

// What a lane does at one step. In the encoder, \`index\` is the value there.
struct Stop { busy: bool, at: u32, inside: u32, index: u32 }

var<private> walk: Walk;

fn along(numbers: vec3<u32>) -> vec3<u32> {
  return vec3(numbers[params.axisZ], numbers[params.axisY], numbers[params.axisX]);
}

fn nextStop() -> Stop {
  let height = walk.extents[1];
  if (walk.x == 0u) {
    let z = walk.row / height;
    let y = walk.row - z * height;
    walk.rowStart = walk.start + z * walk.strides[0] + y * walk.strides[1];
    walk.rowTaps = tapsInside(0u, z, walk.extents[0]) & tapsInside(1u, y, height);
  }
  var stop = Stop(
    walk.x < walk.extents[2] && walk.row < walk.extents[0] * height,
    walk.rowStart + walk.x * walk.strides[2],
    walk.rowTaps & tapsInside(2u, walk.x, walk.extents[2]),
    0u,
  );
  if (!DECODES && stop.busy) { stop.index = indexes[stop.at]; }
  walk.x++;
  if (walk.x == walk.period) {
    walk.x = 0u;
    walk.row += params.lanes;
  }
  return stop;
}

// How many steps ago a tap was visited, and by which lane.
fn sourceOf(tap: u32, lane: u32) -> vec2<u32> {
  let back = vec3<u32>(-model.stencil[tap]);
  let rowsBack = back[0] * walk.extents[1] + back[1];
  let passesBack = (rowsBack + params.lanes - 1u - lane) / params.lanes;
  let other = lane + passesBack * params.lanes - rowsBack;
  return vec2(passesBack * walk.period + params.skew * (lane - other) + back[2], other);
}

fn slotAt(chunk: u32, step: u32, offset: u32) -> u32 {
  return chunk * params.ringSlots + ((step * params.stepSlots + offset) & (params.ringSlots - 1u));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let box = boxes[chunk];
  if (!startLane(chunk, box, lane)) { return; }

  let extents = along(box.extents);
  let rows = extents[0] * extents[1];
  let period = max(extents[2], params.skew * params.lanes);
  let firstRow = select(rows, lane, lane < params.lanes);
  let firstX = 0u - params.skew * lane;
  walk = Walk(extents, along(box.strides), box.start, period, firstRow, firstX, 0u, 0u);
  lastRoughness = FIRST_ROUGHNESS;

  var isRecent: array<bool, TAPS>;
  var distances: array<u32, TAPS>;
  for (var tap = 0u; tap < TAPS; tap++) { // unrolled
    if (FOLLOWS[tap] == FETCHED) {
      let source = sourceOf(tap, lane);
      isRecent[tap] = source.x < RECENT_STEPS;
      let back = select((source.x - 1u) * params.stepSlots, source.x * THREADS, isRecent[tap]);
      distances[tap] = source.y - back;
    }
  }

  var fetched: array<Past, TAPS>;
  var own = Past();
  var next = nextStop();
  let passes = (rows + params.lanes - 1u) / params.lanes;
  let steps = passes * period + params.skew * (params.lanes - 1u);
  for (var step = 0u; step < steps; step++) {
    var before = neighbours;
    for (var tap = 0u; tap < TAPS; tap++) { // unrolled
      if (FOLLOWS[tap] == OWN) {
        neighbours[tap] = own;
      } else if (FOLLOWS[tap] != FETCHED) {
        neighbours[tap] = before[FOLLOWS[tap] % TAPS];
      } else if (isRecent[tap]) {
        neighbours[tap] = recent[(step * THREADS + distances[tap]) % (RECENT_STEPS * THREADS)];
      } else {
        neighbours[tap] = fetched[tap];
        fetched[tap] = history[slotAt(chunk, step, distances[tap])];
      }
    }
    let stop = next;
    next = nextStop();
    if (stop.busy) {
      let index = visit(stop.index, stop.inside);
      if (DECODES) { indexes[stop.at] = index; }
      own = Past(index, lastRoughness);
      recent[step % RECENT_STEPS * THREADS + lane] = own;
      history[slotAt(chunk, step, lane)] = own;
    }
    workgroupBarrier();
    if (step % (RECENT_STEPS - 1u) == 0u) { storageBarrier(); }
  }
  endLane(chunk, box, lane);
}
`,

"bounded/smooth/arrays": `// The steps between the indexes of a chunk and its three arrays, as wasm/smooth/packets.c
// defines them. Each section but the first is a kernel.

// section limits
// include bounded/packets
// include bounded/smooth/each_value

struct Limits {
  lowest: i32,
  highest: i32,
  centre: i32,
  tolerance: i32,
  zeroBelow: i32,
  step: u32,
  rounding: u32,
}

@group(0) @binding(2) var<uniform> limits: Limits;

fn inRange(index: i32) -> bool { return index >= limits.lowest && index <= limits.highest; }

fn estimateOf(sample: i32) -> i32 {
  let index = sample + limits.centre;
  return select(min(index, limits.highest), limits.lowest, index < limits.lowest + limits.zeroBelow);
}

// section load
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> indexes: array<i32>;
@group(0) @binding(4) var<storage, read_write> samples: array<i32>;
@group(0) @binding(5) var<storage, read_write> changes: array<u32>;

// The mask at \`at\`, XOR that of the row above.
fn changeAt(at: u32, y: u32, rowStride: u32) -> u32 {
  let kind = holeKind(u32(indexes[at]));
  if (y == 0u) { return kind; }
  return kind ^ holeKind(u32(indexes[at - rowStride]));
}

fn visit(place: vec4<u32>) {
  let at = indexAt(place);
  let strides = box.strides;
  var change = changeAt(at, place[2], strides[1]);
  if (place[0] + place[1] > 0u) { change ^= changeAt(at - strides[0], place[2], strides[1]); }
  let to = scratchAt(place);
  changes[to] = change;
  samples[to] = select(NO_SAMPLE, indexes[at] - limits.centre, inRange(indexes[at]));
}

// section refuse
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> indexes: array<i32>;
@group(0) @binding(4) var<storage, read_write> lengths: array<atomic<u32>>;

// Gives a packet the plain length if an index is neither in the range nor a hole.
fn visit(place: vec4<u32>) {
  let index = indexes[indexAt(place)];
  let usual = select(index == 0, inRange(index) || holeKind(u32(index)) > 0u, coded.limb == 0u);
  if (!usual) { atomicStore(&lengths[packetOf(chunk)], plainWords(volumeOf(box))); }
}

// section quantize
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read_write> numbers: array<i32>;

fn visit(place: vec4<u32>) {
  let at = scratchAt(place);
  let steps = i32((u32(abs(numbers[at])) + limits.rounding) / limits.step);
  numbers[at] = select(steps, -steps, numbers[at] < 0);
}

// section scale
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read_write> numbers: array<i32>;

fn visit(place: vec4<u32>) { numbers[scratchAt(place)] *= i32(limits.step); }

// section correct
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> indexes: array<i32>;
// Samples on the way in, and their corrections on the way out.
@group(0) @binding(4) var<storage, read_write> numbers: array<i32>;

fn visit(place: vec4<u32>) {
  let at = scratchAt(place);
  let index = indexes[indexAt(place)];
  let miss = select(0, index - estimateOf(numbers[at]), inRange(index));
  let allowed = select(limits.tolerance, 0, limits.zeroBelow > 0 && index == 0);
  let excess = max(abs(miss) - allowed, 0);
  numbers[at] = sign(miss) * ((excess + 2 * limits.tolerance) / (2 * limits.tolerance + 1));
}

// section mark
// include bounded/smooth/each_value

struct Marking { lanes: u32 }

@group(0) @binding(2) var<uniform> marking: Marking;
@group(0) @binding(3) var<storage, read> numbers: array<i32>;
@group(0) @binding(4) var<storage, read_write> occupied: array<atomic<u32>>;

// The end of the groups of the lane that this thread marked last.
var<private> markedEnd: u32;

// Marks the lanes that have a number other than zero.
fn visit(place: vec4<u32>) {
  let rowGroups = (box.extents[2] + GROUP - 1u) / GROUP;
  let row = (place[0] * corner.inner + place[1]) * box.extents[1] + place[2];
  let group = row * rowGroups + place[3] / GROUP;
  if (group < markedEnd || numbers[scratchAt(place)] == 0) { return; }
  let each = (box.extents[0] * box.extents[1] * rowGroups + marking.lanes - 1u) / marking.lanes;
  atomicStore(&occupied[chunk * marking.lanes + group / each], 1u);
  markedEnd = (group / each + 1u) * each;
}

// section unmask
// include bounded/smooth/each_value

struct Scan { acrossLayers: u32 }

@group(0) @binding(2) var<uniform> scan: Scan;
@group(0) @binding(3) var<storage, read_write> mask: array<u32>;

// Turns changes back into a mask, along the column that starts at \`place\`.
fn visit(place: vec4<u32>) {
  let extents = box.extents;
  let stride = extents[2] * select(1u, extents[1], scan.acrossLayers == 1u);
  let start = scratchAt(place);
  var kind = 0u;
  for (var i = 0u; i < select(extents[1], extents[0], scan.acrossLayers == 1u); i++) {
    let change = mask[start + i * stride];
    kind ^= change;
    if (kind != change) { mask[start + i * stride] = kind; }
  }
}

// section store
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> mask: array<u32>;
@group(0) @binding(4) var<storage, read> samples: array<i32>;
@group(0) @binding(5) var<storage, read> corrections: array<i32>;
@group(0) @binding(6) var<storage, read_write> indexes: array<u32>;

fn visit(place: vec4<u32>) {
  let at = scratchAt(place);
  let index = estimateOf(samples[at]) + corrections[at] * (2 * limits.tolerance + 1);
  let valid = u32(clamp(index, limits.lowest, limits.highest));
  indexes[indexAt(place)] = select(coded.firstHole + mask[at] - 1u, valid, mask[at] == 0u);
}
`,

"bounded/smooth/bit_coder": `// The coder of wasm/bit_coder.h, with all that a lane keeps between dispatches.
// Codes are bytes in little-endian words.

// include bounded/box
// include bounded/packets

struct Lanes {
  firstWorkgroup: u32,
  chunks: u32,
  // The lanes of a chunk, and the words that an encoder's lane may write.
  lanes: u32,
  capacity: u32,
  // How far apart the chunks of an array start.
  volume: u32,
  // Which of the three arrays is passed, and how many groups of it each lane has behind it.
  arrayNumber: u32,
  groupsPassed: u32,
  // How many more it passes in this dispatch.
  turnGroups: u32,
}

struct Lane {
  low: u32,
  high: u32,
  // A decoder's next 32 bits of code, or the word that an encoder is filling.
  window: u32,
  // Where the code lies in \`codes\`, in bytes. An encoder's ends after its last byte that is not 0.
  start: u32,
  end: u32,
  bytesPassed: u32,
  left: u32,
  leftSign: i32,
  // Whether the array that is being passed has any number in this lane.
  occupied: u32,
}

@group(0) @binding(0) var<uniform> params: Lanes;
@group(0) @binding(2) var<storage, read_write> states: array<Lane>;
@group(0) @binding(3) var<storage, read_write> codes: array<u32>;

var<private> lane: Lane;

const ALL_ONES = 0x3fffffffu;

// A byte of a decoder's code, which is 0 from the end on.
fn codeByte(at: u32) -> u32 {
  if (at >= lane.end) { return 0u; }
  return (codes[at / 4u] >> (8u * (at % 4u))) & 255u;
}

fn emit(byte: u32) {
  let at = lane.start + lane.bytesPassed;
  lane.window = select(lane.window, 0u, at % 4u == 0u) | (byte << (8u * (at % 4u)));
  if (lane.bytesPassed < 4u * params.capacity) { codes[at / 4u] = lane.window; }
  if (byte != 0u) { lane.end = at + 1u; }
}

fn narrow(share: u32, given: bool) -> bool {
  let last = lane.low + share;
  let bit = select(given, (lane.window >> 2u) > last, DECODES);
  lane.low = select(lane.low, last + 1u, bit);
  lane.high = select(last, lane.high, bit);
  while (((lane.low ^ lane.high) >> 22u) == 0u) {
    if (DECODES) {
      lane.window = (lane.window << 8u) | codeByte(lane.start + lane.bytesPassed + 4u);
    } else {
      emit(lane.low >> 22u);
    }
    lane.bytesPassed++;
    lane.low = (lane.low << 8u) & ALL_ONES;
    lane.high = ((lane.high << 8u) & ALL_ONES) | 255u;
  }
  return bit;
}

fn passRawBit(given: bool) -> bool { return narrow((lane.high - lane.low) >> 1u, given); }
`,

"bounded/smooth/each_value": `// The entry point of the wavelet coder's kernels that treat values one by one. It calls \`visit\` for
// each place in a corner of each chunk. A thread takes THREAD_PLACES places, 256 apart.
//
// In scratch memory the chunks start \`volume\` apart, and each is row-major in its own extents.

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

// The workgroup's chunk: its number in the batch, and its box.
var<private> chunk: u32;
var<private> box: Box;

// What stands for a hole among samples.
const NO_SAMPLE = -0x7fffffffi - 1i;

fn bytesOf(word: u32) -> vec4<u32> { return (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u); }

// The four extents of the chunk after \`halvings\`, each rounded up.
fn extentsOf(halvings: u32) -> vec4<u32> {
  let whole = vec4(box.extents[0] / corner.inner, corner.inner, box.extents.yz);
  return ((whole - 1u) >> bytesOf(halvings)) + 1u;
}

fn stridesOf(extents: vec4<u32>) -> vec4<u32> {
  return vec4(extents[1] * extents[2] * extents[3], extents[2] * extents[3], extents[3], 1u);
}

// Where a place lies in scratch memory.
fn scratchAt(place: vec4<u32>) -> u32 {
  return chunk * corner.volume + dot(place, stridesOf(extentsOf(0u)));
}

// Where a place lies among the indexes of the batch.
fn indexAt(place: vec4<u32>) -> u32 {
  return box.start + dot(vec3(place[0] * corner.inner + place[1], place.zw), box.strides);
}

// The place that is number \`i\` in row-major order.
fn unravelled(i: u32, extents: vec4<u32>) -> vec4<u32> {
  let row = i / extents[3];
  let layer = row / extents[2];
  let outer = layer / extents[1];
  return vec4(outer, layer, row, i) - vec4(0u, outer, layer, row) * extents;
}

// Adds two places with carries, which costs far less than the divisions of \`unravelled\`.
fn advanced(place: vec4<u32>, leap: vec4<u32>, extents: vec4<u32>) -> vec4<u32> {
  let sum = place + leap;
  let row = u32(sum[3] >= extents[3]);
  let layer = u32(sum[2] + row >= extents[2]);
  let outer = u32(sum[1] + layer >= extents[1]);
  return sum + vec4(outer, layer, row, 0u) - vec4(0u, outer, layer, row) * extents;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let workgroup = corner.firstWorkgroup + group.x;
  chunk = workgroup / corner.share;
  box = boxes[chunk];
  let extents = extentsOf(corner.halvings);
  let leap = unravelled(256u, extents);
  var place = unravelled(workgroup % corner.share * 256u * THREAD_PLACES + thread, extents);
  for (var i = 0u; i < THREAD_PLACES && place[0] < extents[0]; i++) {
    visit(place);
    place = advanced(place, leap, extents);
  }
}
`,

"bounded/smooth/infill": `// One level of the infill of wasm/smooth/infill.h. Each section but the first is a kernel.

// section level
// include bounded/smooth/each_value

// The samples have been halved so often, and the chunks of the means start \`meansVolume\` apart.
struct Level { sampleHalvings: u32, meansVolume: u32 }

@group(0) @binding(2) var<uniform> level: Level;
@group(0) @binding(3) var<storage, read_write> samples: array<i32>;
@group(0) @binding(4) var<storage, read_write> means: array<i32>;

fn meanExtents() -> vec4<u32> {
  return extentsOf(level.sampleHalvings + 0x01010101u);
}

fn sampleAt(place: vec4<u32>) -> u32 {
  return chunk * corner.volume + dot(place, stridesOf(extentsOf(level.sampleHalvings)));
}

fn meanAt(place: vec4<u32>) -> u32 {
  return chunk * level.meansVolume + dot(place, stridesOf(meanExtents()));
}

// section average
// include bounded/smooth/infill#level

fn visit(place: vec4<u32>) {
  let extents = extentsOf(level.sampleHalvings);
  var sum = 0;
  var count = 0;
  for (var i = 0u; i < 16u; i++) {
    let covered = 2u * place + ((vec4(i) >> vec4(3u, 2u, 1u, 0u)) & vec4(1u));
    if (any(covered >= extents)) { continue; }
    let sample = samples[sampleAt(covered)];
    if (sample != NO_SAMPLE) {
      sum += sample;
      count++;
    }
  }
  // The last mean has nothing to be filled from.
  let none = select(NO_SAMPLE, 0, level.meansVolume == 1u);
  means[meanAt(place)] = select(sum / max(count, 1), none, count == 0);
}

// section interpolate
// include bounded/smooth/infill#level

fn visit(place: vec4<u32>) {
  let at = sampleAt(place);
  if (samples[at] != NO_SAMPLE) { return; }
  let near = place / 2u;
  let far = min(max(near + 2u * (place % 2u), vec4(1u)) - 1u, meanExtents() - 1u);
  let sides = means[meanAt(vec4(near.xyz, far.w))] +
    means[meanAt(vec4(near.xy, far.z, near.w))];
  let across = means[meanAt(vec4(near.xy, far.zw))];
  samples[at] = (9 * means[meanAt(near)] + 3 * sides + across) >> 4u;
}
`,

"bounded/smooth/join": `// Joins the codes of a chunk's lanes into its packet. A workgroup owns a chunk. Each section but the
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

// Adds the four bytes of \`word\` to the payload from byte \`at\` on. Zero bytes may lie past its end.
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
`,

"bounded/smooth/lanes": `// Passes an array through its lanes, as wasm/smooth/lanes.h does. A thread owns a lane, and
// passes \`turnGroups\` groups of it in one dispatch.

// include bounded/smooth/bit_coder

@group(0) @binding(4) var<storage, read_write> numbers: array<i32>;
@group(0) @binding(5) var<storage, read_write> roughness: array<u32>;
// For a decoder, where its packets start in \`codes\`. For an encoder, which lanes are occupied.
@group(0) @binding(6) var<storage, read> guide: array<u32>;
// The contexts between dispatches, as each workgroup holds them.
@group(0) @binding(8) var<storage, read_write> learnt: array<u32>;

var<workgroup> contexts: array<array<u32, WORKGROUP_LANES>, CONTEXTS>;
var<private> ownThread: u32;

const MOST_SEEN = 31u;
const QUIET = 256u;
const LARGEST_MAGNITUDE = 4095u;
const UNARY = 8u;
const LONGEST_ESCAPE = 28u;

const FIRST_IN_GROUP = 9u;
const COUNTING = 24u;
const NEXT_BIT = 96u;
const SIGN = 99u;

// Finds the code of lane \`own\`, by stepping over those before it.
fn findCode(chunk: u32, own: u32) {
  var at = 4u * guide[packetOf(chunk)];
  lane.end = 4u * guide[packetOf(chunk) + 1u];
  for (var other = 0u; other <= own; other++) {
    var length = 0u;
    for (var shift = 0u; shift < 21u; shift += 7u) {
      let byte = codeByte(at);
      at++;
      length |= (byte & 127u) << shift;
      if (byte < 128u) { break; }
    }
    lane.start = at;
    at += length;
  }
  lane.end = min(lane.end, at);
  for (var i = 0u; i < 4u; i++) { lane.window = (lane.window << 8u) | codeByte(lane.start + i); }
}

fn passBit(context: u32, given: bool) -> bool {
  let state = contexts[context][ownThread];
  let odds = state >> 5u;
  let seen = state & MOST_SEEN;
  let range = lane.high - lane.low;
  let bit = narrow((range >> 16u) * odds + (((range & 0xffffu) * odds) >> 16u), given);
  let rate = firstLeadingBit(seen + 1u) + 1u;
  let nextOdds = select(odds + ((0xffffu - odds) >> rate), odds - (odds >> rate), bit);
  contexts[context][ownThread] = (nextOdds << 5u) | min(seen + 1u, MOST_SEEN);
  return bit;
}

fn appendBits(top: u32, given: u32, count: u32) -> u32 {
  var number = top;
  for (var i = count; i > 0u; i--) {
    number = (number << 1u) | u32(passRawBit(((given >> (i - 1u)) & 1u) == 1u));
  }
  return number;
}

fn passEscape(given: u32) -> u32 {
  var length = 0u;
  while (length < LONGEST_ESCAPE && passRawBit((given >> length) > 1u)) { length++; }
  return appendBits(1u, given, length);
}

fn passMagnitude(given: u32, first: u32, counting: u32, lowBits: u32) -> u32 {
  let top = given >> lowBits;
  var count = 0u;
  while (count < UNARY && passBit(select(counting + count, first, count == 0u), top > count)) {
    count++;
  }
  if (count == UNARY) { count += passEscape(top - UNARY + 1u) - 1u; }
  if (lowBits == 0u) { return count; }
  let next = passBit(NEXT_BIT + min(count, 2u), ((given >> (lowBits - 1u)) & 1u) == 1u);
  return appendBits((count << 1u) | u32(next), given, lowBits - 1u) & ALL_ONES;
}

fn passSign(negative: bool, around: i32) -> i32 {
  let flip = around < 0;
  return select(1, -1, passBit(SIGN + u32(abs(around)), negative != flip) != flip);
}

// Passes the numbers from \`start\` to \`end\`, whose neighbours lie \`up\` and \`back\` before them.
fn passGroup(start: u32, end: u32, up: u32, back: u32) {
  let sideWeight = select(select(5u, 4u, up == back), 0u, up == 0u);
  let leftWeight = 16u - 2u * sideWeight;
  let memory = select(3u, 6u, up == 0u);

  var sum = 0u;
  var some = 0;
  for (var i = 0u; i < 16; i++) { // unrolled
    let at = min(start + i, end - 1u);
    sum += select(0u, roughness[at - up] + roughness[at - back], start + i < end);
    if (!DECODES) { some |= numbers[at]; }
  }
  let overall = (sideWeight * (sum / (end - start)) + leftWeight * lane.left) >> 4u;
  var awaited = overall < QUIET;
  if (awaited && !passBit(32u - countLeadingZeros(overall), some != 0)) {
    lane.left = overall >> 1u;
    lane.leftSign = 0;
    for (var at = start; at < end; at++) { roughness[at] = lane.left; }
    return;
  }

  for (var at = start; at < end; at++) {
    let sides = roughness[at - up] + roughness[at - back];
    let sideSigns = select(3 * sign(numbers[at - up]) + sign(numbers[at - back]), 0, up == 0u);
    var given = 0;
    if (!DECODES) { given = numbers[at]; }
    let expected = (sideWeight * sides + leftWeight * lane.left) >> 4u;
    let scale = firstLeadingBit(expected + 32u) - 5u;
    let counting = COUNTING + UNARY * min(scale, 8u);
    let firstInGroup = FIRST_IN_GROUP + 5u * min(scale >> 1u, 2u) + ((at - start + 1u) >> 2u);
    let first = select(counting, firstInGroup, awaited);
    let magnitude = passMagnitude(u32(abs(given)), first, counting, max(scale, 5u) - 5u);
    if (magnitude == 0u) {
      lane.leftSign = 0;
    } else {
      lane.leftSign = passSign(given < 0, 9 * lane.leftSign + sideSigns);
      if (DECODES) { numbers[at] = lane.leftSign * i32(magnitude); }
      awaited = false;
    }
    let own = min(magnitude, LARGEST_MAGNITUDE) << 10u;
    lane.left = (memory * expected + (8u - memory) * own) >> 3u;
    roughness[at] = lane.left;
  }
}

@compute @workgroup_size(WORKGROUP_LANES)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let workgroup = params.firstWorkgroup + group.x;
  let id = workgroup * WORKGROUP_LANES + thread;
  let chunk = id / params.lanes;
  if (chunk >= params.chunks) { return; }
  let own = id % params.lanes;
  lane = states[id];
  if (params.groupsPassed == 0u) {
    if (params.arrayNumber == 0u) {
      lane.high = ALL_ONES;
      lane.start = 4u * id * params.capacity;
      lane.end = lane.start;
      if (DECODES) { findCode(chunk, own); }
    }
    lane.left = 0u;
    lane.leftSign = 0;
    lane.occupied = u32(passRawBit(!DECODES && guide[id] == 1u));
    states[id] = lane;
  }
  if (lane.occupied == 0u) { return; }

  ownThread = thread;
  let kept = workgroup * CONTEXTS * WORKGROUP_LANES + thread;
  for (var context = 0u; context < CONTEXTS; context++) {
    let state = learnt[kept + context * WORKGROUP_LANES];
    contexts[context][thread] = select(state, 0x8000u << 5u, params.groupsPassed == 0u);
  }

  let extents = boxes[chunk].extents;
  let width = extents[2];
  let layer = extents[1] * width;
  let rowGroups = (width + GROUP - 1u) / GROUP;
  let groups = extents[0] * extents[1] * rowGroups;
  let each = (groups + params.lanes - 1u) / params.lanes;
  let laneStart = own * each / rowGroups * width + own * each % rowGroups * GROUP;
  let first = own * each + params.groupsPassed;
  let end = min(min(first + params.turnGroups, (own + 1u) * each), groups);
  for (var n = first; n < end; n++) {
    let row = n / rowGroups;
    let x = n % rowGroups * GROUP;
    let inChunk = row * width + x;
    let hasUp = row % extents[1] > 0u && inChunk >= laneStart + width;
    let hasBack = inChunk >= laneStart + layer;
    let up = select(select(0u, layer, hasBack), width, hasUp);
    let start = chunk * params.volume + inChunk;
    if (x == 0u && up > 0u) { lane.left = roughness[start - up]; }
    passGroup(start, start + min(GROUP, width - x), up, select(up, layer, hasBack));
  }
  states[id] = lane;
  for (var context = 0u; context < CONTEXTS; context++) {
    learnt[kept + context * WORKGROUP_LANES] = contexts[context][thread];
  }
}
`,

"bounded/smooth/lift": `// One split of wasm/smooth/wavelet.h, or its inverse. A thread makes RESULTS neighbouring
// results from the inputs around them, 7 more, so it cannot work in place. Each section is a kernel.

// section split
// include bounded/smooth/each_value

// The halvings of the corner that is split. The one that is visited has a place for each thread.
struct Split { axis: u32, splitHalvings: u32 }

@group(0) @binding(2) var<uniform> split: Split;
@group(0) @binding(3) var<storage, read> inputs: array<i32>;
@group(0) @binding(4) var<storage, read_write> results: array<i32>;

const ALPHA = -51974;
const BETA = -1737;
const GAMMA = 28928;
const DELTA = 14533;
const RAISE = 37748;
const LOWER = 28445;

fn weigh(value: i32, weight: i32) -> i32 {
  return (value >> 15u) * weight + (((value & 0x7fff) * weight + 0x4000) >> 15u);
}

// Three reflections bring any input that a result needs back into a line of two samples or more.
fn mirrored(i: i32, length: u32) -> u32 {
  var at = abs(i);
  for (var turn = 0u; turn < 3; turn++) { // unrolled
    at = abs(min(at, 2 * i32(length) - 2 - at));
  }
  return u32(at);
}

fn inBands(i: u32, length: u32) -> u32 { return i % 2u * ((length + 1u) / 2u) + i / 2u; }

fn visit(place: vec4<u32>) {
  let along = vec4<u32>(vec4(split.axis) == vec4(0u, 1u, 2u, 3u));
  let length = dot(along, extentsOf(split.splitHalvings));
  let stride = dot(along, stridesOf(extentsOf(0u)));
  let start = scratchAt(place - along * place);
  let first = RESULTS * dot(along, place);
  if (length < 2u) {
    results[start] = inputs[start];
    return;
  }

  // The even results come at 4, 6 and so on, and for the inverse at 3, 5 and so on.
  const FIRST = select(4u, 3u, UNDOES);
  var line: array<i32, INPUTS>;
  for (var i = 0u; i < INPUTS; i++) { // unrolled
    let at = mirrored(i32(first + i) - i32(FIRST), length);
    line[i] = inputs[start + select(at, inBands(at, length), UNDOES) * stride];
    if (UNDOES) { line[i] = weigh(line[i], select(LOWER, RAISE, i % 2u == 0u)); }
  }
  let weights = select(vec4(ALPHA, BETA, GAMMA, DELTA), vec4(DELTA, GAMMA, BETA, ALPHA), UNDOES);
  for (var step = 0u; step < 4; step++) { // unrolled
    for (var i = 0u; i < PAIRS; i++) { // unrolled
      if (i + step < PAIRS) {
        let at = min(2u * i + step + 1u, INPUTS - 2u);
        line[at] += select(1, -1, UNDOES) * weigh(line[at - 1u] + line[at + 1u], weights[step]);
      }
    }
  }

  for (var i = 0u; i < RESULTS; i++) { // unrolled
    let at = select(inBands(first + i, length), first + i, UNDOES);
    let scaled = weigh(line[FIRST + i], select(LOWER, RAISE, i % 2u == 0u));
    if (first + i < length) { results[start + at * stride] = select(scaled, line[FIRST + i], UNDOES); }
  }
}

// section copy
// include bounded/smooth/each_value

// Whether a corner is left out, and its halvings.
struct Copy { excepts: u32, exceptHalvings: u32 }

@group(0) @binding(2) var<uniform> copy: Copy;
@group(0) @binding(3) var<storage, read> inputs: array<i32>;
@group(0) @binding(4) var<storage, read_write> results: array<i32>;

fn visit(place: vec4<u32>) {
  if (copy.excepts == 1u && all(place < extentsOf(copy.exceptHalvings))) { return; }
  let at = scratchAt(place);
  results[at] = inputs[at];
}
`,

"bounded/snap": `// Moves each value to the centre of its cell.

// include bounded/grid
// include bounded/load
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;

fn visit(i: u32) { storeValue(i, valueOf(indexOf(loadValue(i)))); }
`,

"bounded/store": `// Writes bit patterns of VALUE_BITS bits to \`results\`. Two threads may write the two 16-bit halves
// of one word, hence the atomics.

@group(0) @binding(11) var<storage, read_write> results: array<atomic<u32>>;

fn storeHalf(i: u32, half: u32) {
  let shift = 16u * (i % 2u);
  atomicAnd(&results[i / 2u], ~(0xffffu << shift));
  atomicOr(&results[i / 2u], (half & 0xffffu) << shift);
}

fn storeValue(i: u32, bits: Word) {
  let halves = halvesOf(bits);
  if (VALUE_BITS == 16u) {
    storeHalf(i, halves.x);
  } else if (VALUE_BITS == 32u) {
    atomicStore(&results[i], halves.x);
  } else {
    atomicStore(&results[2u * i], halves.x);
    atomicStore(&results[2u * i + 1u], halves.y);
  }
}
`,

"bounded/to_limb": `// Writes one limb of the indexes of \`valid\` values, and of the zeros that pad them to \`count\`.
// A thread owns four in a row.

// include bounded/grid
// include bounded/load

struct Params { firstWorkgroup: u32, count: u32, valid: u32, limb: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> indexes: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let at = 4u * ((params.firstWorkgroup + group.x) * 256u + thread);
  if (at >= params.count) { return; }
  var quad = loadQuad(at);
  var limb: vec4<u32>;
  // The quad is rotated, since indexing by a variable would move it out of the registers, and
  // unrolling would repeat the long exact path.
  for (var i = 0u; i < 4u; i++) {
    let halves = halvesOf(indexOf(select(Word(), quad[0], at + i < params.valid)));
    limb = vec4(limb.yzw, select(halves.y + (halves.x >> 31u), halves.x, params.limb == 0u));
    quad = Quad(quad[1], quad[2], quad[3], Word());
  }
  indexes[at / 4u] = limb;
}
`,

"bounded/word32": `// A Word holds the bit pattern or the index of an f16 or f32 value. word64 has the same functions.

alias Word = u32;
alias Quad = array<Word, 4>;
const WORD_BITS = 32u;

fn word(halves: vec2<u32>) -> Word { return halves.x; }
fn halvesOf(a: Word) -> vec2<u32> { return vec2(a, 0u); }
fn widen(a: u32) -> Word { return a; }
fn widenSigned(a: i32) -> Word { return u32(a); }
fn plus(a: Word, b: Word) -> Word { return a + b; }
fn minus(a: Word, b: Word) -> Word { return a - b; }
fn times(a: Word, factor: u32) -> Word { return a * factor; }
fn over(a: Word, divisor: u32) -> Word { return a / divisor; }
fn shiftUp(a: Word, by: u32) -> Word { return a << by; }
fn shiftDown(a: Word, by: u32) -> Word { return a >> by; }
fn same(a: Word, b: Word) -> bool { return a == b; }
fn below(a: Word, b: Word) -> bool { return a < b; }
fn least(a: Word, b: Word) -> Word { return min(a, b); }
fn isNegative(a: Word) -> bool { return i32(a) < 0; }
fn bitLength(a: Word) -> u32 { return firstLeadingBit(a) + 1u; }
`,

"bounded/word64": `// A Word holds the bit pattern or the index of an f64 value, low half first. Arithmetic wraps,
// comparisons are unsigned, shifts are below 64, and factors and divisors are below 2¹⁶.

alias Word = vec2<u32>;
alias Quad = array<Word, 4>;
const WORD_BITS = 64u;

fn word(halves: vec2<u32>) -> Word { return halves; }
fn halvesOf(a: Word) -> vec2<u32> { return a; }
fn widen(a: u32) -> Word { return vec2(a, 0u); }
fn widenSigned(a: i32) -> Word { return vec2(u32(a), u32(a >> 31u)); }
fn plus(a: Word, b: Word) -> Word { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }
fn minus(a: Word, b: Word) -> Word { return a - b - vec2(0u, u32(a.x < b.x)); }

fn times(a: Word, factor: u32) -> Word {
  let middle = (a.x >> 16u) * factor;
  return plus(vec2((a.x & 0xffffu) * factor, a.y * factor), vec2(middle << 16u, middle >> 16u));
}

fn over(a: Word, divisor: u32) -> Word {
  let upper = ((a.y % divisor) << 16u) | (a.x >> 16u);
  let lower = ((upper % divisor) << 16u) | (a.x & 0xffffu);
  return vec2(((upper / divisor) << 16u) | (lower / divisor), a.y / divisor);
}

fn shiftUp(a: Word, by: u32) -> Word {
  let n = by & 31u;
  let carried = (a.x >> 1u) >> (31u - n);
  return select(vec2(a.x << n, (a.y << n) | carried), vec2(0u, a.x << n), by > 31u);
}

fn shiftDown(a: Word, by: u32) -> Word {
  let n = by & 31u;
  let carried = (a.y << 1u) << (31u - n);
  return select(vec2((a.x >> n) | carried, a.y >> n), vec2(a.y >> n, 0u), by > 31u);
}

fn same(a: Word, b: Word) -> bool { return all(a == b); }
fn below(a: Word, b: Word) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn least(a: Word, b: Word) -> Word { return select(b, a, below(a, b)); }
fn isNegative(a: Word) -> bool { return i32(a.y) < 0; }

fn bitLength(a: Word) -> u32 {
  return select(firstLeadingBit(a.y) + 33u, firstLeadingBit(a.x) + 1u, a.y == 0u);
}
`,

"common/e2m1": `// The levels of mxfp4 and nvfp4, which are twice the floats of E2M1. Moving a code's bits into an
// f16 takes fewer instructions than reading the table. That f16 is the level over 2¹⁵, and the
// least is a subnormal, as many of ggml's scales are.

// The levels of four striped codes.
fn doubledFloats(codes: Codes) -> vec4f {
  let bytes = movedTo(codes, 0u) & 0x0f0f0f0fu;
  // A code goes to bits 9 to 12 of a half, from where the addition carries its sign up to bit 15.
  let even = unpack2x16float(((bytes << 9u) + 0x70007000u) & 0x8e008e00u);
  let odd = unpack2x16float(((bytes << 1u) + 0x70007000u) & 0x8e008e00u);
  // The table has no negative zero, and adding a zero that the compiler cannot know removes it.
  return fma(vec4(even.x, odd.x, even.y, odd.y), vec4(0x1p15f), vec4(bitcast<f32>(panel.zero)));
}
`,

"common/exact": `// IEEE arithmetic in integers. GPUs divide inexactly, flush subnormals and optimise conversions
// away, so whatever must match the CPU bit for bit goes through here. Inputs are finite.

const SIGN = 0x80000000u;
const MAGNITUDE = 0x7fffffffu;
const INFINITY = 0x7f800000u;
const HALF_INFINITY = 0x7c00u;

// The bits of |value|. They order as the magnitudes do, subnormals included.
fn magnitudeOf(value: f32) -> u32 {
  return bitcast<u32>(value) & MAGNITUDE;
}

// value / 2^count to nearest, ties to even, for a value below 2^31 and a positive count.
fn shiftRounding(value: u32, count: u32) -> u32 {
  let by = min(count, 31u);
  let rounded = (value + (1u << (by - 1u)) - 1u + ((value >> by) & 1u)) >> by;
  return select(rounded, 0u, count > 31u);
}

// |value| = significand·2^exponent, with bit 23 the significand's highest.
struct Parts {
  significand: u32,
  exponent: i32,
}

fn partsOf(value: f32) -> Parts {
  let biased = magnitudeOf(value) >> 23u;
  let significand = magnitudeOf(value) - ((max(biased, 1u) - 1u) << 23u);
  let gap = countLeadingZeros(significand) - 8u;
  return Parts(significand << gap, i32(max(biased, 1u)) - 150 - i32(gap));
}

// The f32 nearest to ±significand·2^exponent. The significand is zero or has 26 to 31 bits, the
// lowest of them set if anything was dropped below it.
fn nearestFloat(sign: u32, significand: u32, exponent: i32) -> f32 {
  let top = 31 - i32(countLeadingZeros(significand));
  let biased = top + exponent + 127;
  let kept = shiftRounding(significand, u32(max(top - 23, -149 - exponent)));
  let magnitude = min((u32(clamp(biased, 1, 256) - 1) << 23u) + kept, INFINITY);
  return bitcast<f32>((sign & SIGN) | select(magnitude, 0u, significand == 0u));
}

fn multiply(left: f32, right: f32) -> f32 {
  let a = partsOf(left);
  let b = partsOf(right);
  let upper = vec2(a.significand, b.significand) >> vec2(12u);
  let lower = vec2(a.significand, b.significand) & vec2(0xfffu);
  let middle = upper.x * lower.y + lower.x * upper.y;
  let low = ((middle & 0xfffu) << 12u) + lower.x * lower.y;
  let high = upper.x * upper.y + (middle >> 12u);
  let product = ((high << 6u) + (low >> 18u)) | u32((low & 0x3ffffu) != 0u);
  let sign = bitcast<u32>(left) ^ bitcast<u32>(right);
  return nearestFloat(sign, product, a.exponent + b.exponent + 18);
}

// The hardware's quotient is near enough that the remainder fits a word, and that corrects it.
// Dividing by zero gives zero.
fn divide(dividend: f32, divisor: f32) -> f32 {
  let a = partsOf(dividend);
  let b = partsOf(divisor);
  let by = max(b.significand, 1u);
  let estimate = u32(f32(a.significand) / f32(by) * 0x1p26f);
  let remainder = bitcast<i32>((a.significand << 26u) - estimate * by);
  var correction = i32(round(f32(remainder) / f32(by)));
  let rest = remainder - correction * i32(by);
  correction -= i32(rest < 0);
  let quotient = u32(i32(estimate) + correction) | u32(rest != 0);
  let sign = bitcast<u32>(dividend) ^ bitcast<u32>(divisor);
  return nearestFloat(sign, select(quotient, 0u, b.significand == 0u), a.exponent - b.exponent - 26);
}

// The bits of the nearest f16. Infinities and NaN stay what they are.
fn toHalf(value: f32) -> u32 {
  let magnitude = magnitudeOf(value);
  var half = shiftRounding((magnitude & 0x7fffffu) | 0x800000u, 126u - (magnitude >> 23u));
  if (magnitude >= 0x38800000u) {
    half = min(shiftRounding(magnitude - 0x38000000u, 13u), HALF_INFINITY);
  }
  return ((bitcast<u32>(value) & SIGN) >> 16u) | select(half, 0x7e00u, magnitude > INFINITY);
}

fn fromHalf(bits: u32) -> f32 {
  return unpack2x16float(bits).x;
}

fn overflowsHalf(value: f32) -> bool {
  return magnitudeOf(value) >= bitcast<u32>(65520f);
}

// The nearest f16, short of infinity.
fn nearestHalf(value: f32) -> f32 {
  return fromHalf(toHalf(clamp(value, -65504.0, 65504.0)));
}

// The bits of the nearest bf16. Infinities and NaN stay what they are.
fn toBfloat(value: f32) -> u32 {
  let rounded = ((bitcast<u32>(value) & SIGN) >> 16u) | shiftRounding(magnitudeOf(value), 16u);
  return select(rounded, 0x7fc0u, magnitudeOf(value) > INFINITY);
}
`,

"common/floats": `// Reads row-major f32 values, four at a time. ALIGNED says that every row is whole quads.

@group(0) @binding(5) var<storage, read> floats: array<vec4f>;

// The four values from \`index\` on. All but the first \`count\` read as zero.
fn quadAt(index: u32, count: i32) -> vec4f {
  if (ALIGNED) {
    return select(vec4f(), floats[index / 4u], count > 0);
  }
  let quad = vec4(floatAt(index), floatAt(index + 1u), floatAt(index + 2u), floatAt(index + 3u));
  return select(vec4f(), quad, vec4(0, 1, 2, 3) < vec4(count));
}

// WebGPU makes a read past the end harmless.
fn floatAt(index: u32) -> f32 {
  return floats[index / 4u][index % 4u];
}
`,

"common/fp8": `// The 8-bit floats, four to a word. src/formats/fp8.ts is its twin.

// section decode
// Each is the upper byte of an f16.
fn fromE5m2(word: u32) -> vec4f {
  return vec4(unpack2x16float((word << 8u) & 0xff00ff00u), unpack2x16float(word & 0xff00ff00u)).xzyw;
}

// Under a fifth bit of exponent, each is an f16 that is 256 times too small. That bit is set for NaN.
fn fromE4m3(word: u32) -> vec4f {
  let magnitudes = word & 0x7f7f7f7fu;
  let widened = magnitudes | ((magnitudes + 0x01010101u) & 0x80808080u);
  let signs = vec2(word << 8u, word) & vec2(0x80008000u);
  let halves = signs | (vec2(widened << 7u, widened >> 1u) & vec2(0x7f807f80u));
  return 256.0 * vec4(unpack2x16float(halves.x), unpack2x16float(halves.y)).xzyw;
}

// section round
// The bits of the nearest 8-bit float with so many bits of fraction, for a value within its range.
fn toFp8(value: f32, fractionBits: u32) -> u32 {
  let leastNormal = 129u - (64u >> fractionBits); // As an f32's exponent.
  let exponent = min(magnitudeOf(value) >> 23u, leastNormal);
  let rebased = magnitudeOf(value) + 0x800000u - (exponent << 23u);
  let code = shiftRounding(rebased, 23u - fractionBits + leastNormal - exponent);
  return ((bitcast<u32>(value) & SIGN) >> 24u) | min(code, 127u);
}

// section encode
// include common/fp8#round

// \`tooLarge\` is the least magnitude, as bits, that rounds past the range.
fn encodeFp8(fractionBits: u32, tooLarge: u32) {
  if (peakMagnitude() >= tooLarge) {
    reportEach(OVERFLOW, tooLarge, MAGNITUDE);
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    var word = 0u;
    for (var lane = 0u; lane < 4u; lane++) { // unrolled
      word |= toFp8(values[quad][lane], fractionBits) << (8u * lane);
    }
    putBits(32u * quad, word);
  }
}
`,

"common/integer_levels": `// Levels that are the integers from LOWEST to HIGHEST. src/formats/levels.ts is its twin.

// section in-place
// Four codes of a word, each less \`less\`, exactly. A code stays at the bits where it lies, and gets the
// exponent that makes the lowest of them worth 1: no shift, and no conversion from integer to float.
// \`zero\` is 0. If the compiler cannot know that, NVIDIA's GPUs mask and merge in one instruction.
fn codesLess(word: u32, places: vec4u, bits: u32, less: vec4f, zero: u32) -> vec4f {
  let halves = select(vec4(word), vec4(word >> 16u), places >= vec4(16u));
  let at = places % 16u;
  let base = (150u - at) << vec4(23u);
  let masked = halves & (vec4((1u << bits) - 1u) << at);
  return bitcast<vec4f>(masked | (base + zero)) - (bitcast<vec4f>(base) + less);
}

// section decode
// include common/integer_levels#in-place
const SCALED = true;

fn prepareLevels(thread: u32, threads: u32) {}

fn levelsOf(codes: Codes) -> vec4f {
  return integersOf(codes, vec4(f32(ZERO_CODE)));
}

fn integersOf(codes: Codes, zero: vec4f) -> vec4f {
  return codesLess(codes.word, codes.at, codes.bits, zero, panel.zero);
}

fn signedBytes(word: u32) -> vec4f {
  return integersOf(Codes(word ^ 0x80808080u, vec4(0u, 8u, 16u, 24u), 8u), vec4(128.0));
}

// section nearest
const IS_TABLE = false;

fn prepareLevels(thread: u32, threads: u32) {}

fn lowestLevel() -> f32 {
  return LOWEST;
}

fn highestLevel() -> f32 {
  return HIGHEST;
}

fn nearestLevels(values: vec4f) -> vec4f {
  return round(clamp(values, vec4(LOWEST), vec4(HIGHEST)));
}

fn nearestCodes(values: vec4f) -> vec4u {
  return (bitcast<vec4u>(vec4i(nearestLevels(values))) + ZERO_CODE) & vec4(255u);
}

// section encode
// include common/integer_levels#nearest
// include quantize/rounding

fn randomCodes(values: vec4f, noise: vec4f) -> vec4u {
  let below = floor(clamp(values, vec4(LOWEST), vec4(HIGHEST)));
  return nearestCodes(select(below, below + 1.0, noise < values - below));
}
`,

"common/lattice_levels": `// Levels that are points of a lattice, which each workgroup copies. src/formats/lattice/lattice.ts is
// its twin, and pack_points.ts lays out the table.

// section points
// include common/integer_levels#in-place

const POINTS = 1u << INDEX_BITS;
const SHIFT = 0.125;

@group(0) @binding(4) var<storage, read> table: array<vec4u>;

var<workgroup> pointWords: array<u32, POINT_WORDS * POINTS>;

fn prepareLevels(thread: u32, threads: u32) {
  for (var i = thread; i < POINT_WORDS * POINTS / 4u; i += threads) {
    let four = table[i];
    for (var lane = 0u; lane < 4u; lane++) { // unrolled
      pointWords[4u * i + lane] = four[lane];
    }
  }
  workgroupBarrier();
}

// One quad of a ternary point, plus \`shift\`. \`zero\` is 0: see \`codesLess\`.
fn ternaryQuad(index: u32, quad: u32, shift: f32, zero: u32) -> vec4f {
  let at = vec4(3u, 6u, 9u, 12u) + 16u * quad;
  return codesLess(pointWords[index], at, 2u, vec4(1.0 - shift), zero);
}

// One quad of a point of magnitudes, as two pairs of f16 that lack their two highest bits.
fn magnitudePairs(index: u32, quad: u32) -> vec2u {
  let word = pointWords[quad % POINT_WORDS * POINTS + index];
  return vec2(word, (word >> 8u) | (word << 24u)) & vec2(0x1fe01fe0u);
}

const HIGH_EXPONENTS = 0x40004000u;

fn fromPairs(pairs: vec2u) -> vec4f {
  return vec4(unpack2x16float(pairs.x), unpack2x16float(pairs.y));
}

// section decode
// include common/lattice_levels#points
const SCALED = true;

// Values i to i + 3, from their point and the flip of its shift.
fn shiftedLevels(index: u32, flip: u32, i: u32) -> vec4f {
  return ternaryQuad(index, i / 4u % 2u, select(SHIFT, -SHIFT, flip == 1u), panel.zero);
}

// Values i to i + 3, from their point and their octet's signs. One product puts two signs in place.
fn signedLevels(index: u32, signs: u32, i: u32) -> vec4f {
  let spread = signs * (vec2(0x40008000u, 0x10002000u) >> vec2(i % 8u));
  let high = (spread & vec2(0x80008000u)) | vec2(HIGH_EXPONENTS + panel.zero);
  return fromPairs(magnitudePairs(index, i / 4u) | high);
}

// Eight signs from seven, so that an even number is negative. Bits above the eighth mean nothing.
fn evenSigns(seven: u32) -> u32 {
  return seven | (countOneBits(seven) << 7u);
}

// The scaling of a group with this scale of its own.
fn oddScaling(blockScale: f32, groupScale: u32) -> vec2f {
  return vec2(blockScale * (2.0 * UNIT) * (floatOf(groupScale, 0.0) + 0.5), 0.0);
}

// section nearest
// Finds the nearest points by trying them all, so that every thread reads the same one.
//
// Each is tried on two sides at once. Those are an octet's two quads if a point has four values, or
// else the two shifts if there are any. Otherwise there is only the first side.
// include common/lattice_levels#points

alias Octet = array<vec4f, 2>;

// An octet in units of its scale, as the points must match it.
struct Goal {
  pulls: Octet, // Each value times its weight, and less its sign if that is stored apart.
  weights: Octet,
  flips: array<vec4u, 2>,
}

// On each side, a point under scale s leaves the error 2s·(s·energy − pull), plus a constant.
struct Moments {
  energy: vec2f,
  pull: vec2f,
}

// If the parity is wrong, the value that loses least by it takes the wrong sign.
fn goalOf(values: Octet, weights: Octet) -> Goal {
  var goal = Goal(Octet(weights[0] * values[0], weights[1] * values[1]), weights, array<vec4u, 2>());
  if (SHIFTED) {
    return goal;
  }
  var cheapest = 0u;
  var least = abs(goal.pulls[0].x);
  var negatives = 0u;
  for (var i = 0u; i < 8u; i++) { // unrolled
    let pull = goal.pulls[i / 4u][i % 4u];
    negatives += u32(pull < 0.0);
    cheapest = select(cheapest, i, abs(pull) < least);
    least = min(least, abs(pull));
  }
  let wrong = select(8u, cheapest, EVEN_SIGNS && negatives % 2u == 1u);
  for (var quad = 0u; quad < 2u; quad++) { // unrolled
    let flips = (goal.pulls[quad] < vec4f()) != (4u * quad + vec4(0u, 1u, 2u, 3u) == vec4(wrong));
    goal.flips[quad] = vec4u(flips);
    goal.pulls[quad] = select(goal.pulls[quad], -goal.pulls[quad], flips);
  }
  return goal;
}

fn quadOf(index: u32, quad: u32, shift: f32) -> vec4f {
  if (SHIFTED) {
    return ternaryQuad(index, quad, shift, 0u);
  }
  return fromPairs(magnitudePairs(index, quad) | vec2(HIGH_EXPONENTS));
}

fn momentsOf(goal: Goal, index: u32) -> Moments {
  var moments = Moments();
  for (var side = 0u; side < SIDES; side++) { // unrolled
    for (var part = 0u; part < POINT_QUADS; part++) { // unrolled
      let quad = select(part, side, POINT_QUADS == 1u);
      let levels = quadOf(index, quad, select(SHIFT, -SHIFT, side == 1u));
      moments.energy[side] += dot(goal.weights[quad] * 0.5, levels * levels);
      moments.pull[side] += dot(goal.pulls[quad], levels);
    }
  }
  return moments;
}

// An octet's codes, and the levels that they stand for.
struct Rounded {
  codes: array<vec4u, 2>,
  levels: Octet,
}

// \`values\` are in units of their scale, and \`shift\` is their group's, if it has one.
fn roundOctet(values: Octet, weights: Octet, shift: f32) -> Rounded {
  let goal = goalOf(values, weights);
  var least = vec2(0x1p127f);
  var nearest = vec2u();
  for (var index = 0u; index < POINTS; index++) {
    let moments = momentsOf(goal, index);
    let costs = moments.energy - moments.pull;
    nearest = select(nearest, vec2(index), costs < least);
    least = min(least, costs);
  }
  let down = SHIFTED && select(least.y < least.x, shift < 0.0, GROUP_SHIFT);
  var rounded: Rounded;
  for (var quad = 0u; quad < 2u; quad++) { // unrolled
    let index = select(nearest.x, nearest.y, down || (POINT_QUADS == 1u && quad == 1u));
    let levels = quadOf(index, quad, select(SHIFT, -SHIFT, down));
    rounded.codes[quad] = vec4(index) | ((goal.flips[quad] | vec4(u32(down))) << vec4(INDEX_BITS));
    rounded.levels[quad] = select(levels, -levels, goal.flips[quad] == vec4(1u));
  }
  return rounded;
}

// section encode
// include common/lattice_levels#nearest

// One of the thread's octets, in units of \`scale\`.
fn octetIn(octet: u32, scale: f32) -> Octet {
  return Octet(values[2u * octet] * inverseOf(scale), values[2u * octet + 1u] * inverseOf(scale));
}

fn weightsOf(octet: u32) -> Octet {
  let at = column + 8u * octet + vec4(0u, 1u, 2u, 3u);
  return Octet(importanceOf(at), importanceOf(at + 4u));
}

// In place of an offset, \`scaling\` has the group's shift.
fn roundToCodes(scaling: vec2f) {
  for (var octet = 0u; octet < QUADS / 2u; octet++) {
    let rounded = roundOctet(octetIn(octet, scaling.x), weightsOf(octet), scaling.y);
    codes[2u * octet] = rounded.codes[0];
    codes[2u * octet + 1u] = rounded.codes[1];
  }
}
`,

"common/no_levels": `// The float formats have no levels.

// section decode
const SCALED = false;

fn prepareLevels(thread: u32, threads: u32) {}

// section encode
fn prepareLevels(thread: u32, threads: u32) {}
`,

"common/table_levels": `// Levels that come from a table, which each workgroup copies. src/formats/levels.ts is its twin.

// section table
const TABLE_SIZE = 1u << TABLE_BITS;

struct Table {
  byCode: array<f32, TABLE_SIZE>,
  sorted: array<f32, TABLE_SIZE>,
  bounds: array<f32, TABLE_SIZE>, // A value above bounds[rank] is nearer to the next level.
  codes: array<f32, TABLE_SIZE>, // Of the sorted levels.
}

@group(0) @binding(4) var<storage, read> table: Table;

// section decode
// include common/table_levels#table
const SCALED = true;

var<workgroup> levelByCode: array<f32, TABLE_SIZE>;

fn prepareLevels(thread: u32, threads: u32) {
  for (var code = thread; code < TABLE_SIZE; code += threads) {
    levelByCode[code] = table.byCode[code];
  }
  workgroupBarrier();
}

fn levelsOf(codes: Codes) -> vec4f {
  var levels: vec4f;
  for (var i = 0u; i < 4; i++) { // unrolled
    // Codes at the same bits of their bytes share the shift and the mask.
    let bytes = (codes.word >> (codes.at[i] % 8u)) & (0x01010101u * (TABLE_SIZE - 1u));
    levels[i] = levelByCode[extractBits(bytes, codes.at[i] / 8u * 8u, 8u)];
  }
  return levels;
}

// section nearest
// include common/table_levels#table
const IS_TABLE = true;

var<workgroup> sorted: array<f32, TABLE_SIZE>;
var<workgroup> bounds: array<f32, TABLE_SIZE>;
var<workgroup> sortedCodes: array<u32, TABLE_SIZE>;

fn prepareLevels(thread: u32, threads: u32) {
  for (var rank = thread; rank < TABLE_SIZE; rank += threads) {
    sorted[rank] = table.sorted[rank];
    bounds[rank] = table.bounds[rank];
    sortedCodes[rank] = u32(table.codes[rank]);
  }
  workgroupBarrier();
}

fn lowestLevel() -> f32 {
  return sorted[0];
}

fn highestLevel() -> f32 {
  return sorted[TABLE_SIZE - 1u];
}

fn ranksOf(values: vec4f) -> vec4u {
  var ranks = vec4u();
  for (var bit = 0u; bit < TABLE_BITS; bit++) { // unrolled
    let step = TABLE_SIZE >> (bit + 1u);
    let at = ranks + (step - 1u);
    let bound = vec4(bounds[at.x], bounds[at.y], bounds[at.z], bounds[at.w]);
    ranks = select(ranks, ranks + step, values > bound);
  }
  return ranks;
}

fn levelsAt(ranks: vec4u) -> vec4f {
  return vec4(sorted[ranks.x], sorted[ranks.y], sorted[ranks.z], sorted[ranks.w]);
}

fn codesAt(ranks: vec4u) -> vec4u {
  return vec4(sortedCodes[ranks.x], sortedCodes[ranks.y], sortedCodes[ranks.z], sortedCodes[ranks.w]);
}

fn nearestLevels(values: vec4f) -> vec4f {
  return levelsAt(ranksOf(values));
}

fn nearestCodes(values: vec4f) -> vec4u {
  return codesAt(ranksOf(values));
}

// section encode
// include common/table_levels#nearest
// include quantize/rounding

fn randomCodes(values: vec4f, noise: vec4f) -> vec4u {
  let near = ranksOf(values);
  let level = levelsAt(near);
  let other = select(min(near + 1u, vec4(TABLE_SIZE - 1u)), max(near, vec4(1u)) - 1u, values < level);
  let threshold = opaque(noise * opaque(abs(levelsAt(other) - level)));
  return codesAt(select(near, other, threshold < opaque(abs(values - level))));
}
`,

"feedback/cholesky": `// Damps and factors one block on the Hessian's diagonal, of STEP by STEP values, once the blocks
// before it have been subtracted. There is one workgroup, in which a thread owns a column.

struct Params {
  first: u32, // The rank of the block's first column.
  start: u32,
  stride: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> hessian: array<f32>; // Receives the factor too.
@group(0) @binding(2) var<storage, read_write> factor: array<f32>;
@group(0) @binding(3) var<storage, read> ridges: array<f32>;

var<workgroup> block: array<array<f32, STEP>, STEP>;

@compute @workgroup_size(STEP)
fn main(@builtin(local_invocation_index) col: u32) {
  let start = params.start + col;
  for (var row = 0u; row < STEP; row++) { // unrolled
    block[row][col] = hessian[start + row * params.stride];
  }
  for (var row = 0u; row < STEP; row++) {
    workgroupBarrier();
    // Only rounding can make the undamped part negative, so no pivot is less than its ridge.
    let root = sqrt(max(block[row][row], 0.0) + ridges[params.first + row]);
    let value = select(block[row][col] / root, root, col == row);
    workgroupBarrier();
    block[row][col] = value;
    workgroupBarrier();
    for (var below = row + 1u; below <= col; below++) {
      block[below][col] -= block[row][below] * value;
    }
  }
  for (var row = 0u; row < STEP; row++) { // unrolled
    hessian[start + row * params.stride] = block[row][col];
    factor[start + row * params.stride] = block[row][col];
  }
}
`,

"feedback/columns": `// What follows for each column from its energy, the Hessian's diagonal. One thread owns one column.
// src/quantize/feedback/on_cpu.ts is its twin, and method.ts explains the constants.

// section shared
// include common/exact

struct Params {
  firstWorkgroup: u32,
  cols: u32,
  padded: u32, // The columns of the padded Hessian.
  shrinkage: f32,
}

@group(0) @binding(0) var<uniform> params: Params;

fn columnOf(id: vec3u) -> u32 {
  return params.firstWorkgroup * 64u + id.x;
}

// section sort
// Sorts by rising energy: a column's rank is the count of those that come before it.
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> energies: array<vec4u>; // As bits, which order even a NaN.
@group(0) @binding(2) var<storage, read_write> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> ranks: array<u32>;
@group(0) @binding(4) var<storage, read_write> typical: array<f32>;
// The complement of the first column whose energy is out of range.
@group(0) @binding(5) var<storage, read_write> faults: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  if (col >= params.padded) {
    return;
  }
  let own = energies[col / 4u][col % 4u];
  var before = vec4u();
  var dead = vec4u();
  for (var quad = 0u; quad < params.padded / 4u; quad++) {
    let others = energies[quad];
    let earlier = 4u * quad + vec4(0u, 1u, 2u, 3u) < vec4(col);
    before += vec4u((others < vec4(own)) | ((others == vec4(own)) & earlier));
    dead += vec4u(others < vec4(bitcast<u32>(LEAST_ENERGY)));
  }
  let rank = dot(before, vec4(1u));
  order[rank] = col;
  ranks[col] = rank;
  if (rank == (dot(dead, vec4(1u)) + params.padded - 1u) / 2u) {
    typical[0] = select(bitcast<f32>(own), 1.0, own < bitcast<u32>(LEAST_ENERGY));
  }
  if (own > bitcast<u32>(GREATEST_ENERGY)) {
    atomicMax(&faults[0], ~col);
  }
}

// section octets
// Sorts again, for lattices: octets stay whole, and go by their greatest energy.
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> energies: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> ranks: array<u32>;

fn greatestIn(octet: u32) -> u32 {
  let four = max(energies[2u * octet], energies[2u * octet + 1u]);
  return max(max(four.x, four.y), max(four.z, four.w));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  if (col >= params.padded) {
    return;
  }
  let own = greatestIn(col / 8u);
  var rank = col % 8u;
  for (var octet = 0u; octet < params.padded / 8u; octet++) {
    let other = greatestIn(octet);
    rank += select(0u, 8u, other < own || (other == own && octet < col / 8u));
  }
  order[rank] = col;
  ranks[col] = rank;
}

// section damp
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> energies: array<f32>;
@group(0) @binding(2) var<storage, read> ranks: array<u32>;
@group(0) @binding(3) var<storage, read> typical: array<f32>;
@group(0) @binding(4) var<storage, read_write> ridges: array<f32>; // By rank.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  if (col < params.padded) {
    ridges[ranks[col]] = OWN_RIDGE * energies[col] + params.shrinkage * typical[0];
  }
}

// section weigh
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> roots: array<f32>; // The factor's diagonal, by rank.
@group(0) @binding(2) var<storage, read> ranks: array<u32>;
@group(0) @binding(3) var<storage, read> ridges: array<f32>;
@group(0) @binding(4) var<storage, read_write> importance: array<f32>; // For whole records.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  let root = select(0.0, roots[ranks[col]], col < params.cols);
  importance[col] = max(OWN_RIDGE * root * root / ridges[params.padded - 1u], LEAST_IMPORTANCE);
}
`,

"feedback/copy": `// Copies or adds one panel of f32 to another, reordered on the way if need be. One thread owns one
// value of the target. src/quantize/feedback/matrices.ts explains the parameters.

struct Params {
  firstWorkgroup: u32,
  // The rectangle to write, and where it starts in \`sink\`.
  firstRow: u32,
  firstCol: u32,
  rows: u32,
  cols: u32,
  sinkStart: u32,
  sinkStride: u32,
  // The rectangle that \`source\` holds. Values outside it come from another launch, or from none.
  sourceRow: u32,
  sourceCol: u32,
  sourceRows: u32,
  sourceCols: u32,
  sourceStride: u32,
  mapsRows: u32,
  mapsCols: u32,
  transposed: u32,
  symmetric: u32,
  weighted: u32,
  adds: u32,
  multiple: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> sink: array<f32>;
@group(0) @binding(3) var<storage, read> rowMap: array<u32>;
@group(0) @binding(4) var<storage, read> colMap: array<u32>;
@group(0) @binding(5) var<storage, read> rowWeights: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (params.firstWorkgroup + id.x) * 256u + thread;
  let within = vec2(index / params.cols, index % params.cols);
  if (within.x >= params.rows) {
    return;
  }
  var at = within + vec2(params.firstRow, params.firstCol);
  if (params.mapsRows == 1u) {
    at.x = rowMap[at.x];
  }
  if (params.mapsCols == 1u) {
    at.y = colMap[at.y];
  }
  if (params.transposed == 1u || (params.symmetric == 1u && at.x > at.y)) {
    at = at.yx;
  }
  at -= vec2(params.sourceRow, params.sourceCol); // Before the rectangle, this wraps to beyond it.
  if (at.x >= params.sourceRows || at.y >= params.sourceCols) {
    return;
  }
  var value = source[at.x * params.sourceStride + at.y];
  if (params.weighted == 1u) {
    value *= rowWeights[params.firstRow + within.x];
  }
  let to = params.sinkStart + within.x * params.sinkStride + within.y;
  if (params.adds == 1u) {
    sink[to] += params.multiple * value;
  } else {
    sink[to] = value;
  }
}
`,

"feedback/octets": `// Solves STEP rows of the triangular system from the last, an octet at a time, and rounds each to a
// lattice. One thread owns one right-hand side. \`roundOctets\` in src/quantize/feedback/on_cpu.ts is its
// twin.

// include feedback/substitute#system
// include feedback/substitute#scaled

var<private> left: array<f32, STEP>; // What remains of the right-hand side.

// Rounds the octet that starts at row \`first\`, and takes its errors' share off the rows before.
fn settleOctet(first: u32, at: u32) {
  let scale = scales[at];
  let inverse = select(1.0 / scale, 0.0, abs(scale) < 0x1p-120f);
  var ideal: array<f32, 8>;
  var targets: Octet;
  var costs: Octet;
  for (var turn = 0u; turn < 8; turn++) { // unrolled
    let i = 7u - turn;
    var remainder = left[first + i];
    for (var j = 0u; j < 8; j++) { // unrolled
      // Below its diagonal the block holds the transpose.
      let entry = block[(first + i) * STEP + first + j];
      let relative = entry / block[first * STEP + first];
      remainder -= select(0.0, entry * ideal[j], j > i);
      costs[i / 4u][i % 4u] += select(0.0, relative * relative, j <= i);
    }
    ideal[i] = remainder / block[(first + i) * (STEP + 1u)];
    targets[i / 4u][i % 4u] = (weights[at + i * params.stride] - ideal[i]) * inverse;
  }
  var rounded = roundOctet(targets, costs, offsets[at]);
  for (var i = 0u; i < 8u; i++) {
    let own = at + i * params.stride;
    let error = weights[own] - scale * rounded.levels[i / 4u][i % 4u];
    solution[own] = error;
    weights[own] = f32(rounded.codes[i / 4u][i % 4u]);
    for (var row = 0u; row < first; row++) {
      left[row] -= block[row * STEP + first + i] * error;
    }
  }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  loadBlock(thread, LANES);
  prepareLevels(thread, LANES);
  let start = params.start + (params.firstWorkgroup + id.x) * LANES + thread;
  for (var row = 0u; row < STEP; row++) {
    left[row] = remainders[start + row * params.stride];
  }
  for (var end = STEP; end > 0u; end -= 8u) {
    settleOctet(end - 8u, start + (end - 8u) * params.stride);
  }
}
`,

"feedback/product": `// sums += multiple·leftᵀ·right, on row-major panels. Both factors are summed along their rows, so
// both are read in whole quads, and neither is transposed on the way.
//
// A workgroup owns 128 by 128 sums, and one thread 8 by 8: two quads of rows and two of columns, 64
// apart. When there are few such squares, several workgroups split the terms of each. They leave
// partial sums, which a launch of \`finish\` adds up.

// section shared
// Starts, strides and \`cols\` are in quads.
struct Params {
  firstWorkgroup: u32,
  rows: u32,
  cols: u32,
  terms: u32, // In each sum.
  splits: u32,
  splitTerms: u32,
  leftStart: u32,
  leftStride: u32,
  rightStart: u32,
  rightStride: u32,
  sumsStart: u32,
  sumsStride: u32,
  upper: u32, // 1 if the sums left of the diagonal are not wanted.
  multiple: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> sums: array<vec4f>;

fn addTo(row: u32, quad: u32, sum: vec4f) {
  sums[params.sumsStart + row * params.sumsStride + quad] += params.multiple * sum;
}

fn isWanted(row: u32, quad: u32) -> bool {
  return row < params.rows && quad < params.cols && (params.upper == 0u || row < 4u * quad + 4u);
}

// section multiply
// include feedback/product#shared

@group(0) @binding(2) var<storage, read> left: array<vec4f>;
@group(0) @binding(3) var<storage, read> right: array<vec4f>;

const SIDE = 128u;
const SIDE_QUADS = 32u;
const STEP = 16u; // The terms that a workgroup holds at a time.

var<workgroup> lefts: array<array<vec4f, SIDE_QUADS>, STEP>;
var<workgroup> rights: array<array<vec4f, SIDE_QUADS>, STEP>;

var<private> totals: array<array<vec4f, 2>, 8>;

fn addTerm(term: u32, rowQuad: u32, colQuad: u32) {
  let a = array(lefts[term][rowQuad], lefts[term][rowQuad + 16u]);
  let b = array(rights[term][colQuad], rights[term][colQuad + 16u]);
  for (var i = 0u; i < 8; i++) { // unrolled
    totals[i][0] = fma(vec4(a[i / 4u][i % 4u]), b[0], totals[i][0]);
    totals[i][1] = fma(vec4(a[i / 4u][i % 4u]), b[1], totals[i][1]);
  }
}

fn store(split: u32, row: u32, quad: u32, sum: vec4f) {
  if (!isWanted(row, quad)) {
    return;
  }
  if (params.splits == 1u) {
    addTo(row, quad, sum);
  } else {
    sums[(split * params.rows + row) * params.cols + quad] = sum;
  }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let workgroup = params.firstWorkgroup + id.x;
  let across = (params.cols + SIDE_QUADS - 1u) / SIDE_QUADS;
  let split = workgroup % params.splits;
  let square = vec2(workgroup / params.splits / across, workgroup / params.splits % across);
  if (params.upper == 1u && square.x > square.y) {
    return;
  }

  // Each thread fetches one quad of two terms, a step before they are needed. What it reads past
  // an edge reaches no sum that is stored.
  let line = thread / SIDE_QUADS;
  let quad = thread % SIDE_QUADS;
  let first = split * params.splitTerms;
  let strides = vec2(params.leftStride, params.rightStride);
  var at = vec2(params.leftStart, params.rightStart) + (first + line) * strides + square * SIDE_QUADS + quad;
  var nextLeft = array(left[at.x], left[at.x + 8u * strides.x]);
  var nextRight = array(right[at.y], right[at.y + 8u * strides.y]);
  for (var done = first; done < min(first + params.splitTerms, params.terms); done += STEP) {
    workgroupBarrier();
    for (var i = 0u; i < 2; i++) { // unrolled
      lefts[line + 8u * i][quad] = nextLeft[i];
      rights[line + 8u * i][quad] = nextRight[i];
    }
    workgroupBarrier();
    at += STEP * strides;
    nextLeft = array(left[at.x], left[at.x + 8u * strides.x]);
    nextRight = array(right[at.y], right[at.y + 8u * strides.y]);
    for (var term = 0u; term < STEP; term++) { // unrolled if ON_HARDWARE
      addTerm(term, thread / 16u, thread % 16u);
    }
  }

  for (var i = 0u; i < 8; i++) { // unrolled
    let row = square.x * SIDE + i / 4u * 64u + thread / 16u * 4u + i % 4u;
    store(split, row, square.y * SIDE_QUADS + thread % 16u, totals[i][0]);
    store(split, row, square.y * SIDE_QUADS + thread % 16u + 16u, totals[i][1]);
  }
}

// section finish
// include feedback/product#shared

@group(0) @binding(2) var<storage, read> partial: array<vec4f>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (params.firstWorkgroup + id.x) * 256u + thread;
  if (isWanted(index / params.cols, index % params.cols)) {
    var sum = vec4f();
    for (var split = 0u; split < params.splits; split++) {
      sum += partial[split * params.rows * params.cols + index];
    }
    addTo(index / params.cols, index % params.cols, sum);
  }
}
`,

"feedback/scalings": `// Writes the scale and the offset of each value of a panel, row-major. One thread owns one value.

// section kernel
// include tensors/record#in-memory

@group(0) @binding(5) var<storage, read_write> valueScales: array<f32>;
@group(0) @binding(6) var<storage, read_write> valueOffsets: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (panel.firstWorkgroup + id.x) * 256u + thread;
  let col = index % panel.cols;
  place = Place(index / panel.cols, col / RECORD_SIZE);
  if (place.row < panel.rows) {
    let found = scalingOfValue(col % RECORD_SIZE);
    valueScales[index] = found.x;
    valueOffsets[index] = found.y;
  }
}

// section blocks
// include feedback/scalings#kernel

fn scalingOfValue(i: u32) -> vec2f {
  return scalingAt(i / 4u * 4u);
}

// section planes
// include feedback/scalings#kernel

fn scalingOfValue(i: u32) -> vec2f {
  let words = vec4(scaleWordAt(i));
  return scalesIn(words).x * vec2(1.0, -zerosIn(words).x);
}
`,

"feedback/substitute": `// Solves STEP rows of a triangular system by substitution, from the first or with BACKWARD from the
// last. A workgroup owns LANES right-hand sides, and a thread one unknown of one of them. The rows
// take turns. \`substitute\` in src/quantize/feedback/on_cpu.ts is its twin.
//
// The sections \`exact\` and \`rounding\` say what value an unknown takes, given its exact one.

// section system
struct Params {
  firstWorkgroup: u32,
  triangleStart: u32,
  triangleStride: u32,
  start: u32, // In every array of right-hand sides' shape.
  stride: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> triangle: array<f32>;
@group(0) @binding(2) var<storage, read> remainders: array<f32>;
@group(0) @binding(3) var<storage, read_write> solution: array<f32>;

var<workgroup> block: array<f32, STEP * STEP>;

fn loadBlock(thread: u32, threads: u32) {
  for (var i = thread; i < STEP * STEP; i += threads) {
    block[i] = triangle[params.triangleStart + i / STEP * params.triangleStride + i % STEP];
  }
}

// section kernel
// include feedback/substitute#system

const LANES = 8u;
const THREADS = STEP * LANES;

var<workgroup> solved: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  loadBlock(thread, THREADS);
  let own = thread / LANES;
  let lane = thread % LANES;
  let at = params.start + own * params.stride + (params.firstWorkgroup + id.x) * LANES + lane;
  var remainder = remainders[at];
  prepare(thread, at);
  workgroupBarrier();
  for (var turn = 0u; turn < STEP; turn++) {
    let row = select(turn, STEP - 1u - turn, BACKWARD);
    if (row == own) {
      solved[thread] = settle(at, remainder / block[row * STEP + row]);
    }
    workgroupBarrier();
    remainder -= block[row * STEP + own] * solved[row * LANES + lane];
  }
  solution[at] = solved[thread];
}

// section exact
// include feedback/substitute#kernel

fn prepare(thread: u32, at: u32) {}

fn settle(at: u32, ideal: f32) -> f32 {
  return ideal;
}

// section scaled
// What rounding reads. Binding 4 is the table.
@group(0) @binding(5) var<storage, read_write> weights: array<f32>; // Each gives way to its code.
@group(0) @binding(6) var<storage, read> scales: array<f32>;
@group(0) @binding(7) var<storage, read> offsets: array<f32>;

// section rounding
// The unknown is a weight's error, and must be one that some level leaves.
// include feedback/substitute#kernel
// include feedback/substitute#scaled

var<private> centred: f32;
var<private> scale: f32;

fn prepare(thread: u32, at: u32) {
  prepareLevels(thread, THREADS);
  centred = weights[at] - offsets[at];
  scale = scales[at];
}

fn settle(at: u32, ideal: f32) -> f32 {
  let position = vec4(select((centred - ideal) / scale, 0.0, abs(scale) < 0x1p-126f));
  weights[at] = f32(nearestCodes(position).x);
  return centred - scale * nearestLevels(position).x;
}
`,

"feedback/token_weights": `// Weighs each token by the inverse root mean square of its residual stream, as
// src/quantize/feedback/method.ts explains. One workgroup owns one token.

struct Params {
  firstWorkgroup: u32,
  width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> residuals: array<f32>;
@group(0) @binding(2) var<storage, read_write> weights: array<f32>;

const THREADS = 64u;

var<workgroup> squares: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let token = params.firstWorkgroup + id.x;
  for (var col = thread; col < params.width; col += THREADS) {
    let value = residuals[token * params.width + col];
    squares[thread] += value * value;
  }
  workgroupBarrier();
  if (thread == 0u) {
    var sum = 0.0;
    for (var i = 0u; i < THREADS; i++) {
      sum += squares[i];
    }
    weights[token] = inverseSqrt(sum / f32(params.width) + NORM_EPSILON);
  }
}
`,

"formats/bf16": `// bf16: two values to a word.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let words = vec2(wordAt(block + 2u * i), wordAt(block + 2u * i + 4u));
  return bitcast<vec4f>(vec4(words << vec2(16u), words & vec2(0xffff0000u)).xzyw);
}

// section encode
fn encode() {
  const TOO_LARGE = 0x7f7f8000u; // The least that rounds to infinity.
  if (peakMagnitude() >= TOO_LARGE) {
    reportEach(OVERFLOW, TOO_LARGE, MAGNITUDE);
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let four = values[quad];
    putBits(64u * quad, toBfloat(four.x) | (toBfloat(four.y) << 16u));
    putBits(64u * quad + 32u, toBfloat(four.z) | (toBfloat(four.w) << 16u));
  }
}
`,

"formats/codebook": `// Codebooks: packed codes that index a table, with each block's largest magnitude as its f32 scale.

// section decode
// include tensors/planes#decode

fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f {
  return levelsOf(codes);
}

// section encode
// include tensors/planes#encode

// The last scale and its inverse, since an exact division is slow.
var<private> known: vec2f;

fn normalise(values: vec4f, scales: vec4f) -> vec4f {
  let ordinary = (scales >= vec4(0x1p-60f)) & (scales < vec4(0x1p60f));
  if (SCALE_SPAN < 4u || !ordinary.x) {
    let quotients = divideEach(select(values, vec4(1.0), ordinary), scales);
    return select(quotients, values * quotients, ordinary);
  }
  if (known.x != scales.x) {
    known = vec2(scales.x, divide(1.0, scales.x));
  }
  return values * known.y;
}

// section fit
fn storable(scale: f32) -> f32 {
  return scale;
}

fn firstScaling(low: f32, high: f32) -> u32 {
  return max(magnitudeOf(low), magnitudeOf(high));
}

fn candidate(low: f32, high: f32, variant: u32, factor: f32) -> u32 {
  return bitcast<u32>(max(-low, high) * select(factor, -factor, variant == 1u));
}
`,

"formats/f16": `// f16: two values to a word.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u * i;
  return vec4(unpack2x16float(wordAt(at)), unpack2x16float(wordAt(at + 4u)));
}

// section encode
fn encode() {
  const TOO_LARGE = 0x477ff000u; // 65520, the least that rounds to infinity.
  if (peakMagnitude() >= TOO_LARGE) {
    reportEach(OVERFLOW, TOO_LARGE, MAGNITUDE);
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let four = values[quad];
    putBits(64u * quad, toHalf(four.x) | (toHalf(four.y) << 16u));
    putBits(64u * quad + 32u, toHalf(four.z) | (toHalf(four.w) << 16u));
  }
}
`,

"formats/f32": `// f32: the values themselves.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 4u * i;
  return bitcast<vec4f>(vec4(wordAt(at), wordAt(at + 4u), wordAt(at + 8u), wordAt(at + 12u)));
}

// section encode
fn encode() {
  for (var i = 0u; i < GROUP_SIZE; i++) { // unrolled
    putBits(32u * i, bitcast<u32>(values[i / 4u][i % 4u]));
  }
}
`,

"formats/f8_e4m3": `// f8_e4m3: four values to a word.

// section decode
// include common/fp8#decode

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return fromE4m3(wordAt(block + i));
}

// section encode
// include common/fp8#encode

fn encode() {
  encodeFp8(3u, bitcast<u32>(464f) + 1u); // 464 is a tie, and rounds down to 448.
}
`,

"formats/f8_e5m2": `// f8_e5m2: four values to a word.

// section decode
// include common/fp8#decode

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(1.0, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return fromE5m2(wordAt(block + i));
}

// section encode
// include common/fp8#encode

fn encode() {
  encodeFp8(2u, bitcast<u32>(61440f));
}
`,

"formats/integer": `// int2 to int8: packed codes, with an f16 scale and maybe a zero point for each block.

// section decode
// include tensors/planes#decode

fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f {
  return integersOf(codes, zeros + f32(ZERO_CODE));
}

// section encode
// include tensors/planes#encode

fn normalise(values: vec4f, scales: vec4f) -> vec4f {
  return divideEach(values, scales);
}

// section fit
fn storable(scale: f32) -> f32 {
  return nearestHalf(scale);
}

// The f32 bits of the least positive f16 that is at least \`value\`, which may be infinity.
fn halfAbove(value: f32) -> u32 {
  var half = min(toHalf(abs(value)), HALF_INFINITY - 1u);
  half += u32(fromHalf(half) < value || half == 0u);
  return select(bitcast<u32>(fromHalf(half)), INFINITY, half == HALF_INFINITY);
}

fn covering(low: f32, high: f32) -> f32 {
  return max(divide(low, LOWEST), divide(high, HIGHEST));
}

fn firstScaling(low: f32, high: f32) -> u32 {
  if (!HAS_ZEROS) {
    let upright = halfAbove(covering(low, high));
    let mirrored = halfAbove(covering(-high, -low));
    return select(upright, mirrored | SIGN, mirrored < upright);
  }
  let scale = halfAbove(divide(high - low, HIGHEST));
  return scale | nearestCodes(vec4(divide(-low, bitcast<f32>(scale)))).x;
}

fn candidate(low: f32, high: f32, variant: u32, factor: f32) -> u32 {
  if (!HAS_ZEROS) {
    let scale = select(covering(low, high), -covering(-high, -low), variant == 1u);
    return bitcast<u32>(nearestHalf(scale * factor));
  }
  let zero = floor(HIGHEST * -low / (high - low)) + f32(variant);
  return bitcast<u32>(nearestHalf((high - low) / HIGHEST * factor)) | nearestCodes(vec4(zero)).x;
}
`,

"formats/iq1_m": `// iq1_m: 32 indexes' low bytes, and for each a nibble of high bits and a flip. Then four times 16 bits:
// four groups' scales, and a quarter of the block's f16.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let low = wordAt(block + 48u) & 0xf000f000u;
  let high = wordAt(block + 52u) & 0xf000f000u;
  let nibbles = (low >> 12u) | (high >> 4u);
  let blockScale = unpack2x16float(nibbles | (nibbles >> 12u)).x;
  return oddScaling(blockScale, bitFieldAt(block + 48u + i / 64u * 2u, i / 16u % 4u * 3u, 3u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 32u + i / 16u;
  let shift = i / 8u % 2u * 4u;
  let index = bitFieldAt(block + i / 8u, 0u, 8u) | (bitFieldAt(at, shift, 3u) << 8u);
  return shiftedLevels(index, bitFieldAt(at, shift + 3u, 1u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseLatticeScales();
  let at = 48u + first / 64u * 2u;
  putBitField(at, first / 16u % 4u * 3u, 3u, group.scale);
  putBitField(at, 12u, 4u, group.blockScale >> (first / 64u * 4u));
  return group.scaling;
}

fn packCodes() {
  putIndexes(first, 8u, 8u, 0u);
  putIndexes(8u * 32u + first / 2u, 4u, 3u, 8u);
  putFlips(8u * 32u + first / 2u + 3u, 4u, 1u);
}
`,

"formats/iq1_s": `// iq1_s: an f16 scale and 32 indexes' low bytes. Then each group has 16 bits: three high ones for each
// of its indexes, three of scale, and the flip of its shift.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  // In place of an offset it gives the shift, which the levels include.
  let at = block + 35u + i / 32u * 2u;
  let scale = oddScaling(halfAt(block), bitFieldAt(at, 4u, 3u)).x;
  return vec2(scale, select(SHIFT, -SHIFT, bitFieldAt(at, 7u, 1u) == 1u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 34u + i / 32u * 2u;
  let index = bitFieldAt(block + 2u + i / 8u, 0u, 8u) | (bitFieldAt(at, i / 8u % 4u * 3u, 3u) << 8u);
  return shiftedLevels(index, bitFieldAt(at, 15u, 1u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putBitField(35u + first / 16u, 4u, 4u, group.scale | select(0u, 8u, group.scaling.y < 0.0));
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + first, 8u, 8u, 0u);
  putIndexes(8u * 34u + first / 2u, 3u, 3u, 8u);
}
`,

"formats/iq2_s": `// iq2_s: an f16 scale, 32 indexes' low bytes, 256 signs, the indexes' two high bits, then the groups'
// scales in nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), stripedItem(block + 74u, 1u, 4u, i / 16u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let high = stripedItem(block + 66u, 1u, 2u, i / 8u);
  let index = bitFieldAt(block + 2u + i / 8u, 0u, 8u) | (high << 8u);
  return signedLevels(index, bitFieldAt(block + 34u + i / 8u, 0u, 8u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putStripedItem(74u, 1u, 4u, first / 16u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + first, 8u, 8u, 0u);
  putFlips(8u * 34u + first, 8u, 8u);
  putIndexes(8u * 66u + first / 4u, 2u, 2u, 8u);
}
`,

"formats/iq2_xs": `// iq2_xs: an f16 scale, 32 times a 9-bit index and seven signs, then the groups' scales in nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), stripedItem(block + 66u, 1u, 4u, i / 16u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u + i / 8u * 2u;
  return signedLevels(bitFieldAt(at, 0u, 9u), evenSigns(bitFieldAt(at, 9u, 7u)), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putStripedItem(66u, 1u, 4u, first / 16u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 16u, 9u, 0u);
  putFlips(25u + 2u * first, 16u, 7u);
}
`,

"formats/iq2_xxs": `// iq2_xxs: an f16 scale. Then each group has four indexes, and a word of 28 signs and its scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), bitFieldAt(block + 9u + i / 32u * 8u, 4u, 4u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u + i / 32u * 8u;
  let signs = evenSigns((wordAt(at + 4u) >> (i / 8u % 4u * 7u)) & 127u);
  return signedLevels(bitFieldAt(at + i / 8u % 4u, 0u, 8u), signs, i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putBitField(9u + first / 4u, 4u, 4u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 8u, 8u, 0u);
  putFlips(48u + 2u * first, 7u, 7u);
}
`,

"formats/iq3_s": `// iq3_s: an f16 scale, 64 indexes' low bytes, their high bits, 256 signs, then the groups' scales in
// nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), stripedItem(block + 106u, 1u, 4u, i / 32u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let high = stripedItem(block + 66u, 1u, 1u, i / 4u);
  let index = bitFieldAt(block + 2u + i / 4u, 0u, 8u) | (high << 8u);
  return signedLevels(index, bitFieldAt(block + 74u + i / 8u, 0u, 8u), i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putStripedItem(106u, 1u, 4u, first / 32u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 8u, 8u, 0u);
  putIndexes(8u * 66u + first / 4u, 1u, 1u, 8u);
  putFlips(8u * 74u + first, 8u, 8u);
}
`,

"formats/iq3_xxs": `// iq3_xxs: an f16 scale and 64 indexes. Then each group has a word of 28 signs and its scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return oddScaling(halfAt(block), bitFieldAt(block + 69u + i / 32u * 4u, 4u, 4u));
}

fn levels(block: u32, i: u32) -> vec4f {
  let signs = evenSigns((wordAt(block + 66u + i / 32u * 4u) >> (i / 8u % 4u * 7u)) & 127u);
  return signedLevels(bitFieldAt(block + 2u + i / 4u, 0u, 8u), signs, i);
}

// section encode
// include quantize/lattice_block

fn chooseScales() -> vec2f {
  let group = chooseUnderOpeningHalf();
  putBitField(69u + first / 8u, 4u, 4u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putIndexes(16u + 2u * first, 8u, 8u, 0u);
  putFlips(8u * 66u + first, 7u, 7u);
}
`,

"formats/iq4_nl": `// iq4_nl: an f16 scale, then 16 bytes of nibbles that index a table.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block + 2u, 16u, 4u, i));
}

// section encode
// include quantize/single_scale

fn chooseScales() -> vec2f {
  return chooseBySearch();
}

fn packCodes() {
  putCodes(2u, 16u, 4u, 0u);
}
`,

"formats/iq4_xs": `// iq4_xs: an f16 scale, 2 and 4 bytes with the groups' high and low scale bits, then 128 of nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let group = i / 32u;
  let code = stripedItem(block + 4u, 1u, 4u, group) | (stripedItem(block + 2u, 1u, 2u, group) << 4u);
  return vec2(halfAt(block) * floatOf(code, 32.0), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block + 8u, 16u, 4u, i));
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(0u);
  putStripedItem(4u, 1u, 4u, first / 32u, group.scale + 32u);
  putStripedItem(2u, 1u, 2u, first / 32u, (group.scale + 32u) >> 4u);
  return group.scaling;
}

fn packCodes() {
  putCodes(8u, 16u, 4u, 0u);
}
`,

"formats/mxfp4": `// mxfp4: a byte of exponent, then 16 bytes of nibbles that index a table.

// section decode
// include common/e2m1

fn scaling(block: u32, i: u32) -> vec2f {
  let exponent = bitFieldAt(block, 0u, 8u); // 2^(exponent - 128) is subnormal below 2.
  return vec2(bitcast<f32>(select((exponent - 1u) << 23u, 0x200000u << exponent, exponent < 2u)), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return doubledFloats(striped(block + 1u, 16u, 4u, i));
}

// section encode
// include quantize/search
// include quantize/lift

// The search and the rounding run on values scaled so that their peak lies between 8 and 16.
fn chooseScales() -> vec2f {
  let lifted = select(0, 80, liftIfTiny() > 1.0);
  let power = max(i32(peakMagnitude() >> 23u), 4) - 130;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    values[quad] *= bitcast<f32>((127 - power) << 23u);
  }
  prepareSearch();
  let usual = power - lifted + 128;
  var best = Fit(0.0, 0.0, NO_FIT);
  var chosen = 0;
  for (var i = 1; i <= 3; i++) {
    let exponent = clamp(usual + i % 3 - 1, 0, 252);
    let scale = bitcast<f32>((127 + min(exponent - usual, 30)) << 23u);
    let error = errorOf(scale, 0.0);
    if (error < MARGIN * best.error) {
      best = Fit(scale, 0.0, error);
      chosen = exponent;
    }
  }
  putBits(0u, u32(chosen));
  return vec2(best.scale, 0.0);
}

fn packCodes() {
  putCodes(1u, 16u, 4u, 0u);
}
`,

"formats/nvfp4": `// nvfp4: four scales in E4M3, then for each group 8 bytes of nibbles that index a table.

// section scales
// Half of what a byte stands for, since the table is doubled. ggml reads NaN as zero.
fn scaleOf(byte: u32) -> f32 {
  return select(128.0 * unpack2x16float((byte & 127u) << 7u).x, 0.0, byte == 127u);
}

// section decode
// include common/e2m1
// include formats/nvfp4#scales

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(scaleOf(bitFieldAt(block + i / 16u, 0u, 8u)), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return doubledFloats(striped(block + 4u, 8u, 4u, i));
}

// section encode
// include common/fp8#round
// include formats/nvfp4#scales
// include quantize/search

fn chooseScales() -> vec2f {
  if (peakMagnitude() > bitcast<u32>(6f * 464f)) {
    reportOverflow();
  }
  prepareSearch();
  let usual = i32(toFp8(bitcast<f32>(peakMagnitude()) / 6.0, 3u));
  var best = Fit(0.0, 0.0, NO_FIT);
  var chosen = 0u;
  for (var step = 0; step < 12; step++) {
    let byte = u32(clamp(usual + (step + 4) % 12 - 4, 0, 126));
    let error = errorOf(scaleOf(byte), 0.0);
    if (error < MARGIN * best.error) {
      best = Fit(scaleOf(byte), 0.0, error);
      chosen = byte;
    }
  }
  putBitField(first / 16u, 0u, 8u, chosen);
  return vec2(best.scale, 0.0);
}

fn packCodes() {
  putCodes(4u, 8u, 4u, 0u);
}
`,

"formats/q1_0": `// q1_0: an f16 scale, then 128 bits that are set for +1 and clear for −1.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

// Bits 16 apart become the signs of two f16 ones together, and so two quads share the work.
fn levels(block: u32, i: u32) -> vec4f {
  let moved = vec4(wordAt(block + 2u + i / 32u * 4u)) << (vec4(15u, 14u, 13u, 12u) - i % 16u);
  let pairs = (moved & vec4(0x80008000u)) ^ vec4(0xbc00bc00u + panel.zero);
  let both = mat4x2(
    unpack2x16float(pairs.x),
    unpack2x16float(pairs.y),
    unpack2x16float(pairs.z),
    unpack2x16float(pairs.w),
  );
  return select(transpose(both)[0], transpose(both)[1], i % 32u >= 16u);
}

// section encode
// include quantize/search
// include quantize/across_groups

fn chooseScales() -> vec2f {
  prepareSearch();
  var sums = vec2f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let counted = select(vec4f(), weights[quad], inMatrix(4u * quad));
    sums += vec2(dot(counted, abs(values[quad])), total(counted));
  }
  let mean = blockSum(sums.x) * inverseOf(blockSum(sums.y));
  if (first == 0u) {
    putHalf(0u, mean);
  }
  return vec2(nearestHalf(mean), 0.0);
}

fn packCodes() {
  putCodeBits(2u, 0u);
}
`,

"formats/q2_0": `// q2_0: an f16 scale, then 64 codes of 2 bits in order.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let at = block + 2u + i / 4u;
  return levelsOf(Codes(recordWord(at / 4u), vec4(0u, 2u, 4u, 6u) + at % 4u * 8u, 2u));
}

// section encode
// include quantize/shrinking

fn chooseScales() -> vec2f {
  return chooseByShrinking(0u, pow(0.5, 0.1));
}

fn packCodes() {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    putBits(16u + 2u * first + 8u * quad, packed(codes[quad], 2u));
  }
}
`,

"formats/q2_k": `// q2_k: 16 bytes with each group's scale and minimum, 64 of codes, then an f16 for each of the two.

// section decode
// include tensors/record#from-codes

fn scaling(block: u32, i: u32) -> vec2f {
  let group = block + i / 16u;
  let integers = vec2(
    floatOf(bitFieldAt(group, 0u, 4u), 0.0),
    floatOf(bitFieldAt(group, 4u, 4u), 0.0),
  );
  return vec2(halfAt(block + 80u), -halfAt(block + 82u)) * integers;
}

fn codes(block: u32, i: u32) -> Codes {
  return striped(block + 16u, 32u, 2u, i);
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(80u);
  putBitField(first / 16u, 0u, 8u, group.scale | (group.min << 4u));
  return group.scaling;
}

fn packCodes() {
  putCodes(16u, 32u, 2u, 0u);
}
`,

"formats/q3_k": `// q3_k: 32 bytes of third bits, 64 of low bits, 8 and 4 with the groups' low and high scale bits,
// then an f16 scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let low = stripedItem(block + 96u, 8u, 4u, i / 16u);
  let high = stripedItem(block + 104u, 4u, 2u, i / 16u);
  return vec2(halfAt(block + 108u) * floatOf(low | (high << 4u), 32.0), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(joined(striped(block + 32u, 32u, 2u, i), striped(block, 32u, 1u, i)));
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(108u);
  putStripedItem(96u, 8u, 4u, first / 16u, group.scale + 32u);
  putStripedItem(104u, 4u, 2u, first / 16u, (group.scale + 32u) >> 4u);
  return group.scaling;
}

fn packCodes() {
  putCodes(32u, 32u, 2u, 0u);
  putCodes(0u, 32u, 1u, 2u);
}
`,

"formats/q4_0": `// q4_0: an f16 scale, then 16 bytes of nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block + 2u, 16u, 4u, i));
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(signedPeakRule());
}

fn packCodes() {
  putCodes(2u, 16u, 4u, 0u);
}
`,

"formats/q4_1": `// q4_1: an f16 scale and offset, then 16 bytes of nibbles.

// section decode
// include tensors/record#from-codes

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), halfAt(block + 2u));
}

fn codes(block: u32, i: u32) -> Codes {
  return striped(block + 4u, 16u, 4u, i);
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(rangeRule());
}

fn packCodes() {
  putCodes(4u, 16u, 4u, 0u);
}
`,

"formats/q4_k": `// q4_k: two f16, 12 bytes with the groups' 6-bit scales and minimums, then 128 bytes of nibbles.

// section decode
// include tensors/record#from-codes
// include formats/q4_k#read-scales

fn codes(block: u32, i: u32) -> Codes {
  return striped(block + 16u, 32u, 4u, i);
}

// section encode
// include formats/q4_k#choose-scales

fn packCodes() {
  putCodes(16u, 32u, 4u, 0u);
}

// section read-scales
fn scaling(block: u32, i: u32) -> vec2f {
  let group = i / 32u;
  let at = block + 4u + group % 4u;
  let front = vec2(bitFieldAt(at, 0u, 8u), bitFieldAt(at + 4u, 0u, 8u));
  let back = vec2(bitFieldAt(at + 8u, 0u, 4u), bitFieldAt(at + 8u, 4u, 4u));
  let integers = select(back | ((front >> vec2(2u)) & vec2(48u)), front & vec2(63u), group < 4u);
  return vec2(halfAt(block), -halfAt(block + 2u)) * vec2(floatOf(integers.x, 0.0), floatOf(integers.y, 0.0));
}

// section choose-scales
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(0u);
  let at = 4u + first / 32u % 4u;
  if (first < 128u) {
    putBitField(at, 0u, 6u, group.scale);
    putBitField(at + 4u, 0u, 6u, group.min);
  } else {
    putBitField(at, 6u, 2u, group.scale >> 4u);
    putBitField(at + 4u, 6u, 2u, group.min >> 4u);
    putBitField(at + 8u, 0u, 8u, (group.scale & 15u) | (group.min << 4u));
  }
  return group.scaling;
}
`,

"formats/q5_0": `// q5_0: an f16 scale, 4 bytes of fifth bits, then 16 bytes of nibbles.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(joined(striped(block + 6u, 16u, 4u, i), spreadBits(block + 2u, i)));
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(signedPeakRule());
}

fn packCodes() {
  putCodes(6u, 16u, 4u, 0u);
  putCodeBits(2u, 4u);
}
`,

"formats/q5_1": `// q5_1: an f16 scale and offset, 4 bytes of fifth bits, then 16 bytes of nibbles.

// section decode
// include tensors/record#from-codes

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), halfAt(block + 2u));
}

fn codes(block: u32, i: u32) -> Codes {
  return joined(striped(block + 8u, 16u, 4u, i), spreadBits(block + 4u, i));
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(rangeRule());
}

fn packCodes() {
  putCodes(8u, 16u, 4u, 0u);
  putCodeBits(4u, 4u);
}
`,

"formats/q5_k": `// q5_k: q4_k's 16 bytes of scales, 32 bytes of fifth bits, then 128 bytes of nibbles.

// section decode
// include tensors/record#from-codes
// include formats/q4_k#read-scales

fn codes(block: u32, i: u32) -> Codes {
  return joined(striped(block + 48u, 32u, 4u, i), striped(block + 16u, 32u, 1u, i));
}

// section encode
// include formats/q4_k#choose-scales

fn packCodes() {
  putCodes(48u, 32u, 4u, 0u);
  putCodes(16u, 32u, 1u, 4u);
}
`,

"formats/q6_k": `// q6_k: 128 bytes of nibbles, 64 of high bits, a signed byte of scale for each group, then an f16.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  let groupScale = floatOf(bitFieldAt(block + 192u + i / 16u, 0u, 8u) ^ 128u, 128.0);
  return vec2(halfAt(block + 208u) * groupScale, 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(joined(striped(block, 64u, 4u, i), striped(block + 128u, 32u, 2u, i)));
}

// section encode
// include quantize/super_block

fn chooseScales() -> vec2f {
  let group = chooseSuperBlock(208u);
  putBitField(192u + first / 16u, 0u, 8u, group.scale);
  return group.scaling;
}

fn packCodes() {
  putCodes(0u, 64u, 4u, 0u);
  putCodes(128u, 32u, 2u, 4u);
}
`,

"formats/q8_0": `// q8_0: an f16 scale, then 32 signed bytes.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return signedBytes(wordAt(block + 2u + i));
}

// section encode
// include quantize/reference

fn chooseScales() -> vec2f {
  return chooseByRule(magnitudeRule());
}

fn packCodes() {
  putCodes(2u, 32u, 8u, 0u);
}
`,

"formats/q8_split": `// q8_split: signed bytes, with an f32 scale for each 32.

// section decode
// include tensors/planes#decode

fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f {
  return signedBytes(codes.word);
}

// section encode
// include formats/integer#encode

// section fit
fn storable(scale: f32) -> f32 {
  return scale;
}

fn firstScaling(low: f32, high: f32) -> u32 {
  let peak = min(max(magnitudeOf(low), magnitudeOf(high)), bitcast<u32>(3.4e38f));
  return bitcast<u32>(divide(bitcast<f32>(peak), HIGHEST));
}

fn candidate(low: f32, high: f32, variant: u32, factor: f32) -> u32 {
  return bitcast<u32>(max(-low, high) / HIGHEST * factor);
}
`,

"formats/scaled": `// scaled: packed codes, with an f32 scale and maybe an f32 shift for each block.
// src/formats/planar/scaled.ts is its twin.

// section common
// Needs \`blockOf(i)\`, the block of value i of the record, and SCALE_PER_QUAD, which says whether
// four neighbours are sure to share it.
// include tensors/planes#codes

@group(0) @binding(3) var<storage, read> scales: array<f32>;

const BLOCK_WORDS = 1u + u32(SHIFTS_LEVEL || SHIFTS_VALUE);

// Otherwise each level brings its own scale.
const SCALE_PER_GROUP = SCALE_PER_QUAD && SCALE_SPAN >= GROUP_SIZE && !SHIFTS_VALUE;

// A block's scale is its word 0, and its shift is its word 1.
fn wordOfBlock(i: u32, word: u32) -> f32 {
  return scales[BLOCK_WORDS * min(blockOf(i), panel.lastScale) + word];
}

fn wordsOfBlocks(i: u32, word: u32) -> vec4f {
  if (SCALE_PER_QUAD) {
    return vec4(wordOfBlock(i, word));
  }
  return vec4(wordOfBlock(i, word), wordOfBlock(i + 1u, word), wordOfBlock(i + 2u, word), wordOfBlock(i + 3u, word));
}

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(select(1.0, wordOfBlock(i, 0u), SCALE_PER_GROUP), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  var quad = levelsOf(packedCodes(i));
  if (SHIFTS_LEVEL) {
    quad -= wordsOfBlocks(i, 1u);
  }
  if (!SCALE_PER_GROUP) {
    quad *= wordsOfBlocks(i, 0u);
  }
  if (SHIFTS_VALUE) {
    quad = opaque(quad) + wordsOfBlocks(i, 1u);
  }
  return quad;
}

// section decode
// include tensors/planes#blocks
// include formats/scaled#common

const SCALE_PER_QUAD = SCALE_SPAN >= 4u;
`,

"formats/scaled_by_column": `// scaled with \`groups\`: a table names each column's block, as under GPTQ's activation order.

// section decode
// include formats/scaled#common

@group(0) @binding(4) var<storage, read> table: array<u32>;

const SCALE_PER_QUAD = false;

fn blockOf(i: u32) -> u32 {
  return place.row * panel.scalesPerRow + table[min(place.record * RECORD_SIZE + i, panel.cols - 1u)];
}
`,

"formats/tq1_0": `// tq1_0: runs of 32, 16 and 4 bytes whose digits in base 3 are striped codes, then an f16 scale.

// section digits
// The byte that holds value i, and which of its digits that is, counting from the highest.
fn digitPlace(i: u32) -> vec2u {
  let later = select(vec2(48u + i % 4u, i / 4u % 4u), vec2(32u + i % 16u, (i / 16u + 6u) % 8u), i < 240u);
  return select(later, vec2(i % 32u, i / 32u), i < 160u);
}

fn powerOfThree(exponent: u32) -> u32 {
  return select((0x1b090301u >> (exponent % 4u * 8u)) & 255u, 81u, exponent == 4u);
}

// section decode
// include formats/tq1_0#digits

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block + 52u), 0.0);
}

// Two bytes at a time. A digit comes out at the bits that are worth 1 and 2 in an f16 of 4.
fn levels(block: u32, i: u32) -> vec4f {
  let at = digitPlace(i);
  let word = wordAt(block + at.x);
  let bytes = vec2(word, word >> 8u) & vec2(0x00ff00ffu);
  let fractions = (bytes * powerOfThree(at.y)) & vec2(0x00ff00ffu);
  let halves = ((3u * fractions) & vec2(0x03000300u)) | vec2(0x44004400u + panel.zero);
  return vec4(unpack2x16float(halves.x), unpack2x16float(halves.y)).xzyw - 5.0;
}

// section encode
// include formats/tq1_0#digits
// include quantize/shrinking

const CODE_WORDS = 13u;

// Each byte is the number that its five digits spell.
var<workgroup> numbers: array<array<atomic<u32>, CODE_WORDS>, RECORDS>;

fn chooseScales() -> vec2f {
  return chooseByShrinking(52u, 0.93);
}

// Digits cannot be joined later as bits can, so the padding's wait for the codes that follow.
fn packCodes() {
  if (CODES_FOLLOW) {
    return;
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = digitPlace(first + 4u * quad);
    let digits = packed(select(vec4(ZERO_CODE), codes[quad], inMatrix(4u * quad)), 8u);
    atomicAdd(&numbers[thread / GROUPS][at.x / 4u], digits * powerOfThree(4u - at.y));
  }
  workgroupBarrier();
  for (var word = thread % GROUPS; word < CODE_WORDS; word += GROUPS) {
    let four = vec4(atomicLoad(&numbers[thread / GROUPS][word])) >> vec4(0u, 8u, 16u, 24u);
    putBits(32u * word, packed((256u * (four & vec4(255u)) + 242u) / 243u, 8u));
  }
}
`,

"formats/tq2_0": `// tq2_0: 64 bytes of 2-bit codes, then an f16 scale.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block + 64u), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(striped(block, 32u, 2u, i));
}

// section encode
// include quantize/shrinking

fn chooseScales() -> vec2f {
  return chooseByShrinking(64u, 0.93);
}

fn packCodes() {
  putCodes(0u, 32u, 2u, 0u);
}
`,

"matmul/gemm": `// Multiplies by many samples. A workgroup decodes TURN_QUADS quads of each of its rows and samples
// at a time into its own memory. They lie there by column, so that a thread reads four of its rows
// or samples at once, and adds an outer product to its sums.

// include matmul/square
// include matmul/products#input

// Four columns of one side.
struct Quad {
  // By column, half and corner. As vectors, the fours could not be written by four threads.
  values: array<array<array<array<f32, 4>, 16>, 2>, 4>,
  padding: array<f32, 8>, // Starts each quad in another bank.
}

var<workgroup> staged: array<array<Quad, TURN_QUADS>, 2>;

// Each thread brings FETCHES quads of either side, a turn before they are needed.
var<private> next: array<array<vec4f, FETCHES>, 2>;

// The line and the quad of a thread's fetch i. Reads merge where neighbouring threads take
// neighbouring rows of the tiles, but neighbouring quads of a sample.
fn sourceOf(side: u32, thread: u32, i: u32) -> vec2u {
  if (side == WEIGHTS) {
    return vec2(thread % SIDE, thread / SIDE * FETCHES + i);
  }
  return vec2(thread / TURN_QUADS + i * (THREADS / TURN_QUADS), thread % TURN_QUADS);
}

fn fetch(share: Share, thread: u32, col: u32) {
  let weights = sourceOf(WEIGHTS, thread, 0u);
  let first = moveTo(share.firstRow + weights.x, col + 4u * weights.y, 4u * FETCHES);
  let scaling = scalingAt(first);
  for (var i = 0u; i < FETCHES; i++) { // unrolled
    let source = sourceOf(ACTIVATIONS, thread, i);
    next[WEIGHTS][i] = scaled(levelsAt(first + 4u * i), scaling);
    next[ACTIVATIONS][i] = activationsAt(share.firstSample + source.x, col + 4u * source.y);
  }
}

fn stage(thread: u32) {
  for (var side = 0u; side < 2; side++) { // unrolled
    for (var i = 0u; i < FETCHES; i++) { // unrolled
      let source = sourceOf(side, thread, i);
      let line = source.x;
      for (var col = 0u; col < 4; col++) { // unrolled
        staged[side][source.y].values[col][line / 64u][line / 4u % 16u][line % 4u] = next[side][i][col];
      }
    }
  }
}

fn addColumn(quad: u32, col: u32, corner: vec2u) {
  var own: array<array<f32, 8>, 2>;
  for (var side = 0u; side < 2; side++) { // unrolled
    for (var i = 0u; i < 8; i++) { // unrolled
      own[side][i] = staged[side][quad].values[col][i / 4u][corner[side]][i % 4u];
    }
  }
  for (var j = 0u; j < 8; j++) { // unrolled
    for (var i = 0u; i < 8; i++) { // unrolled
      sums[j][i] = fma(own[WEIGHTS][i], own[ACTIVATIONS][j], sums[j][i]);
    }
  }
}

fn lineOf(corner: u32, i: u32) -> u32 {
  return i / 4u * 64u + 4u * corner + i % 4u;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, THREADS);
  let share = shareOf(panel.firstWorkgroup + id.x, SIDE, SIDE);
  let corner = cornerOf(thread);

  let start = share.firstRecord * RECORD_SIZE;
  let end = min(share.endRecord * RECORD_SIZE, panel.cols);
  fetch(share, thread, start);
  for (var col = start; col < end; col += 4u * TURN_QUADS) {
    workgroupBarrier();
    stage(thread);
    workgroupBarrier();
    fetch(share, thread, col + 4u * TURN_QUADS);
    for (var quad = 0u; quad < TURN_QUADS; quad++) { // unrolled if ON_HARDWARE
      for (var i = 0u; i < 4; i++) { // unrolled
        addColumn(quad, i, corner);
      }
    }
  }
  storeSquare(share, corner);
}
`,

"matmul/gemm_bytes": `// gemm.wgsl in packed dot products, for levels that fit a byte and activations that
// round_activations.wgsl has rounded to one. A workgroup takes one group of each row and sample at
// a time. Half of its threads bring the weights, and the other half the activations.
//
//   Σ (scale·level + offset)·x = scale·unit·Σ level·integer + offset·Σ x

// include matmul/square
// include matmul/round_activations#byte-group

// A small integer that is added to the bits of this float is added to its value.
const CARRIER = 0x1.8p23f;

@group(0) @binding(8) var<storage, read> rounded: array<ByteGroup>;

var<workgroup> bytes: array<array<array<vec4u, SIDE>, GROUP_PIECES>, 2>;
var<workgroup> scalings: array<array<vec2f, SIDE>, 2>;

fn fetch(side: u32, share: Share, line: u32, col: u32) -> ByteGroup {
  if (side == ACTIVATIONS) {
    let sample = min(share.firstSample + line, params.samples - 1u);
    return rounded[col / GROUP_SIZE * params.samples + sample];
  }
  let first = moveTo(share.firstRow + line, col, GROUP_SIZE);
  var group: ByteGroup;
  group.scaling = scalingAt(first);
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    group.bytes[quad / 4u][quad % 4u] = pack4xI8(vec4i(levelsAt(first + 4u * quad)));
  }
  return group;
}

fn stage(side: u32, line: u32, group: ByteGroup) {
  scalings[side][line] = group.scaling;
  for (var piece = 0u; piece < GROUP_PIECES; piece++) { // unrolled
    bytes[side][piece][line] = group.bytes[piece];
  }
}

fn stagedAt(side: u32, line: u32) -> ByteGroup {
  var group: ByteGroup;
  group.scaling = scalings[side][line];
  for (var piece = 0u; piece < GROUP_PIECES; piece++) { // unrolled
    group.bytes[piece] = bytes[side][piece][line];
  }
  return group;
}

fn addGroup(corner: vec2u) {
  var w: array<ByteGroup, 8>;
  for (var i = 0u; i < 8; i++) { // unrolled
    w[i] = stagedAt(WEIGHTS, lineOf(corner.x, i));
  }
  for (var j = 0u; j < 8; j++) { // unrolled
    let x = stagedAt(ACTIVATIONS, lineOf(corner.y, j));
    for (var i = 0u; i < 8; i++) { // unrolled
      var carried = bitcast<i32>(CARRIER) + i32(panel.zero); // This spares a conversion.
      for (var quad = 0u; quad < QUADS; quad++) { // unrolled
        carried += dot4I8Packed(w[i].bytes[quad / 4u][quad % 4u], x.bytes[quad / 4u][quad % 4u]);
      }
      sums[j][i] = fma(w[i].scaling.x * x.scaling.x, bitcast<f32>(carried) - CARRIER, sums[j][i]);
      if (HAS_OFFSET) {
        sums[j][i] = fma(w[i].scaling.y, x.scaling.y, sums[j][i]);
      }
    }
  }
}

fn lineOf(corner: u32, i: u32) -> u32 {
  return corner + 16u * i;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, THREADS);
  let share = shareOf(panel.firstWorkgroup + id.x, SIDE, SIDE);
  let corner = cornerOf(thread);
  let side = thread / SIDE;
  let line = thread % SIDE;

  let start = share.firstRecord * RECORD_SIZE;
  let end = min(share.endRecord * RECORD_SIZE, panel.cols);
  var next = fetch(side, share, line, start);
  for (var col = start; col < end; col += GROUP_SIZE) {
    workgroupBarrier();
    stage(side, line, next);
    workgroupBarrier();
    next = fetch(side, share, line, col + GROUP_SIZE);
    addGroup(corner);
  }
  storeSquare(share, corner);
}
`,

"matmul/gemm_few": `// Multiplies by SAMPLES samples at once. A thread decodes a group of THREAD_ROWS rows straight into
// registers, so that each weight serves every sample, and each staged activation every row.
// A workgroup is LANES threads across the rows by SLICES along them, which take the groups in turn.

// include tensors/record#in-memory
// include matmul/products#input
// include matmul/products#multiply

const THREADS = LANES * SLICES;
const ROWS = LANES * THREAD_ROWS;
const TURN_QUADS = SLICES * QUADS; // Of each sample.

// The spare quad starts each slice in another bank.
var<workgroup> staged: array<array<vec4f, SAMPLES * QUADS + 1u>, SLICES>;
var<workgroup> sliceSums: array<array<f32, ROWS>, SLICES>;

var<private> sums: array<array<f32, THREAD_ROWS>, SAMPLES>;

fn stage(thread: u32, firstSample: u32, col: u32) {
  for (var fetch = 0u; fetch < FETCHES; fetch++) { // unrolled if ON_HARDWARE
    let sample = (thread + fetch * THREADS) / TURN_QUADS;
    let quad = (thread + fetch * THREADS) % TURN_QUADS;
    if (sample < SAMPLES) {
      let x = activationsAt(firstSample + sample, col + 4u * quad);
      staged[quad / QUADS][sample * QUADS + quad % QUADS] = x;
    }
  }
}

fn addGroup(slice: u32, firstRow: u32, col: u32) {
  var scalings: array<vec2f, THREAD_ROWS>;
  for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
    scalings[i] = scalingAt(moveTo(firstRow + i * LANES, col, GROUP_SIZE));
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    var w: array<vec4f, THREAD_ROWS>;
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      let first = moveTo(firstRow + i * LANES, col, GROUP_SIZE);
      w[i] = scaled(levelsAt(first + 4u * quad), scalings[i]);
    }
    for (var sample = 0u; sample < SAMPLES; sample++) { // unrolled
      let x = staged[slice][sample * QUADS + quad];
      for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
        sums[sample][i] = plusDot(sums[sample][i], w[i], x);
      }
    }
  }
}

fn storeRows(thread: u32, share: Share, sample: u32) {
  for (var row = thread; row < ROWS; row += THREADS) {
    var sum = 0.0;
    for (var slice = 0u; slice < SLICES; slice++) { // unrolled if ON_HARDWARE
      sum += sliceSums[slice][row];
    }
    storeSum(share.split, share.firstSample + sample, share.firstRow + row, sum);
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, THREADS);
  let share = shareOf(panel.firstWorkgroup + id.x, ROWS, SAMPLES);
  let lane = thread % LANES;
  let slice = thread / LANES;

  let end = min(share.endRecord * RECORD_SIZE, panel.cols);
  for (var col = share.firstRecord * RECORD_SIZE; col < end; col += 4u * TURN_QUADS) {
    stage(thread, share.firstSample, col);
    workgroupBarrier();
    if (col + slice * GROUP_SIZE < end) {
      addGroup(slice, share.firstRow + lane, col + slice * GROUP_SIZE);
    }
    workgroupBarrier();
  }

  var finished = sums; // A copy, so that \`sums\` stays in registers even if this loop stays a loop.
  for (var sample = 0u; sample < SAMPLES; sample++) { // unrolled if ON_HARDWARE
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      sliceSums[slice][lane + i * LANES] = finished[sample][i];
    }
    workgroupBarrier();
    storeRows(thread, share, sample);
    workgroupBarrier();
  }
}
`,

"matmul/gemv": `// Multiplies by BATCH samples, reading each weight once. A workgroup is LANES threads across the rows
// by SLICES along them, and a thread takes one record of THREAD_ROWS rows at a time. Neighbouring
// threads own neighbouring rows, so their reads of the tiles merge, and they all want the same
// activations, which the workgroup stages in its own memory.
//
// The arithmetic comes from gemv_floats.wgsl or gemv_limbs.wgsl, which define
//
//   fn announce(slice: u32, i: u32, octet: Octet)   tells other threads of the slice's octet i
//   fn stage(slice: u32, i: u32, octet: Octet)      stages it, once all have been announced
//   fn awaitStaging(slice: u32, lane: u32)          returns when all that is staged can be read
//   fn addRecords(slice: u32)                       adds the thread's records to \`sums\`

// include tensors/record#in-registers
// include matmul/products#input
// include matmul/products#multiply

const THREADS = LANES * SLICES;
const ROWS = LANES * THREAD_ROWS;
const OCTETS = RECORD_SIZE / 8u; // Of each sample.

// Eight activations.
alias Octet = array<vec4f, 2>;

var<workgroup> sliceSums: array<array<array<f32, ROWS>, SLICES>, BATCH>;

var<private> sums: array<array<f32, THREAD_ROWS>, BATCH>;

fn fetch(firstSample: u32, i: u32) -> Octet {
  let sample = firstSample + i / OCTETS;
  let col = places[0].record * RECORD_SIZE + i % OCTETS * 8u;
  return Octet(activationsAt(sample, col), activationsAt(sample, col + 4u));
}

// Loads the thread's records. The threads of a slice stage their activations between them: those are
// asked for first, and are staged while the weights are on their way.
fn prepareRecords(lane: u32, slice: u32, firstSample: u32) {
  var fetched: array<Octet, FETCHES>;
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * LANES < BATCH * OCTETS) {
      fetched[turn] = fetch(firstSample, lane + turn * LANES);
    }
  }
  loadRecords();
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * LANES < BATCH * OCTETS) {
      announce(slice, lane + turn * LANES, fetched[turn]);
    }
  }
  workgroupBarrier();
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * LANES < BATCH * OCTETS) {
      stage(slice, lane + turn * LANES, fetched[turn]);
    }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let share = shareOf(panel.firstWorkgroup + id.x, ROWS, BATCH);
  let lane = thread % LANES;
  let slice = thread / LANES;
  prepareLevels(thread, THREADS);

  for (var first = share.firstRecord; first < share.endRecord; first += SLICES) {
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      let row = share.firstRow + lane + i * LANES;
      places[i] = Place(min(row, panel.rows - 1u), min(first + slice, share.endRecord - 1u));
    }
    prepareRecords(lane, slice, share.firstSample);
    awaitStaging(slice, lane);
    if (first + slice < share.endRecord) {
      addRecords(slice);
    }
  }

  for (var sample = 0u; sample < BATCH; sample++) { // unrolled
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      sliceSums[sample][slice][lane + i * LANES] = sums[sample][i];
    }
  }
  workgroupBarrier();
  for (var at = thread; at < BATCH * ROWS; at += THREADS) {
    var sum = 0.0;
    for (var each = 0u; each < SLICES; each++) { // unrolled
      sum += sliceSums[at / ROWS][each][at % ROWS];
    }
    storeSum(share.split, share.firstSample + at / ROWS, share.firstRow + at % ROWS, sum);
  }
}
`,

"matmul/gemv_floats": `// gemv.wgsl in f32: each code becomes a float, and multiplies the activations as they are.

// include matmul/gemv

var<workgroup> staged: array<array<array<vec4f, 2u * OCTETS>, BATCH>, SLICES>;

fn announce(slice: u32, i: u32, octet: Octet) {}

fn stage(slice: u32, i: u32, octet: Octet) {
  staged[slice][i / OCTETS][i % OCTETS * 2u] = octet[0];
  staged[slice][i / OCTETS][i % OCTETS * 2u + 1u] = octet[1];
}

fn awaitStaging(slice: u32, lane: u32) {
  workgroupBarrier();
}

// A scale is applied once, to the group's sum. An offset has to go into each weight: applied to
// Σ x, it would cancel with the scaled sum wherever a large activation meets a weight near zero.
fn addGroup(slice: u32, group: u32) {
  var dots = array<array<f32, THREAD_ROWS>, BATCH>();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = group * QUADS + quad;
    var w: array<vec4f, THREAD_ROWS>;
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      turnTo(i);
      w[i] = select(levelsAt(4u * at), valuesAt(4u * at), HAS_OFFSET);
    }
    for (var sample = 0u; sample < BATCH; sample++) { // unrolled
      let x = staged[slice][sample][at];
      for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
        dots[sample][i] = plusDot(dots[sample][i], w[i], x);
      }
    }
  }
  for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
    turnTo(i);
    let scale = select(scalingAt(group * GROUP_SIZE).x, 1.0, HAS_OFFSET);
    for (var sample = 0u; sample < BATCH; sample++) { // unrolled
      sums[sample][i] = fma(scale, dots[sample][i], sums[sample][i]);
    }
  }
}

fn addRecords(slice: u32) {
  for (var group = 0u; group < GROUPS; group++) { // unrolled if ON_HARDWARE
    addGroup(slice, group);
  }
}
`,

"matmul/gemv_limbs": `// gemv.wgsl in integers, for one sample and a format with an offset. A group's activations are
// rounded to 24-bit multiples of one unit, and cut into three limbs of a byte. Four codes then take
// three packed dot products, and none has to become a float:
//
//   Σ (scale·code + offset)·x = unit·(scale·Σ code·integer + offset·Σ integer)
//
// This errs in proportion to the group's largest weight and largest activation, even if the two
// never meet. So a thread bounds its error as it goes. Where the bound is not small beside the
// groups' sums, as when an outlier meets a weight of zero, it multiplies that record again in f32.

// include matmul/gemv

const TOLERANCE = 0x1p-14f; // A record's worst error, over the magnitudes of its groups' sums.
const LEAST_PEAK = 0x1p-104f; // Keeps the unit a normal number.

// The sum of some integers, and of the distances by which their activations were rounded, in units.
struct Rounded {
  total: i32,
  distance: f32,
}

var<workgroup> peaks: array<array<f32, OCTETS>, SLICES>;
var<workgroup> limbs: array<array<array<vec2u, 3>, OCTETS>, SLICES>; // Each for both of its quads.
var<workgroup> rounded: array<array<Rounded, OCTETS>, SLICES>;

// For each group: its unit, Σ integer, and the least sum in units that keeps the tolerance if its
// largest weight is 1.
var<workgroup> units: array<array<f32, GROUPS>, SLICES>;
var<workgroup> totals: array<array<f32, GROUPS>, SLICES>;
var<workgroup> leastSums: array<array<f32, GROUPS>, SLICES>;

fn announce(slice: u32, i: u32, octet: Octet) {
  let sizes = max(abs(octet[0]), abs(octet[1]));
  peaks[slice][i] = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
}

// The biased exponent of the least unit that keeps the group's integers below 2²³.
fn unitExponent(slice: u32, group: u32) -> u32 {
  var peak = LEAST_PEAK;
  for (var each = 0u; each < GROUP_OCTETS; each++) { // unrolled
    peak = max(peak, peaks[slice][group * GROUP_OCTETS + each]);
  }
  return ((bitcast<u32>(peak) + 1u) >> 23u) - 22u; // The float before a power of two rounds up.
}

// The low, middle and high bytes of four integers. Only the high ones have a sign.
fn limbsOf(integers: vec4i) -> vec3u {
  let bits = bitcast<vec4u>(integers);
  return vec3(pack4xU8(bits), pack4xU8(bits >> vec4(8u)), pack4xU8(bits >> vec4(16u)));
}

fn stage(slice: u32, i: u32, octet: Octet) {
  let inverseUnit = bitcast<f32>((254u - unitExponent(slice, i / GROUP_OCTETS)) << 23u);
  let front = octet[0] * inverseUnit;
  let back = octet[1] * inverseUnit;
  let integers = array(vec4i(round(front)), vec4i(round(back)));
  for (var limb = 0u; limb < 3; limb++) { // unrolled
    limbs[slice][i][limb] = vec2(limbsOf(integers[0])[limb], limbsOf(integers[1])[limb]);
  }
  let distances = abs(front - round(front)) + abs(back - round(back));
  rounded[slice][i] = Rounded(dot(integers[0] + integers[1], vec4(1)), dot(distances, vec4(1.0)));
}

fn summarize(slice: u32, group: u32) {
  var total = 0;
  var distance = 0.0;
  for (var each = 0u; each < GROUP_OCTETS; each++) { // unrolled
    total += rounded[slice][group * GROUP_OCTETS + each].total;
    distance += rounded[slice][group * GROUP_OCTETS + each].distance;
  }
  units[slice][group] = bitcast<f32>(unitExponent(slice, group) << 23u);
  totals[slice][group] = f32(total);
  // The two terms of the sum may cancel, and are rounded to f32 four times before they do.
  leastSums[slice][group] = (distance + 4.0 * 0x1p-24f * abs(f32(total))) / TOLERANCE;
}

fn awaitStaging(slice: u32, lane: u32) {
  const_assert LANES >= GROUPS;
  workgroupBarrier();
  if (lane < GROUPS) {
    summarize(slice, lane);
  }
  workgroupBarrier();
}

// Σ code·integer
fn integerDot(slice: u32, group: u32) -> f32 {
  var low = 0u;
  var middle = 0u;
  var high = 0;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = group * QUADS + quad;
    let w = codeBytesAt(4u * at);
    low += dot4U8Packed(w, limbs[slice][at / 2u][0][at % 2u]);
    middle += dot4U8Packed(w, limbs[slice][at / 2u][1][at % 2u]);
    high += dot4I8Packed(w, limbs[slice][at / 2u][2][at % 2u]);
  }
  if (HIGHEST * f32(GROUP_SIZE) < 256.0) {
    return f32(65536 * high + i32(256u * middle + low)); // It fits, which saves a conversion.
  }
  return fma(f32(high), 65536.0, f32(256u * middle + low));
}

// The record's product with each weight decoded first.
fn sumInFloats() -> f32 {
  unloadRecord();
  let start = place.record * RECORD_SIZE;
  var sum = 0.0;
  for (var group = 0u; group * GROUP_SIZE < min(RECORD_SIZE, panel.cols - start); group++) {
    for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
      let i = group * GROUP_SIZE + 4u * quad;
      sum += dot(valuesAt(i), activationsAt(0u, start + i));
    }
  }
  return sum;
}

fn addRecords(slice: u32) {
  const_assert THREAD_ROWS == 1u;
  turnTo(0u);
  var sum = 0.0;
  var margin = 0.0; // By how much the groups' sums exceed the least that the tolerance allows.
  for (var group = 0u; group < GROUPS; group++) { // unrolled if ON_HARDWARE
    let unit = units[slice][group];
    let scaling = scalingAt(group * GROUP_SIZE);
    let groupSum = fma(scaling.x, integerDot(slice, group), scaling.y * totals[slice][group]);
    let largestWeight = max(abs(scaling.y), abs(fma(scaling.x, HIGHEST, scaling.y)));
    sum = fma(unit, groupSum, sum);
    margin = fma(unit, fma(-largestWeight, leastSums[slice][group], abs(groupSum)), margin);
  }
  // As bits, the negative numbers, the infinities and NaN all lie above the largest float.
  if (bitcast<u32>(margin) > 0x7f7fffffu) {
    sum = sumInFloats();
  }
  sums[0][0] += sum;
}
`,

"matmul/products": `// What the multiplication kernels read and write. \`floats\` holds the activations, a sample a row.
//
// When the columns are split among workgroups, each split leaves plain sums, and a last launch of
// the \`finish\` section adds them up.

// section params
struct Params {
  samples: u32,
  sampleStride: u32, // From one sample's activations to the next.
  resultStride: u32, // From one sample's results to the next.
  splits: u32,
  splitRecords: u32,
  alpha: f32,
  addend: u32, // What is added to a result.
}

@group(0) @binding(1) var<uniform> params: Params;

// section input
// include common/floats
// include matmul/products#params

// Four activations. Those past the edges are zero, which cancels whatever pads the weights.
fn activationsAt(sample: u32, col: u32) -> vec4f {
  let remaining = select(0, i32(panel.cols) - i32(col), sample < params.samples);
  return quadAt(sample * params.sampleStride + col, remaining);
}

// section output
// include matmul/products#params

const ADD_BIAS = 1u;
const ADD_PREVIOUS = 2u; // The result of the columns to the left of this panel.

@group(0) @binding(6) var<storage, read> bias: array<f32>;
@group(0) @binding(7) var<storage, read_write> results: array<f32>;

fn storeResult(sample: u32, row: u32, sum: f32) {
  let at = sample * params.resultStride + row;
  var result = params.alpha * sum;
  if (params.addend == ADD_BIAS) {
    result += bias[row];
  } else if (params.addend == ADD_PREVIOUS) {
    result += results[at];
  }
  results[at] = result;
}

// section multiply
// include matmul/products#output

// What one workgroup multiplies.
struct Share {
  firstRow: u32,
  firstSample: u32,
  split: u32,
  firstRecord: u32,
  endRecord: u32,
}

// Workgroups with the same weights are neighbours, so that all but one find them in the cache.
fn shareOf(workgroup: u32, rows: u32, samples: u32) -> Share {
  if (params.samples <= samples && params.splits == 1u) {
    return Share(workgroup * rows, 0u, 0u, 0u, panel.records); // Spares a short kernel the divisions.
  }
  let batches = (params.samples + samples - 1u) / samples;
  let split = workgroup / batches % params.splits;
  let first = split * params.splitRecords;
  let end = min(first + params.splitRecords, panel.records);
  return Share(workgroup / batches / params.splits * rows, workgroup % batches * samples, split, first, end);
}

fn plusDot(sum: f32, w: vec4f, x: vec4f) -> f32 {
  return fma(w.w, x.w, fma(w.z, x.z, fma(w.y, x.y, fma(w.x, x.x, sum))));
}

fn storeSum(split: u32, sample: u32, row: u32, sum: f32) {
  if (row >= panel.rows || sample >= params.samples) {
    return;
  }
  if (params.splits == 1u) {
    storeResult(sample, row, sum);
  } else {
    results[(split * params.samples + sample) * panel.rows + row] = sum;
  }
}

// section finish
// include tensors/tiles
// include matmul/products#output

@group(0) @binding(5) var<storage, read> sums: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (panel.firstWorkgroup + id.x) * 64u + thread;
  let count = params.samples * panel.rows;
  if (index < count) {
    var sum = 0.0;
    for (var split = 0u; split < params.splits; split++) {
      sum += sums[split * count + index];
    }
    storeResult(index / panel.rows, index % panel.rows, sum);
  }
}
`,

"matmul/round_activations": `// Rounds activations to bytes for gemm_bytes.wgsl, with one unit for each group. A thread owns one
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
`,

"matmul/square": `// What the kernels for many samples share. A workgroup owns 128 rows by 128 samples, and one thread
// 8 by 8 of them. A line is a row or a sample. The kernel defines
//
//   fn lineOf(corner: u32, i: u32) -> u32   the thread's line i, along either side

// include tensors/record#in-memory
// include matmul/products#multiply

const SIDE = 128u;
const THREADS = 256u;
// The two sides.
const WEIGHTS = 0u;
const ACTIVATIONS = 1u;

var<private> sums: array<array<f32, 8>, 8>;

// A thread's place among 16 by 16. Threads that differ in their lowest bit share their rows, and
// those that differ in the next their samples: such pairs read workgroup memory faster.
fn cornerOf(thread: u32) -> vec2u {
  let alongRows = thread / 2u % 8u + thread / 32u % 2u * 8u;
  return vec2(alongRows, thread % 2u + thread / 16u % 2u * 2u + thread / 64u * 4u);
}

fn storeSquare(share: Share, corner: vec2u) {
  var finished = sums; // A copy, so that \`sums\` stays in registers even if these loops stay loops.
  for (var j = 0u; j < 8; j++) { // unrolled if ON_HARDWARE
    for (var i = 0u; i < 8; i++) { // unrolled if ON_HARDWARE
      let sample = share.firstSample + lineOf(corner.y, j);
      storeSum(share.split, sample, share.firstRow + lineOf(corner.x, i), finished[j][i]);
    }
  }
}
`,

"metrics/read": `// Reads a buffer as fast as the GPU can. One thread reads eight vectors, a workgroup apart.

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
`,

"metrics/summarize": `// Reduces two arrays of f32 to one digest for each RUN values, which the host merges in f64.
// A workgroup owns a run, and a thread every THREADS-th pair in it. The run is read three times:
// for its extremes, which fix a unit for each series; for its means; and for sums about those.
// In every vector, x is the reference, y the approximation and z the error.
// src/metrics/compare/on_cpu.ts is its twin.

// include metrics/wide

struct Params {
  firstWorkgroup: u32,
  count: u32,
  fillBits: u32,
}

// A pair and its index. The host works out its error in f64.
struct Pair {
  index: u32,
  reference: u32,
  approximation: u32,
}

struct Digest {
  exponents: vec3i,
  count: u32,
  pivots: vec3f,
  nonFinite: u32,
  sums: vec4f, // w: the errors' magnitudes
  squares: vec4f, // w: the products of x and y
  minBits: u32,
  maxBits: u32,
  absolutePeak: Pair,
  relativePeak: Pair,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> reference: array<u32>;
@group(0) @binding(2) var<storage, read> approximation: array<u32>;
@group(0) @binding(3) var<storage, read_write> digests: array<Digest>;

const THREADS = 128u;
const INFINITE_RANK = 0xfffffffeu;

// The greatest ranks in the run. They start at 0, so a least value is kept as its complement, and
// an error's rank plus one, which tells an error of 0 from none.
struct Extremes {
  reference: atomic<u32>,
  approximation: atomic<u32>,
  lowest: atomic<u32>,
  highest: atomic<u32>,
  absolute: atomic<u32>,
  relative: atomic<u32>,
  absoluteIndex: atomic<u32>,
  relativeIndex: atomic<u32>,
  count: atomic<u32>,
  nonFinite: atomic<u32>,
}

var<workgroup> extremes: Extremes;
var<workgroup> partialSums: array<vec4f, THREADS>;

fn isMasked(bits: u32) -> bool {
  let bothZero = ((bits | params.fillBits) & ~SIGN_BIT) == 0u;
  return !isFinite(bits) || bits == params.fillBits || bothZero;
}

fn relativeRank(error: Wide, x: Wide) -> u32 {
  // Many values round to zero, and division need not give exactly 1 for each of those ties.
  let ratio = select(error.fraction / x.fraction, 1.0, abs(error.fraction) == abs(x.fraction));
  return magnitudeRank(Wide(ratio, error.exponent - x.exponent));
}

fn findExtremes(first: u32, end: u32) {
  var ranks = vec4u();
  var absolute = vec2u(); // The rank, and where it first occurs.
  var relative = vec2u();
  var count = 0u;
  var nonFinite = 0u;
  for (var i = first; i < end; i += THREADS) {
    let bits = vec2u(reference[i], approximation[i]);
    if (isMasked(bits.x)) {
      continue;
    }
    let x = widen(bits.x);
    let y = widen(bits.y);
    let error = subtract(y, x);
    let finite = isFinite(bits.y);
    count++;
    nonFinite += u32(!finite);
    let rank = valueRank(bits.x);
    ranks = max(ranks, vec4u(magnitudeRank(x), magnitudeRank(y), ~rank, rank));

    let distance = 1u + select(INFINITE_RANK, magnitudeRank(error), finite);
    absolute = select(absolute, vec2u(distance, i), distance > absolute.x);
    if (x.fraction != 0.0) {
      let ratio = 1u + select(INFINITE_RANK, relativeRank(error, x), finite);
      relative = select(relative, vec2u(ratio, i), ratio > relative.x);
    }
  }
  atomicMax(&extremes.reference, ranks.x);
  atomicMax(&extremes.approximation, ranks.y);
  atomicMax(&extremes.lowest, ranks.z);
  atomicMax(&extremes.highest, ranks.w);
  atomicMax(&extremes.absolute, absolute.x);
  atomicMax(&extremes.relative, relative.x);
  atomicAdd(&extremes.count, count);
  atomicAdd(&extremes.nonFinite, nonFinite);
  workgroupBarrier();

  if (absolute.x > 0u && absolute.x == atomicLoad(&extremes.absolute)) {
    atomicMax(&extremes.absoluteIndex, ~absolute.y);
  }
  if (relative.x > 0u && relative.x == atomicLoad(&extremes.relative)) {
    atomicMax(&extremes.relativeIndex, ~relative.y);
  }
}

// Pair \`i\` and its error, each in its series' unit.
fn scaled(i: u32, exponents: vec3i) -> vec3f {
  let x = widen(reference[i]);
  let y = widen(approximation[i]);
  let error = subtract(y, x);
  return vec3f(
    fractionAt(x, exponents.x),
    fractionAt(y, exponents.y),
    fractionAt(error, exponents.z),
  );
}

fn sumOverThreads(thread: u32, value: vec4f) -> vec4f {
  workgroupBarrier();
  partialSums[thread] = value;
  for (var half = THREADS / 2u; half > 0u; half /= 2u) {
    workgroupBarrier();
    if (thread < half) {
      partialSums[thread] += partialSums[thread + half];
    }
  }
  workgroupBarrier();
  return partialSums[0];
}

// With no peak, the index is the greatest u32.
fn pairAt(index: u32, end: u32) -> Pair {
  let i = min(index, end - 1u);
  return Pair(index, reference[i], approximation[i]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let run = params.firstWorkgroup + group.x;
  let first = run * RUN + thread;
  let end = min((run + 1u) * RUN, params.count);

  findExtremes(first, end);
  let count = atomicLoad(&extremes.count);
  let exponents = vec3i(
    exponentOfRank(atomicLoad(&extremes.reference)),
    exponentOfRank(atomicLoad(&extremes.approximation)),
    exponentOfRank(atomicLoad(&extremes.absolute)),
  );

  var totals = vec3f();
  for (var i = first; i < end; i += THREADS) {
    if (!isMasked(reference[i])) {
      totals += scaled(i, exponents);
    }
  }
  let pivots = sumOverThreads(thread, vec4f(totals, 0.0)).xyz / f32(max(count, 1u));

  var sums = vec4f();
  var squares = vec4f();
  for (var i = first; i < end; i += THREADS) {
    if (!isMasked(reference[i])) {
      let values = scaled(i, exponents);
      let offsets = values - pivots;
      sums += vec4f(offsets, abs(values.z));
      squares += offsets.xyzx * offsets.xyzy;
    }
  }
  sums = sumOverThreads(thread, sums);
  squares = sumOverThreads(thread, squares);

  if (thread == 0u) {
    digests[run] = Digest(
      exponents,
      count,
      pivots,
      atomicLoad(&extremes.nonFinite),
      sums,
      squares,
      bitsOfValueRank(~atomicLoad(&extremes.lowest)),
      bitsOfValueRank(atomicLoad(&extremes.highest)),
      pairAt(~atomicLoad(&extremes.absoluteIndex), end),
      pairAt(~atomicLoad(&extremes.relativeIndex), end),
    );
  }
}
`,

"metrics/wide": `// Floats with an integer exponent of their own. A GPU may flush subnormals and assume that nothing
// is infinite, so values are taken apart from their bits, and scaled only by powers of two.

// The number fraction · 2^(exponent − 150).
struct Wide {
  fraction: f32,
  exponent: i32,
}

const SIGN_BIT = 0x80000000u;

fn isFinite(bits: u32) -> bool {
  return (bits & 0x7f800000u) != 0x7f800000u;
}

fn widen(bits: u32) -> Wide {
  let exponent = (bits >> 23u) & 0xffu;
  let fraction = f32((bits & 0x7fffffu) | select(0u, 0x800000u, exponent > 0u));
  return Wide(select(fraction, -fraction, bits >= SIGN_BIT), i32(max(exponent, 1u)));
}

// The fraction that \`value\` has at another exponent.
fn fractionAt(value: Wide, exponent: i32) -> f32 {
  return value.fraction * bitcast<f32>(clamp(value.exponent - exponent + 127, 0, 254) << 23u);
}

fn subtract(a: Wide, b: Wide) -> Wide {
  let exponent = max(a.exponent, b.exponent);
  return Wide(fractionAt(a, exponent) - fractionAt(b, exponent), exponent);
}

// An integer that grows with the magnitude: an f32's bits, with a ninth for the exponent.
fn magnitudeRank(value: Wide) -> u32 {
  let rank = bitcast<u32>(abs(value.fraction)) + (u32(value.exponent) << 23u);
  return select(rank, 0u, value.fraction == 0.0);
}

// The exponent at which the magnitude of this rank has a fraction between 1 and 2.
fn exponentOfRank(rank: u32) -> i32 {
  return i32(rank >> 23u) - 127;
}

// An integer that grows with the signed value of an f32.
fn valueRank(bits: u32) -> u32 {
  return select(bits | SIGN_BIT, ~bits, bits >= SIGN_BIT);
}

fn bitsOfValueRank(rank: u32) -> u32 {
  return select(~rank, rank & ~SIGN_BIT, rank >= SIGN_BIT);
}
`,

"model/across_threads": `// Sums and maxima over the THREADS threads of a workgroup. Every thread calls, and gets the result.

var<workgroup> partials: array<f32, THREADS>;

fn publish(thread: u32, value: f32) {
  workgroupBarrier(); // Others may still be reading the last values.
  partials[thread] = value;
  workgroupBarrier();
}

fn sumAcross(thread: u32, value: f32) -> f32 {
  publish(thread, value);
  var sum = 0.0;
  for (var each = 0u; each < THREADS; each++) {
    sum += partials[each];
  }
  return sum;
}

fn maxAcross(thread: u32, value: f32) -> f32 {
  publish(thread, value);
  var greatest = partials[0];
  for (var each = 1u; each < THREADS; each++) {
    greatest = max(greatest, partials[each]);
  }
  return greatest;
}
`,

"model/attend": `// Causal attention. \`queries\` and \`results\` are [sequence, token, head], and \`keys\` and \`values\`
// [sequence, position, key head], each head being QUADS quads. src/model/operations/attend.ts is
// its twin.

// section shared
// include model/start

struct Params {
  firstWorkgroup: u32,
  count: u32, // Of sequences.
  length: u32,
  capacity: u32, // The positions that \`keys\` and \`values\` hold for each sequence.
  heads: u32,
  keyHeads: u32,
  window: u32,
  continues: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

// section remember
// Adds the new tokens' keys and values to the KV cache. One thread owns one quad of each.
// include model/attend#shared

@group(0) @binding(1) var<storage, read> newKeys: array<vec4f>;
@group(0) @binding(2) var<storage, read> newValues: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> keys: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> values: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let at = (params.firstWorkgroup + id.x) * THREADS + thread;
  let tokenQuads = params.keyHeads * QUADS;
  let sequenceQuads = params.length * tokenQuads;
  let sequence = at / sequenceQuads;
  if (sequence < params.count) {
    let to = (sequence * params.capacity + startOf(params.continues)) * tokenQuads + at % sequenceQuads;
    keys[to] = newKeys[at];
    values[to] = newValues[at];
  }
}

// section attend
// LANES threads own one head of one token, and take turns at its keys, each with a running softmax
// of its own. Neighbours own the same head of the next tokens, so they read the same keys.
// include model/attend#shared

@group(0) @binding(1) var<storage, read> queries: array<vec4f>;
@group(0) @binding(2) var<storage, read> keys: array<vec4f>;
@group(0) @binding(3) var<storage, read> values: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> results: array<vec4f>;

var<workgroup> laneValues: array<vec4f, THREADS>;

var<private> query: array<vec4f, QUADS>;
// Σ weight·value and Σ weight, where a key's weight is exp(score − top).
var<private> sums: array<vec4f, QUADS>;
var<private> total: f32;
var<private> top: f32 = -0x1p100f;

fn addKey(at: u32) {
  var dots = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    dots += query[quad] * keys[at + quad];
  }
  let score = dot(dots, vec4(1.0));
  if (score > top) {
    raiseTop(score);
  }
  let weight = exp(score - top);
  total += weight;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    sums[quad] += weight * values[at + quad];
  }
}

fn raiseTop(score: f32) {
  let shrink = exp(top - score);
  top = score;
  total *= shrink;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    sums[quad] *= shrink;
  }
}

// The sum, or else the maximum, over the lanes of one query.
fn acrossLanes(thread: u32, value: vec4f, summing: bool) -> vec4f {
  if (LANES == 1u) {
    return value;
  }
  workgroupBarrier();
  laneValues[thread] = value;
  workgroupBarrier();
  let first = thread - thread % LANES;
  var result = laneValues[first];
  for (var lane = 1u; lane < LANES; lane++) {
    let other = laneValues[first + lane];
    result = select(max(result, other), result + other, summing);
  }
  return result;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let queryCount = params.count * params.heads * params.length;
  let wanted = ((params.firstWorkgroup + id.x) * THREADS + thread) / LANES;
  let index = min(wanted, queryCount - 1u);
  let lane = thread % LANES;
  let token = index % params.length;
  let head = index / params.length % params.heads;
  let sequence = index / params.length / params.heads;
  let keyHead = head / (params.heads / params.keyHeads);

  let at = ((sequence * params.length + token) * params.heads + head) * QUADS;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    query[quad] = queries[at + quad] * inverseSqrt(f32(4u * QUADS));
  }
  let end = startOf(params.continues) + token + 1u;
  for (var position = end - min(end, params.window) + lane; position < end; position += LANES) {
    addKey(((sequence * params.capacity + position) * params.keyHeads + keyHead) * QUADS);
  }

  raiseTop(acrossLanes(thread, vec4(top), false).x);
  let divisor = acrossLanes(thread, vec4(total), true);
  var finished = sums; // A copy, so that \`sums\` stays in registers though this loop indexes it.
  for (var quad = 0u; quad < QUADS; quad++) {
    let sum = acrossLanes(thread, finished[quad], true);
    if (wanted < queryCount && lane == 0u) {
      results[at + quad] = sum / divisor;
    }
  }
}
`,

"model/each_value": `// The steps of a forward pass in which one thread owns one value of the result. Each section
// defines \`valueAt\`, and has a twin of its name in src/model/operations/.

// section main
struct Launch {
  firstWorkgroup: u32,
  count: u32, // Of rows.
  width: u32, // Of the result.
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let at = (launch.firstWorkgroup + id.x) * 256u + thread;
  if (at < launch.count * launch.width) {
    results[at] = valueAt(at);
  }
}

// section add
// include model/each_value#main

@group(0) @binding(4) var<storage, read> addends: array<f32>;

fn valueAt(at: u32) -> f32 {
  return values[at] + addends[at];
}

// section activate
// include model/each_value#main

@group(0) @binding(4) var<storage, read> factors: array<f32>;

// Both activations are x·sigmoid(t): SiLU with t = x, and GELU's tanh form with a cubic t.
fn valueAt(at: u32) -> f32 {
  let x = values[at];
  let t = select(x, 1.5957691216 * (x + 0.044715 * x * x * x), GELU);
  let activated = x / (1.0 + exp(min(-t, 80.0)));
  return select(activated, activated * factors[at], GATED);
}

// section columns
// include model/each_value#main

struct Params {
  firstColumn: u32,
  stride: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn valueAt(at: u32) -> f32 {
  return values[at / launch.width * params.stride + params.firstColumn + at % launch.width];
}

// section rotate
// include model/each_value#main
// include model/start

struct Params {
  firstRow: u32,
  continues: u32,
  length: u32,
  headSize: u32,
  apart: u32, // From the first value of a pair to the second.
}

@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(4) var<storage, read> angles: array<vec2f>; // Cosine and sine.

fn valueAt(at: u32) -> f32 {
  let position = startOf(params.continues) + (params.firstRow + at / launch.width) % params.length;
  let i = at % params.headSize;
  let pair = i / (2u * params.apart) + i % params.apart;
  let angle = angles[position * params.headSize / 2u + pair];
  if (i / params.apart % 2u == 0u) {
    return values[at] * angle.x - values[at + params.apart] * angle.y;
  }
  return values[at] * angle.x + values[at - params.apart] * angle.y;
}

// section squares
// include model/each_value#main

struct Params {
  length: u32, // Of a sequence, which gives one row of the result.
}

@group(0) @binding(1) var<uniform> params: Params;

fn valueAt(at: u32) -> f32 {
  let first = at / launch.width * params.length * launch.width + at % launch.width;
  var sum = 0.0;
  for (var token = 0u; token < params.length; token++) {
    let value = values[first + token * launch.width];
    sum += value * value;
  }
  return sum;
}
`,

"model/look_up": `// Decodes the rows of a panel that \`ids\` name. One thread owns four neighbouring values of the
// result. src/model/operations/look_up.ts is its twin.

// include tensors/record#in-memory

struct Params {
  count: u32,
  width: u32, // Of the whole matrix.
  panelRow: u32,
  panelCol: u32,
}

@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(5) var<storage, read> ids: array<f32>;
@group(0) @binding(6) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, 256u);
  let index = (panel.firstWorkgroup + id.x) * 256u + thread;
  let quadsPerRow = (panel.cols + 3u) / 4u;
  let token = index / quadsPerRow;
  let col = index % quadsPerRow * 4u;
  // A row above the panel wraps around, to one far below it.
  place = Place(u32(ids[token]) - params.panelRow, col / RECORD_SIZE);
  if (token >= params.count || place.row >= panel.rows) {
    return;
  }
  let quad = valuesAt(col % RECORD_SIZE);
  for (var lane = 0u; lane < 4u; lane++) { // unrolled
    if (col + lane < panel.cols) {
      results[token * params.width + params.panelCol + col + lane] = quad[lane];
    }
  }
}
`,

"model/normalize": `// RMS normalization, or layer normalization if CENTRED. One workgroup owns one row.
// src/model/operations/normalize.ts is its twin.

// include model/across_threads

struct Params {
  firstWorkgroup: u32,
  width: u32,
  epsilon: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var<storage, read> gain: array<f32>;
@group(0) @binding(3) var<storage, read> bias: array<f32>;
@group(0) @binding(4) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let first = (params.firstWorkgroup + id.x) * params.width;
  var mean = 0.0;
  if (CENTRED) {
    var sum = 0.0;
    for (var i = thread; i < params.width; i += THREADS) {
      sum += values[first + i];
    }
    mean = sumAcross(thread, sum) / f32(params.width);
  }
  var squares = 0.0;
  for (var i = thread; i < params.width; i += THREADS) {
    let deviation = values[first + i] - mean;
    squares += deviation * deviation;
  }
  let scale = inverseSqrt(sumAcross(thread, squares) / f32(params.width) + params.epsilon);
  for (var i = thread; i < params.width; i += THREADS) {
    results[first + i] = (values[first + i] - mean) * scale * gain[i] + select(0.0, bias[i], BIASED);
  }
}
`,

"model/sample": `// Draws a token from each row of logits. One workgroup owns one row, and each thread a run of it.
// src/model/operations/sample.ts is its twin.

// include model/across_threads

struct Params {
  firstWorkgroup: u32,
  width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> logits: array<f32>;
@group(0) @binding(2) var<storage, read> draws: array<f32>;
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = params.firstWorkgroup + id.x;
  let first = row * params.width;
  let runLength = (params.width + THREADS - 1u) / THREADS;

  var greatest = logits[first];
  for (var token = thread; token < params.width; token += THREADS) {
    greatest = max(greatest, logits[first + token]);
  }
  let top = maxAcross(thread, greatest);
  var mass = 0.0;
  let end = min((thread + 1u) * runLength, params.width);
  for (var token = thread * runLength; token < end; token++) {
    mass += exp(logits[first + token] - top);
  }
  var remaining = draws[row] * sumAcross(thread, mass);
  if (thread > 0u) {
    return;
  }

  // Skips whole runs, whose masses are still in \`partials\`, and then single tokens.
  var run = 0u;
  for (; (run + 1u) * runLength < params.width && remaining >= partials[run]; run++) {
    remaining -= partials[run];
  }
  var token = run * runLength;
  for (; token + 1u < min((run + 1u) * runLength, params.width); token++) {
    remaining -= exp(logits[first + token] - top);
    if (remaining < 0.0) {
      break;
    }
  }
  results[row] = f32(token);
}
`,

"model/score": `// Compares two models' logits. One workgroup owns one row of each.
// src/model/operations/score.ts is its twin, and names the four results.

// include model/across_threads

struct Params {
  firstWorkgroup: u32,
  width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> reference: array<f32>;
@group(0) @binding(2) var<storage, read> logits: array<f32>;
@group(0) @binding(3) var<storage, read> successors: array<f32>;
@group(0) @binding(4) var<storage, read_write> results: array<vec4f>;

// In every pair, x is the reference's and y the other model's.
fn pairAt(at: u32) -> vec2f {
  return vec2(reference[at], logits[at]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = params.firstWorkgroup + id.x;
  let first = row * params.width;

  var greatest = pairAt(first);
  for (var token = thread; token < params.width; token += THREADS) {
    greatest = max(greatest, pairAt(first + token));
  }
  let top = vec2(maxAcross(thread, greatest.x), maxAcross(thread, greatest.y));

  var masses = vec2f();
  var gaps = 0.0;
  var agreement = 0.0;
  for (var token = thread; token < params.width; token += THREADS) {
    let below = pairAt(first + token) - top;
    let mass = exp(below);
    masses += mass;
    gaps += mass.x * (below.x - below.y);
    agreement = select(agreement, 1.0, all(below == vec2f()));
  }
  let totals = vec2(sumAcross(thread, masses.x), sumAcross(thread, masses.y));
  let divergence = sumAcross(thread, gaps) / totals.x + log(totals.y) - log(totals.x);
  let agreed = maxAcross(thread, agreement);
  if (thread == 0u) {
    let surprises = log(totals) + top - pairAt(first + u32(successors[row]));
    results[row] = vec4(divergence, surprises, agreed);
  }
}
`,

"model/start": `// The position of each sequence's first token. It is in a buffer, so that a replay can change it.

@group(0) @binding(5) var<storage, read> start: array<f32>;

// Sequences that continue no others start at 0, and bind nothing.
fn startOf(continues: u32) -> u32 {
  return select(0u, u32(start[0]), continues == 1u);
}
`,

"quantize/across_groups": `// Combines values over the threads of a block. All threads call these together.

var<workgroup> posted: array<vec2f, THREADS>;

// Shows \`value\` to the other threads of the block, and returns where the block's values start.
fn post(value: vec2f) -> u32 {
  workgroupBarrier();
  posted[thread] = value;
  workgroupBarrier();
  return thread - thread % BLOCK_GROUPS;
}

fn blockPeak(value: vec2f) -> vec2f {
  let start = post(value);
  var peak = vec2f();
  for (var group = 0u; group < BLOCK_GROUPS; group++) { // unrolled
    peak = select(peak, posted[start + group], abs(posted[start + group]) > abs(peak));
  }
  return peak;
}

fn blockSum(value: f32) -> f32 {
  let start = post(vec2(value));
  var sum = 0.0;
  for (var group = 0u; group < BLOCK_GROUPS; group++) { // unrolled
    sum += posted[start + group].x;
  }
  return sum;
}
`,

"quantize/dequantize": `// Decodes a panel into row-major f32. One thread owns four neighbouring values.
// src/formats/decode.ts is its twin.

// include common/exact
// include tensors/record#in-memory

@group(0) @binding(5) var<storage, read_write> values: array<f32>;

// The GPU flushes subnormals, so under a tiny scale the product is made in integers.
fn exactValuesAt(i: u32) -> vec4f {
  var quad = levelsAt(i);
  let scaling = scalingAt(i);
  let tiny = magnitudeOf(scaling.x) - 1u < bitcast<u32>(0x1p-60f);
  if (!SCALED || HAS_OFFSET || !tiny) {
    return scaled(quad, scaling);
  }
  for (var lane = 0u; lane < 4u; lane++) {
    quad[lane] = multiply(scaling.x, quad[lane]);
  }
  return quad;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, 256u);
  let index = (panel.firstWorkgroup + id.x) * 256u + thread;
  let quadsPerRow = (panel.cols + 3u) / 4u;
  let col = index % quadsPerRow * 4u;
  place = Place(index / quadsPerRow, col / RECORD_SIZE);
  if (place.row >= panel.rows) {
    return;
  }
  let quad = exactValuesAt(col % RECORD_SIZE);
  for (var lane = 0u; lane < 4u; lane++) { // unrolled
    if (col + lane < panel.cols) {
      values[place.row * panel.cols + col + lane] = quad[lane];
    }
  }
}
`,

"quantize/encode": `// Encodes a panel of row-major f32 into tiles. One thread owns one group of values. A workgroup
// assembles a few records in its own memory, and then stores them together.
//
// It calls \`fn encode()\`, which reads \`values\` and calls \`putBits\` with offsets into the thread's
// block. A float format defines that itself, and steps.wgsl defines it for all the others.

// include tensors/tiles
// include quantize/faults

struct Params {
  firstValue: u32, // The position in the tensor of the panel's first value.
  best: u32, // 1 if the long search follows the short one.
  seed: u32, // For stochastic rounding.
}

@group(0) @binding(1) var<uniform> params: Params;
// Not vectors, since four threads may each write one word of four.
@group(0) @binding(2) var<storage, read_write> tiles: array<array<u32, 4>>;

const THREADS = 64u;
const RECORDS = THREADS / GROUPS;
const RECORD_STRIDE = (RECORD_WORDS + 1u) | 1u; // A spare word takes the zeros that spill past the end.

var<workgroup> records: array<atomic<u32>, RECORDS * RECORD_STRIDE>;

var<private> thread: u32;
var<private> place: Place;
var<private> column: u32; // In the panel, of the thread's first value.
var<private> first: u32; // The same, in its block.
var<private> values: array<vec4f, QUADS>;

// Writes into bits of the thread's block that are still zero.
fn putBits(bit: u32, bits: u32) {
  let at = column % RECORD_SIZE / BLOCK_SIZE * BLOCK_BYTES * 8u + bit;
  let word = thread / GROUPS * RECORD_STRIDE + at / 32u;
  atomicOr(&records[word], bits << (at % 32u));
  if (at % 32u != 0u) {
    atomicOr(&records[word + 1u], bits >> (32u - at % 32u));
  }
}

// The four codes side by side, \`stride\` bits apart.
fn packed(codes: vec4u, stride: u32) -> u32 {
  return codes.x | (codes.y << stride) | (codes.z << (2u * stride)) | (codes.w << (3u * stride));
}

// How many of the row's values there are from the thread's value i on.
fn remaining(i: u32) -> i32 {
  return select(0, i32(panel.cols) - i32(column + i), place.row < panel.rows);
}

// The index in the panel of the thread's value i.
fn indexOf(i: u32) -> u32 {
  return place.row * panel.cols + column + i;
}

// The magnitude of the thread's largest value, as bits.
fn peakMagnitude() -> u32 {
  var peaks = vec4u();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    peaks = max(peaks, bitcast<vec4u>(values[quad]) & vec4(MAGNITUDE));
  }
  return max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
}

// Reports as \`fault\` each of the thread's values whose magnitude, as bits, is in [least, greatest].
fn reportEach(fault: u32, least: u32, greatest: u32) {
  for (var i = 0u; i32(i) < min(remaining(0u), i32(GROUP_SIZE)); i++) {
    if (magnitudeOf(floatAt(indexOf(i))) - least <= greatest - least) {
      report(fault, indexOf(i));
    }
  }
}

// The word for \`at\` among the tiles, which the workgroup has assembled at \`source\`.
fn finishedWord(at: vec2u, source: u32) -> u32 {
  if (CODES_GIVEN) {
    return atomicLoad(&records[source]) | tiles[at.x][at.y]; // The scales are there already.
  }
  return atomicLoad(&records[source]);
}

// The workgroup's copy of the record begins at \`start\`.
fn storePiece(stored: Place, piece: u32, start: u32) {
  let index = pieceIndex(stored, piece);
  var words: array<u32, 4>;
  for (var i = 0u; i < 4; i++) { // unrolled
    words[i] = finishedWord(vec2(index, i), start + 4u * piece + i);
  }
  tiles[index] = words;
}

fn storeLooseWords(stored: Place, start: u32) {
  for (var i = 0u; i < LOOSE_WORDS; i++) { // unrolled
    let at = whereIs(stored, 4u * PIECES + i);
    tiles[at.x][at.y] = finishedWord(at, start + 4u * PIECES + i);
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  thread = local;
  let firstSlot = (panel.firstWorkgroup + id.x) * RECORDS;
  place = placeOfSlot(firstSlot + thread / GROUPS);
  column = place.record * RECORD_SIZE + thread % GROUPS * GROUP_SIZE;
  first = thread % GROUPS * GROUP_SIZE % BLOCK_SIZE;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    values[quad] = quadAt(indexOf(4u * quad), remaining(4u * quad));
  }
  prepareLevels(thread, THREADS);
  if (peakMagnitude() >= INFINITY) {
    reportEach(INFINITE, INFINITY, INFINITY);
    reportEach(NOT_A_NUMBER, INFINITY + 1u, MAGNITUDE);
  }
  encode();
  workgroupBarrier();

  // Neighbouring threads store the same piece of neighbouring records. Loose words count as one.
  for (var i = thread; i < RECORDS * ((RECORD_WORDS + 3u) / 4u); i += THREADS) {
    let stored = placeOfSlot(firstSlot + i % RECORDS);
    let start = i % RECORDS * RECORD_STRIDE;
    if (stored.row / TILE_ROWS * TILE_ROWS >= panel.rows) {
      continue;
    }
    if (i / RECORDS < PIECES) {
      storePiece(stored, i / RECORDS, start);
    } else {
      storeLooseWords(stored, start);
    }
  }
}
`,

"quantize/faults": `// Records the first value that cannot be quantized. src/quantize/faults.ts reads the record.

// include common/exact
// include common/floats

const NOT_A_NUMBER = 0u;
const INFINITE = 1u;
const OVERFLOW = 2u;

// For each kind of fault, the complement of the least position, so that zero means none.
@group(0) @binding(6) var<storage, read_write> faults: array<atomic<u32>>;

fn report(fault: u32, index: u32) {
  atomicMax(&faults[fault], ~(params.firstValue + index));
}
`,

"quantize/fit_scales": `// Chooses each block's scaling, for the formats that keep scales apart. A team of TEAM threads owns
// one block, and reads it in interleaved quads. src/quantize/scales_on_cpu.ts is its twin.
//
// The format's \`fit\` section defines \`firstScaling\`, \`candidate\` and \`storable\`, as its traits do.
// With SEARCH, candidates then compete with the first scaling. With CONTEST, the scaling that is
// already stored and its rival compete instead.

// include quantize/faults
// include quantize/importance
// include tensors/planes#words

struct Params {
  firstWorkgroup: u32,
  firstValue: u32, // The position in the tensor of the first value.
  blocks: u32,
  blocksPerRow: u32,
  blockSize: u32,
  cols: u32, // Blocks that cross rows see all values as one row.
  tensorCols: u32,
  firstColumn: u32, // The index in \`importance\` for the first value.
  lowestFactor: f32,
  highestFactor: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read> rivals: array<u32>;
@group(0) @binding(3) var<storage, read_write> scales: array<u32>;

const THREADS = 256u;
const QUADS_AT_ONCE = 8u;

var<workgroup> magnitudes: array<array<atomic<u32>, 2>, THREADS / TEAM>;
var<workgroup> sums: array<vec4f, THREADS>;

var<private> thread: u32;
var<private> start: u32;
var<private> count: u32;

// The block's least and greatest value, or zero. Compared as bits, subnormals are not flushed.
fn blockRange() -> vec2f {
  var below = vec4u();
  var above = vec4i();
  for (var base = thread % TEAM * 4u; base < count; base += 4u * TEAM * QUADS_AT_ONCE) {
    for (var quad = 0u; quad < QUADS_AT_ONCE; quad++) { // unrolled
      let i = base + 4u * TEAM * quad;
      let values = quadAt(start + i, i32(count) - i32(i));
      below = max(below, bitcast<vec4u>(values));
      above = max(above, bitcast<vec4i>(values));
    }
  }
  let team = thread / TEAM;
  atomicMax(&magnitudes[team][0], max(max(max(below.x, below.y), max(below.z, below.w)), SIGN));
  atomicMax(&magnitudes[team][1], u32(max(max(above.x, above.y), max(above.z, above.w))));
  workgroupBarrier();
  return bitcast<vec2f>(vec2(atomicLoad(&magnitudes[team][0]), atomicLoad(&magnitudes[team][1])));
}

// Reports why the scale is not finite: a value that is NaN or infinite, or too large a peak.
fn reportFaults(peak: u32) {
  for (var i = thread % TEAM; i < count; i += TEAM) {
    let magnitude = magnitudeOf(floatAt(start + i));
    if (magnitude >= INFINITY) {
      report(select(NOT_A_NUMBER, INFINITE, magnitude == INFINITY), start + i);
    } else if (magnitude == peak) {
      report(OVERFLOW, start + i);
    }
  }
}

fn teamSum(value: vec4f) -> vec4f {
  workgroupBarrier();
  sums[thread] = value;
  for (var level = 0u; level < TEAM_BITS; level++) { // unrolled
    workgroupBarrier();
    let reach = TEAM >> (level + 1u);
    if (thread % TEAM < reach) {
      sums[thread] += sums[thread + reach];
    }
  }
  workgroupBarrier();
  return sums[thread - thread % TEAM];
}

// The error that a scaling leaves, in units of 1/norm, and the least-squares scale for its codes.
fn evaluate(word: u32, norm: f32) -> vec2f {
  let scale = scalesIn(vec4(word)).x;
  let zero = zerosIn(vec4(word));
  let inverse = inverseOf(scale);
  var sum = vec4f();
  for (var base = thread % TEAM * 4u; base < count; base += 4u * TEAM * QUADS_AT_ONCE) {
    for (var quad = 0u; quad < QUADS_AT_ONCE; quad++) { // unrolled
      let i = base + 4u * TEAM * quad;
      let values = quadAt(start + i, i32(count) - i32(i));
      let at = i + vec4(0u, 1u, 2u, 3u);
      let columns = (params.firstColumn + start + at) % params.tensorCols;
      let weights = select(vec4f(), importanceOf(columns), at < vec4(count));
      let levels = nearestLevels(values * inverse + zero) - zero;
      let miss = (values - scale * levels) * norm;
      sum += vec4(dot(weights * miss, miss), dot(weights * miss, levels), dot(weights * levels, levels), 0.0);
    }
  }
  sum = teamSum(sum);
  return vec2(sum.x, scale + select(0.0, sum.y / sum.z / norm, sum.z > 0.0));
}

fn search(incumbent: u32, rival: u32, range: vec2f) -> u32 {
  let peak = max(-range.x, range.y);
  let norm = inverseOf(peak);
  let candidates = select(FACTORS * VARIANTS, 1u, CONTEST);
  var best = incumbent;
  var least = vec2(NO_FIT, 0.0);
  for (var i = 0u; i <= candidates + select(POLISHING_STEPS, 0u, CONTEST); i++) {
    var word = select(rival, incumbent, i == 0u);
    if (i > candidates) {
      word = bitcast<u32>(storable(least.y)) | select(0u, best & 255u, HAS_ZEROS);
    } else if (i > 0u && !CONTEST) {
      let along = f32((i - 1u) / VARIANTS) / f32(FACTORS - 1u);
      word = candidate(range.x, range.y, i % VARIANTS, mix(params.lowestFactor, params.highestFactor, along));
    }
    let outcome = evaluate(word, norm);
    if (outcome.x < MARGIN * least.x) {
      best = word;
      least = outcome;
    }
  }
  // Towards either end of f32's range, the errors cannot be trusted.
  return select(incumbent, best, peak > 0x1p-100f && peak < 0x1p120f);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  thread = local;
  if (SEARCH) {
    prepareLevels(thread, THREADS);
  }
  let block = (params.firstWorkgroup + id.x) * (THREADS / TEAM) + thread / TEAM;
  let col = block % params.blocksPerRow * params.blockSize;
  start = block / params.blocksPerRow * params.cols + col;
  count = select(0u, min(params.blockSize, params.cols - col), block < params.blocks);

  let range = blockRange();
  var word = firstScaling(range.x, range.y);
  if ((word & MAGNITUDE) >= INFINITY) {
    reportFaults(max(magnitudeOf(range.x), magnitudeOf(range.y)));
  }
  if (CONTEST) {
    word = search(scales[block], rivals[block], range);
  } else if (SEARCH) {
    word = search(word, 0u, range);
  }
  if (block < params.blocks && thread % TEAM == 0u) {
    scales[block] = word;
  }
}
`,

"quantize/importance": `// What both searches share in judging a scale: each column's weight, and the comparing of errors.

// The weight of each column's squared error. Without WEIGHTED it is never read.
@group(0) @binding(7) var<storage, read> importance: array<f32>;

fn importanceOf(at: vec4u) -> vec4f {
  if (!WEIGHTED) {
    return vec4(1.0);
  }
  return vec4(importance[at.x], importance[at.y], importance[at.z], importance[at.w]);
}

// A candidate must cut the error by this factor, which exceeds the rounding of the error's sum.
const MARGIN = 0.9999;
const NO_FIT = 0x1p127f; // An error greater than any real one.

fn total(quad: vec4f) -> f32 {
  return quad.x + quad.y + quad.z + quad.w;
}

fn inverseOf(scale: f32) -> f32 {
  return select(1.0 / scale, 0.0, abs(scale) < 0x1p-120f);
}
`,

"quantize/lattice_block": `// The scales of a lattice format's block, which its threads choose together, and the packing of its
// codes. src/formats/lattice/choose_scales.ts is its twin, and explains the search.

// include quantize/across_groups
// include quantize/packing

// On each side, something for each of a group's scales.
alias ByScale = array<array<vec4f, SCALE_QUADS>, 2>;

const OCTETS = QUADS / 2u;

// Four of the odd numbers that a group's scale can stand for.
fn oddNumbers(quad: u32) -> vec4f {
  return vec4(1.0, 3.0, 5.0, 7.0) + f32(8u * quad);
}

// The scale that the thread's group probably wants.
fn guessScale() -> f32 {
  var squares = 0.0;
  var weights = 0.0;
  var least = NO_FIT;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let weight = importanceOf(column + 4u * quad + vec4(0u, 1u, 2u, 3u));
    let held = min(abs(values[quad]), vec4(1e12)); // Enough to overflow f16, and not f32.
    squares += dot(weight, held * held);
    weights += total(weight);
    least = min(least, min(min(held.x, held.y), min(held.z, held.w)));
  }
  let byEnds = max(bitcast<f32>(peakMagnitude()) / REACH, least / FLAT_LEVEL);
  return max(sqrt(squares / weights) / TYPICAL_LEVEL, byEnds);
}

// Under each scale, the least of s·energy − pull over all points.
fn leastCosts(goal: Goal) -> ByScale {
  var least: ByScale;
  for (var side = 0u; side < SIDES; side++) { // unrolled
    for (var quad = 0u; quad < SCALE_QUADS; quad++) { // unrolled
      least[side][quad] = vec4(NO_FIT);
    }
  }
  for (var index = 0u; index < POINTS; index++) {
    let moments = momentsOf(goal, index);
    for (var side = 0u; side < SIDES; side++) { // unrolled
      for (var quad = 0u; quad < SCALE_QUADS; quad++) { // unrolled
        let costs = oddNumbers(quad) * moments.energy[side] - moments.pull[side];
        least[side][quad] = min(least[side][quad], costs);
      }
    }
  }
  return least;
}

// What was chosen for the thread's group.
struct GroupChoice {
  blockScale: u32, // The bits of the f16.
  scale: u32,
  scaling: vec2f, // With the group's shift in place of an offset.
}

fn chooseLatticeScales() -> GroupChoice {
  let ideal = blockPeak(vec2(guessScale())).x / (UNIT * f32(8u * SCALE_QUADS - 1u));
  if (first == 0u && overflowsHalf(ideal)) {
    reportOverflow();
  }
  let step = nearestHalf(ideal) * UNIT;
  var errors: ByScale; // Only a group's shift keeps the sides apart.
  for (var octet = 0u; octet < OCTETS; octet++) {
    let least = leastCosts(goalOf(octetIn(octet, step), weightsOf(octet)));
    for (var quad = 0u; quad < SCALE_QUADS; quad++) { // unrolled
      let one = oddNumbers(quad) * least[0][quad];
      let other = oddNumbers(quad) * least[1][quad];
      errors[0][quad] += select(select(one + other, min(one, other), SHIFTED), one, GROUP_SHIFT);
      errors[1][quad] += other;
    }
  }
  var best = vec2u(); // The side and the scale.
  for (var side = 0u; side <= u32(GROUP_SHIFT); side++) {
    for (var scale = 0u; scale < 4u * SCALE_QUADS; scale++) {
      if (errors[side][scale / 4u][scale % 4u] < errors[best.x][best.y / 4u][best.y % 4u]) {
        best = vec2(side, scale);
      }
    }
  }
  let scaling = vec2(step * f32(2u * best.y + 1u), select(SHIFT, -SHIFT, best.x == 1u));
  return GroupChoice(toHalf(nearestHalf(ideal)), best.y, scaling);
}

// The same, for a block that opens with its scale, which this stores.
fn chooseUnderOpeningHalf() -> GroupChoice {
  let group = chooseLatticeScales();
  putBits(0u, group.blockScale);
  return group;
}

// The index of the point of one of the thread's quads.
fn indexAt(quad: u32) -> u32 {
  return codes[quad].x % POINTS;
}

// The flips of one of the thread's octets, a bit for each value.
fn flipsAt(octet: u32) -> u32 {
  let low = packed(codes[2u * octet] >> vec4(INDEX_BITS), 1u);
  return low | (packed(codes[2u * octet + 1u] >> vec4(INDEX_BITS), 1u) << 4u);
}

// Stores \`bits\` bits of each point's index, from bit \`lowBit\` up, \`stride\` bits apart. \`start\` is
// the bit at which the thread's own begin.
fn putIndexes(start: u32, stride: u32, bits: u32, lowBit: u32) {
  for (var point = 0u; point < QUADS / POINT_QUADS; point++) {
    putBits(start + stride * point, extractBits(indexAt(POINT_QUADS * point), lowBit, bits));
  }
}

// Likewise the first \`bits\` flips of each octet.
fn putFlips(start: u32, stride: u32, bits: u32) {
  for (var octet = 0u; octet < OCTETS; octet++) {
    putBits(start + stride * octet, extractBits(flipsAt(octet), 0u, bits));
  }
}
`,

"quantize/lift": `// Multiplies a group of tiny values by a power of two, exactly, so that none is subnormal.

const LIFT = 0x1p80f;

// The factor by which \`values\` were multiplied: LIFT or 1.
fn liftIfTiny() -> f32 {
  if (peakMagnitude() >= bitcast<u32>(0x1p-100f)) {
    return 1.0;
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let bits = bitcast<vec4u>(values[quad]);
    let magnitude = bits & vec4(MAGNITUDE);
    let subnormal = bitcast<vec4u>(vec4f(magnitude) * 0x1p-69f) | (bits & vec4(SIGN));
    values[quad] = bitcast<vec4f>(select(bits + (80u << 23u), subnormal, magnitude < vec4(0x800000u)));
  }
  return LIFT;
}
`,

"quantize/noise": `// The random numbers of stochastic rounding. src/quantize/noise.ts is its twin.

// The finishing step of MurmurHash3.
fn scramble(input: vec4u) -> vec4u {
  var bits = (input ^ (input >> vec4(16u))) * 0x85ebca6bu;
  bits = (bits ^ (bits >> vec4(13u))) * 0xc2b2ae35u;
  return bits ^ (bits >> vec4(16u));
}

// Uniform in (0, 1), by position in the tensor and seed.
fn noiseAt(positions: vec4u, seed: u32) -> vec4f {
  let bits = scramble(scramble(positions ^ vec4(seed)) + seed);
  return (vec4f(bits >> vec4(9u)) + 0.5) * 0x1p-23f;
}
`,

"quantize/packing": `// The ways in which ggml packs scales and codes into a block. src/formats/ggml/block.ts is its twin.

fn putBitField(byte: u32, shift: u32, bits: u32, value: u32) {
  putBits(8u * byte + shift, value & ((1u << bits) - 1u));
}

// Item i of one of ggml's striped arrays.
fn putStripedItem(start: u32, lanes: u32, bits: u32, i: u32, value: u32) {
  let bit = i / lanes * bits;
  putBitField(start + lanes * (bit / 8u) + i % lanes, bit % 8u, bits, value);
}

// Stores \`bits\` bits of each code, from bit \`lowBit\` up, in a striped array of four lanes or more.
fn putCodes(start: u32, lanes: u32, bits: u32, lowBit: u32) {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let i = first + 4u * quad;
    let bit = i / lanes * bits;
    let word = packed((codes[quad] >> vec4(lowBit)) & vec4((1u << bits) - 1u), 8u);
    putBits(8u * (start + lanes * (bit / 8u) + i % lanes), word << (bit % 8u));
  }
}

// Stores one bit of each code in a plain array of bits.
fn putCodeBits(start: u32, bit: u32) {
  var word = 0u;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    word |= packed((codes[quad] >> vec4(bit)) & vec4(1u), 1u) << (4u * quad);
  }
  putBits(8u * start + first, word);
}

// Reports the block's value of largest magnitude as the cause of an overflow.
fn reportOverflow() {
  let start = column - first;
  var peak = place.row * panel.cols + start;
  let end = peak + min(BLOCK_SIZE, panel.cols - start);
  for (var index = peak; index < end; index++) {
    if (magnitudeOf(floatAt(index)) > magnitudeOf(floatAt(peak))) {
      peak = index;
    }
  }
  report(OVERFLOW, peak);
}

fn putHalf(byte: u32, value: f32) {
  if (overflowsHalf(value)) {
    reportOverflow();
  }
  putBits(8u * byte, toHalf(value));
}
`,

"quantize/reference": `// ggml's three rules, bit for bit. src/formats/ggml/reference.ts is its twin. Each rule sets \`codes\`
// and returns the scale and the offset.
//
// Divisions are done in integers. Products and sums are the hardware's, kept apart by \`opaque\`, and
// a block of tiny values is first lifted clear of the subnormals, which the hardware would flush.

// include quantize/single_scale
// include quantize/lift

// 1/scale, for lifted values. It is infinite where ggml's is, and ggml then stores code 0.
struct Inverse {
  value: f32,
  finite: bool,
}

fn exactInverse(scale: f32, lift: f32) -> Inverse {
  let inverse = divide(1.0, scale);
  let finite = magnitudeOf(inverse) < INFINITY;
  return Inverse(select(0.0, inverse * select(1.0, 1.0 / LIFT, lift > 1.0), finite), finite);
}

// code = trunc(value·inverse + bias), at most \`highest\`.
fn truncateAll(low: f32, inverse: Inverse, bias: f32, highest: u32) {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let scaled = opaque(select(values[quad], opaque(values[quad] - low), HAS_OFFSET) * inverse.value);
    codes[quad] = min(vec4u(scaled + bias), vec4(select(0u, highest, inverse.finite)));
  }
}

fn signedPeakRule() -> vec2f {
  let lift = liftIfTiny();
  var peak = 0.0;
  for (var i = 0u; i < GROUP_SIZE; i++) { // unrolled
    let value = values[i / 4u][i % 4u];
    peak = select(peak, value, abs(value) > abs(peak));
  }
  let scale = divide(peak, LOWEST * lift);
  truncateAll(0.0, exactInverse(scale, lift), 0.5 - LOWEST, u32(HIGHEST - LOWEST));
  return vec2(scale, 0.0);
}

fn rangeRule() -> vec2f {
  let lift = liftIfTiny();
  let range = extremes();
  // Of several equal least values ggml keeps the first, which matters between 0 and -0.
  var low = 0u;
  for (var i = 0u; i < GROUP_SIZE; i++) { // unrolled
    let value = values[QUADS - 1u - i / 4u][3u - i % 4u];
    low = select(low, bitcast<u32>(value), value == range.x);
  }
  let scale = divide(abs(range.y - range.x), HIGHEST * lift);
  truncateAll(range.x, exactInverse(scale, lift), 0.5, u32(HIGHEST));
  return vec2(scale, bitcast<f32>(select(low, low & SIGN, lift > 1.0)));
}

fn magnitudeRule() -> vec2f {
  let lift = liftIfTiny();
  let scale = divide(bitcast<f32>(peakMagnitude()), HIGHEST * lift);
  let inverse = exactInverse(scale, lift).value;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let scaled = opaque(values[quad] * inverse);
    // Doubling is exact, so this rounds half away from zero without a rounded sum.
    let doubled = vec4i(2.0 * scaled);
    codes[quad] = bitcast<vec4u>((doubled + 1 + (doubled >> vec4(31u))) >> vec4(1u)) & vec4(255u);
  }
  return vec2(scale, 0.0);
}

// \`chooseScales\` from what a rule chose. The search, if it is asked for, may find better.
fn chooseByRule(scaling: vec2f) -> vec2f {
  roundedByOwner = true;
  if (!SEARCH || overflowsHalf(scaling.x) || overflowsHalf(scaling.y) || nearestHalf(scaling.x) == 0.0) {
    return putScaling(scaling);
  }
  prepareSearch();
  let stored = vec2(nearestHalf(scaling.x), nearestHalf(scaling.y));
  var error = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let levels = vec4f(bitcast<vec4i>((codes[quad] - ZERO_CODE) << vec4(24u)) >> vec4(24u));
    let miss = values[quad] - stored.y - stored.x * levels;
    error += weights[quad] * miss * miss;
  }
  let byRule = Fit(stored.x, stored.y, total(error));
  // The rule's codes wait out the search in a quarter of the registers.
  var waiting: array<u32, QUADS>;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    waiting[quad] = packed(codes[quad], 8u) ^ panel.zero;
  }
  let best = improve(byRule, 1u);
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    codes[quad] = unpack4xU8(waiting[quad]);
  }
  roundedByOwner = !(best.error < byRule.error);
  return putScaling(vec2(best.scale, best.offset));
}
`,

"quantize/rounding": `// Rounds each value by itself, for all levels but lattices. src/quantize/rounding.ts is its twin.

// include quantize/noise

fn roundToCodes(scaling: vec2f) {
  let inverse = inverseOf(scaling.x);
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    let positions = (values[quad] - select(0.0, scaling.y, HAS_OFFSET)) * inverse;
    if (STOCHASTIC) {
      let at = params.firstValue + indexOf(4u * quad) + vec4(0u, 1u, 2u, 3u);
      codes[quad] = randomCodes(positions, noiseAt(at, params.seed));
    } else if (!roundedByOwner) {
      codes[quad] = nearestCodes(positions);
    }
  }
}
`,

"quantize/search": `// The search for one group's scale and offset.
// src/formats/ggml/search.ts is its twin, and explains the method.

// include quantize/importance
// include quantize/packing

struct Fit {
  scale: f32,
  offset: f32,
  error: f32,
}

const POLISHING_STEPS = 2u;

var<private> weights: array<vec4f, QUADS>;

// Values past the clamp overflow every f16 scale anyway, and their squares would overflow f32.
fn prepareSearch() {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    weights[quad] = importanceOf(column + 4u * quad + vec4(0u, 1u, 2u, 3u));
    values[quad] = clamp(values[quad], vec4(-1e12), vec4(1e12));
  }
}

// The error of rounding each value to its nearest level.
fn errorOf(scale: f32, offset: f32) -> f32 {
  let inverse = inverseOf(scale);
  var error = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let centred = values[quad] - select(0.0, offset, HAS_OFFSET);
    let miss = centred - scale * nearestLevels(centred * inverse);
    error += weights[quad] * miss * miss;
  }
  return total(error);
}

// One step of Lloyd's method.
fn refit(scale: f32, offset: f32, highestOffset: f32) -> Fit {
  let inverse = inverseOf(scale);
  var plain = vec3f(); // The weighted sums of 1, level and miss,
  var products = vec3f(); // and of level·level, level·miss and miss·miss.
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let centred = values[quad] - select(0.0, offset, HAS_OFFSET);
    let levels = nearestLevels(centred * inverse);
    for (var lane = 0u; lane < 4u; lane++) { // unrolled
      let level = levels[lane];
      let miss = centred[lane] - scale * level;
      let weighted = weights[quad][lane] * vec3(1.0, level, miss);
      plain += weighted;
      products += weighted.yyz * vec3(level, miss, miss);
    }
  }
  let w = plain.x;
  let wl = plain.y;
  let wm = plain.z;
  let wll = products.x;
  let wlm = products.y;
  var shift = 0.0;
  if (HAS_OFFSET) {
    let spread = w * wll - wl * wl;
    let free = select(wm / w, (wll * wm - wl * wlm) / spread, spread > 1e-4 * w * wll);
    shift = min(free, highestOffset - offset);
  }
  let growth = select(0.0, (wlm - shift * wl) / wll, wll > 0.0);
  let error = products.z - shift * (2.0 * wm - shift * w) - growth * growth * wll;
  return Fit(scale + growth, offset + shift, error);
}

// The least and the greatest value.
fn extremes() -> vec2f {
  var low = values[0];
  var high = values[0];
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    low = min(low, values[quad]);
    high = max(high, values[quad]);
  }
  return vec2(min(min(low.x, low.y), min(low.z, low.w)), max(max(high.x, high.y), max(high.z, high.w)));
}

fn peakOf(range: vec2f) -> f32 {
  return select(range.y, range.x, -range.x > range.y);
}

// Start number i of 2·count without an offset.
fn scaleStart(i: u32, count: u32, wide: bool, range: vec2f) -> vec2f {
  let beyond = select(1.0 / highestLevel(), 0.15, IS_TABLE);
  let span = select(vec2(0.88, 1.0 + 0.6 * beyond), vec2(0.75, 1.0 + 1.2 * beyond), wide);
  let reach = mix(span.x, span.y, f32(i / 2u) / f32(count - 1u));
  return vec2(peakOf(range) / (select(lowestLevel(), highestLevel(), i % 2u == 1u) * reach), 0.0);
}

// Start number i of count² with an offset.
fn affineStart(i: u32, count: u32, wide: bool, range: vec2f, highestOffset: f32) -> vec2f {
  let low = min(range.x, highestOffset);
  let span = select(vec2(-0.3, 0.5), vec2(-0.05 * highestLevel() - 0.2, 0.8), wide);
  let past = mix(span.xx, span.yy, vec2f(vec2(i / count, i % count)) / f32(count - 1u));
  let scale = (range.y - low) / (highestLevel() + past.x + past.y);
  return vec2(scale, min(low + past.x * scale, highestOffset));
}

// Start 0 or 1, which hit the extremes exactly.
fn exactStart(i: u32, range: vec2f, highestOffset: f32) -> vec2f {
  let low = min(range.x, highestOffset);
  if (HAS_OFFSET) {
    return vec2((range.y - low) / (highestLevel() - f32(i)), low);
  }
  return vec2(peakOf(range) / select(lowestLevel(), highestLevel(), i == 1u), 0.0);
}

// The best scale and offset found, not yet rounded for storage.
fn fitGroup(wide: bool, highestOffset: f32) -> Fit {
  let range = extremes();
  let wideCount = select(min(32u + 2u * u32(highestLevel()), 160u), 48u, IS_TABLE);
  let count = select(select(8u, wideCount, wide), select(3u, 12u, wide), HAS_OFFSET);
  let starts = 2u + count * select(2u, count, HAS_OFFSET);
  var best = Fit(0.0, 0.0, NO_FIT);
  for (var i = 0u; i < starts + POLISHING_STEPS; i++) {
    var start = vec2(best.scale, best.offset);
    if (i < 2u) {
      start = exactStart(i, range, highestOffset);
    } else if (i < starts && HAS_OFFSET) {
      start = affineStart(i - 2u, count, wide, range, highestOffset);
    } else if (i < starts) {
      start = scaleStart(i - 2u, count, wide, range);
    }
    let fit = refit(start.x, start.y, highestOffset);
    if (fit.error < best.error) {
      best = fit;
    }
  }
  return best;
}
`,

"quantize/shrinking": `// The f16 scale of a long block with very few levels. src/formats/ggml/shrinking.ts is its twin.

// include quantize/search
// include quantize/across_groups

// Chooses the scale, and stores it at \`scaleAt\`.
fn chooseByShrinking(scaleAt: u32, ratio: f32) -> vec2f {
  prepareSearch();
  let peak = blockPeak(vec2(bitcast<f32>(peakMagnitude()))).x;
  var best = Fit(0.0, 0.0, NO_FIT);
  var trial = peak;
  for (var step = 0u; step < 40u; step++) {
    for (var sign = 0u; sign <= u32(LOWEST != -HIGHEST); sign++) {
      let scale = nearestHalf(select(trial, -trial, sign == 1u));
      let error = blockSum(errorOf(scale, 0.0));
      if (error < MARGIN * best.error) {
        best = Fit(scale, 0.0, error);
      }
    }
    trial *= ratio;
  }
  if (first == 0u) {
    putHalf(scaleAt, select(best.scale, peak, overflowsHalf(peak)));
  }
  return vec2(best.scale, 0.0);
}
`,

"quantize/single_scale": `// Blocks under one f16 scale. src/formats/ggml/single_scale.ts is its twin.

// include quantize/search

// Stores a scale and an offset, and returns them.
fn putScaling(scaling: vec2f) -> vec2f {
  putHalf(0u, scaling.x);
  if (HAS_OFFSET) {
    putHalf(2u, scaling.y);
  }
  return scaling;
}

// Runs the short search, which is round 0, and the long one if that is asked for. Keeps \`incumbent\`
// unless a round beats it.
fn improve(incumbent: Fit, firstRound: u32) -> Fit {
  var best = incumbent;
  for (var round = firstRound; round <= params.best; round++) {
    let fit = fitGroup(round == 1u, NO_FIT);
    if (best.error == NO_FIT && overflowsHalf(fit.scale)) {
      return fit;
    }
    let rival = vec2(nearestHalf(fit.scale), nearestHalf(fit.offset));
    let error = errorOf(rival.x, rival.y);
    if (error < MARGIN * best.error) {
      best = Fit(rival.x, rival.y, error);
    }
  }
  return best;
}

// \`chooseScales\` for a format that has no rule.
fn chooseBySearch() -> vec2f {
  prepareSearch();
  let best = improve(Fit(0.0, 0.0, NO_FIT), 0u);
  return putScaling(vec2(best.scale, best.offset));
}
`,

"quantize/steps": `// Encodes in three steps, for every format that has levels. Its \`encode\` section defines the first
// and the last, which all threads call together:
//
//   fn chooseScales() -> vec2f   stores the block's scales, and returns the thread's scale and offset
//   fn packCodes()               stores the thread's \`codes\`
//
// The levels' \`encode\` section defines the step between, \`fn roundToCodes(scaling: vec2f)\`.
//
// Rounding with feedback needs whole rows, so it runs between two launches: one with CODES_FOLLOW
// that stores the scales, and one with CODES_GIVEN whose input is the codes.
// src/quantize/on_cpu.ts is its twin.

// include quantize/encode
// include quantize/importance

var<private> codes: array<vec4u, QUADS>;
// Whether \`chooseScales\` has set \`codes\` too, rounding as the owner does, to match its bytes.
var<private> roundedByOwner: bool;

// Which of the four values from the thread's value i on are in the matrix, and not padding.
fn inMatrix(i: u32) -> vec4<bool> {
  return vec4(0, 1, 2, 3) < vec4(remaining(i));
}

fn encode() {
  if (!CODES_GIVEN) {
    roundToCodes(chooseScales());
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    if (CODES_GIVEN) {
      codes[quad] = vec4u(values[quad]);
    } else if (CODES_FOLLOW) {
      codes[quad] = select(codes[quad], vec4u(), inMatrix(4u * quad));
    }
  }
  packCodes();
}
`,

"quantize/super_block": `// Super-blocks, whose groups have small integer scales under an f16 scale. The threads of one block
// choose them together. src/formats/ggml/super_block.ts is its twin.

// include quantize/search
// include quantize/across_groups

const WIDE_TRIALS = 24u;
const COARSENING = 0.006;

// One group's share of a choice.
struct Assignment {
  scale: f32,
  min: f32,
  error: f32,
}

// Rounds up what would be a small subnormal f16, so that tiny weights neither clip nor vanish.
fn unclipped(ideal: vec2f) -> vec2f {
  let steps = abs(ideal) * 0x1p24f;
  return select(ideal, sign(ideal) * ceil(steps) * 0x1p-24f, steps < vec2(64.0));
}

// Under the given block scales, the group's best integers within one of its own fit.
fn assign(fit: Fit, units: vec2f) -> Assignment {
  let wanted = vec2(fit.scale * inverseOf(units.x), -fit.offset * inverseOf(units.y));
  let centre = round(clamp(wanted, vec2(LOWEST_SCALE), vec2(HIGHEST_SCALE)));
  var best = Assignment(0.0, 0.0, NO_FIT);
  for (var i = 0u; i < select(3u, 9u, HAS_OFFSET); i++) {
    let steps = vec2f((vec2(i, i / 3u) + 1u) % 3u) - 1.0; // Each of 0, 1 and -1.
    let integers = clamp(centre + steps, vec2(LOWEST_SCALE), vec2(HIGHEST_SCALE));
    let error = errorOf(units.x * integers.x, -units.y * integers.y);
    if (error < best.error) {
      best = Assignment(integers.x, integers.y, error);
    }
  }
  return best;
}

// What was chosen for the thread's group: its two integers, and the scale and offset that they give.
struct GroupChoice {
  scale: u32, // Two's complement, if it can be negative.
  min: u32,
  scaling: vec2f,
}

// Chooses all the scales, and stores the block's own at \`scaleAt\`. The format stores the groups'.
fn chooseSuperBlock(scaleAt: u32) -> GroupChoice {
  prepareSearch();
  var best = Assignment();
  var bestUnits = vec2f();
  var least = NO_FIT;
  var overflow = false;
  for (var round = 0u; round <= params.best; round++) {
    let wide = round == 1u;
    let fit = fitGroup(wide, 0.0);
    let ends = vec2(select(HIGHEST_SCALE, LOWEST_SCALE, LOWEST_SCALE < 0.0), -HIGHEST_SCALE);
    let ideal = blockPeak(vec2(fit.scale, fit.offset)) / ends;
    overflow |= !wide && (overflowsHalf(ideal.x) || overflowsHalf(ideal.y));
    for (var trial = 0u; trial < select(1u, WIDE_TRIALS, wide); trial++) {
      let steps = vec2f(vec2(trial, 5u * trial % WIDE_TRIALS)) - 6.0;
      let coarser = select(unclipped(ideal), ideal * (1.0 + COARSENING * steps), wide);
      let units = vec2(nearestHalf(coarser.x), nearestHalf(coarser.y));
      let rival = assign(fit, units);
      let error = blockSum(rival.error);
      if (error < MARGIN * least) {
        best = rival;
        bestUnits = units;
        least = error;
      }
    }
  }
  if (first == 0u) {
    putBits(8u * scaleAt, toHalf(bestUnits.x) | select(0u, toHalf(bestUnits.y) << 16u, HAS_OFFSET));
    if (overflow) {
      reportOverflow();
    }
  }
  return GroupChoice(u32(i32(best.scale)), u32(i32(best.min)), bestUnits * vec2(best.scale, -best.min));
}
`,

"tensors/convert": `// Converts between f32 and the other float types. One thread owns two neighbouring values.

// section kernel
// include common/exact

struct Params {
  firstWorkgroup: u32,
  count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> converted: array<u32>;

fn readFloats(pair: u32) -> vec2f {
  return bitcast<vec2f>(vec2(source[2u * pair], source[2u * pair + 1u]));
}

fn writeFloats(pair: u32, floats: vec2u) {
  converted[2u * pair] = floats.x;
  if (2u * pair + 1u < params.count) {
    converted[2u * pair + 1u] = floats.y;
  }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let pair = (params.firstWorkgroup + id.x) * 256u + thread;
  if (2u * pair < params.count) {
    convertPair(pair);
  }
}

// section f32-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, bitcast<vec2u>(readFloats(pair)));
}

// section f16-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, bitcast<vec2u>(unpack2x16float(source[pair])));
}

// section bf16-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, vec2(source[pair] << 16u, source[pair] & 0xffff0000u));
}

// section f64-to-f32
fn narrowed(index: u32) -> u32 {
  let low = source[2u * index];
  let high = source[2u * index + 1u];
  let biased = (high >> 20u) & 0x7ffu;
  let fraction = ((high & 0xfffffu) << 8u) | (low >> 24u) | u32((low & 0xffffffu) != 0u);
  let float = bitcast<u32>(nearestFloat(high, fraction | 0x10000000u, i32(biased) - 1051));
  return select(float, 0x7fc00000u, biased == 0x7ffu && fraction != 0u);
}

fn convertPair(pair: u32) {
  writeFloats(pair, vec2(narrowed(2u * pair), narrowed(2u * pair + 1u)));
}

// section f32-to-f16
fn convertPair(pair: u32) {
  let floats = readFloats(pair);
  converted[pair] = toHalf(floats.x) | (toHalf(floats.y) << 16u);
}

// section f32-to-bf16
fn convertPair(pair: u32) {
  let floats = readFloats(pair);
  converted[pair] = toBfloat(floats.x) | (toBfloat(floats.y) << 16u);
}
`,

"tensors/planes": `// What the formats with packed codes and separate scales share. Such a format defines
//
//   decode   fn unscaledLevels(codes: Codes, zeros: vec4f) -> vec4f
//   encode   fn normalise(values: vec4f, scales: vec4f) -> vec4f
//
// and a \`fit\` section for shaders/quantize/fit_scales.wgsl. To the kernels, its record is one block.

// section words
// A scaling as one word. src/formats/planar/scale_words.ts is its twin.
fn scalesIn(words: vec4u) -> vec4f {
  return bitcast<vec4f>(select(words, words & vec4(~255u), HAS_ZEROS));
}

fn zerosIn(words: vec4u) -> vec4f {
  return select(vec4f(), vec4f(words & vec4(255u)), HAS_ZEROS);
}

// section blocks
// The block of value i of the current record. No run of SCALE_SPAN values crosses into another
// block, and the compiler merges the reads for one run.
fn blockOf(i: u32) -> u32 {
  let col = place.record * RECORD_SIZE + i / SCALE_SPAN * SCALE_SPAN;
  let block = (panel.scalePhase + place.row * panel.scaleCarry + col) / SCALE_EVERY;
  return place.row * panel.scalesPerRow + block;
}

// section codes
// The codes of values i to i + 3 of the current record.
fn packedCodes(i: u32) -> Codes {
  let bit = i * BITS;
  let at = select(vec4(0u, 1u, 2u, 3u), vec4(1u, 0u, 3u, 2u), HIGH_NIBBLE_FIRST) * BITS;
  if (bit % 32u + 4u * BITS <= 32u) {
    return Codes(recordWord(bit / 32u), at + bit % 32u, BITS); // They need no shift.
  }
  return Codes(bitsAt(bit), at, BITS);
}

// section lookup
// include tensors/planes#words
// include tensors/planes#blocks

@group(0) @binding(3) var<storage, read> scales: array<u32>;

fn scaleWordAt(i: u32) -> u32 {
  if (!HAS_SCALES) {
    return bitcast<u32>(1f);
  }
  return scales[min(blockOf(i), panel.lastScale)];
}

fn scaleWordsAt(i: u32) -> vec4u {
  if (SCALE_SPAN >= 4u) {
    return vec4(scaleWordAt(i));
  }
  return vec4(scaleWordAt(i), scaleWordAt(i + 1u), scaleWordAt(i + 2u), scaleWordAt(i + 3u));
}

// section decode
// include tensors/planes#lookup
// include tensors/planes#codes

// If a group can hold the end of a block, each level brings its own scale.
const SCALE_PER_GROUP = SCALE_SPAN >= GROUP_SIZE;

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(select(1.0, scalesIn(scaleWordsAt(i)).x, SCALE_PER_GROUP), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  let words = scaleWordsAt(i);
  let unscaled = unscaledLevels(packedCodes(i), zerosIn(words));
  return select(scalesIn(words) * unscaled, unscaled, SCALE_PER_GROUP);
}

// section encode
// include tensors/planes#lookup

fn divideEach(values: vec4f, scales: vec4f) -> vec4f {
  var quotients = vec4f();
  for (var lane = 0u; lane < 4u; lane++) {
    quotients[lane] = divide(values[lane], scales[lane]);
  }
  return quotients;
}

// fit_scales.wgsl has chosen the scales already. They may change within a group, so this divides
// them out of the values, and leaves a scale of 1.
fn chooseScales() -> vec2f {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    let words = scaleWordsAt(first + select(4u * quad, 0u, SCALE_SPAN >= GROUP_SIZE));
    if (HAS_SCALES) {
      values[quad] = opaque(opaque(normalise(values[quad], scalesIn(words))) + zerosIn(words));
    }
  }
  return vec2(1.0, 0.0);
}

fn packCodes() {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    let four = select(vec4u(), codes[quad], inMatrix(4u * quad));
    putBits((first + 4u * quad) * BITS, packed(select(four, four.yxwz, HIGH_NIBBLE_FIRST), BITS));
  }
}
`,

"tensors/record": `// What a format's \`decode\` section builds on. It defines, for the block that starts at byte \`block\` of
// the current record, and for a multiple of four \`i\`:
//
//   fn scaling(block: u32, i: u32) -> vec2f   the scale and offset of the group that holds value i
//   fn levels(block: u32, i: u32) -> vec4f    the levels of values i to i + 3
//
// A format with an offset includes the section \`from-codes\`, and defines in place of \`levels\`
//
//   fn codes(block: u32, i: u32) -> Codes     the striped codes of values i to i + 3
//
// A kernel sets \`place\` and includes one of the two ways to read the record.

// section shared
// include tensors/tiles

@group(0) @binding(2) var<storage, read> tiles: array<vec4u>;

var<private> place: Place;

// Four codes of \`bits\` bits, at the given bits of a word.
struct Codes {
  word: u32,
  at: vec4u,
  bits: u32,
}

fn storedWord(place: Place, i: u32) -> u32 {
  let at = whereIs(place, i);
  return tiles[at.x][at.y];
}

fn bitsAt(bit: u32) -> u32 {
  let low = recordWord(bit / 32u);
  let high = recordWord(min(bit / 32u + 1u, RECORD_WORDS - 1u));
  return select((low >> (bit % 32u)) | (high << (32u - bit % 32u)), low, bit % 32u == 0u);
}

fn wordAt(byte: u32) -> u32 {
  return bitsAt(8u * byte);
}

fn halfAt(byte: u32) -> f32 {
  return unpack2x16float(recordWord(byte / 4u))[byte / 2u % 2u];
}

fn bitFieldAt(byte: u32, shift: u32, bits: u32) -> u32 {
  return (recordWord(byte / 4u) >> (byte % 4u * 8u + shift)) & ((1u << bits) - 1u);
}

// A small integer less \`zero\`. The GPU's own conversion runs at a fraction of this speed.
fn floatOf(integer: u32, zero: f32) -> f32 {
  return bitcast<f32>(integer | (0x4b000000u + panel.zero)) - (0x1p23f + zero);
}

// Item i of one of ggml's striped arrays (see src/formats/ggml/block.ts).
fn stripedItem(start: u32, lanes: u32, bits: u32, i: u32) -> u32 {
  let bit = i / lanes * bits;
  return bitFieldAt(start + lanes * (bit / 8u) + i % lanes, bit % 8u, bits);
}

// Items i to i + 3 of a striped array with four lanes or more.
fn striped(start: u32, lanes: u32, bits: u32, i: u32) -> Codes {
  let bit = i / lanes * bits;
  let word = wordAt(start + lanes * (bit / 8u) + i % lanes);
  return Codes(word, vec4(0u, 8u, 16u, 24u) + bit % 8u, bits);
}

// Items i to i + 3 of a plain array of single bits, spread over four bytes.
fn spreadBits(start: u32, i: u32) -> Codes {
  return Codes(bitFieldAt(start + i / 8u, i % 8u, 4u) * 0x2040810u, vec4(4u, 12u, 20u, 28u), 1u);
}

// The word of striped codes, shifted so that the first of them starts at bit \`at\`.
fn movedTo(codes: Codes, at: u32) -> u32 {
  return select(codes.word << (at - codes.at.x), codes.word >> (codes.at.x - at), codes.at.x > at);
}

// Striped codes whose low and high bits lie apart.
fn joined(low: Codes, high: Codes) -> Codes {
  // Written so, with a mask that the compiler cannot know, it is one instruction on NVIDIA's GPUs.
  let mask = 0x01010101u * ((1u << low.bits) - 1u) + panel.zero;
  let above = movedTo(high, low.bits);
  let word = above ^ ((movedTo(low, 0u) ^ above) & mask);
  return Codes(word, vec4(0u, 8u, 16u, 24u), low.bits + high.bits);
}

// The scaling and the levels of value i of the record.
fn scalingAt(i: u32) -> vec2f {
  return scaling(i / BLOCK_SIZE * BLOCK_BYTES, i % BLOCK_SIZE);
}

fn levelsAt(i: u32) -> vec4f {
  return levels(i / BLOCK_SIZE * BLOCK_BYTES, i % BLOCK_SIZE);
}

fn scaled(levels: vec4f, scaling: vec2f) -> vec4f {
  if (!SCALED) {
    return levels;
  }
  if (HAS_OFFSET) {
    return scaling.x * levels + scaling.y;
  }
  return scaling.x * levels;
}

// Values i to i + 3 of the record.
fn valuesAt(i: u32) -> vec4f {
  return scaled(levelsAt(i), scalingAt(i));
}

// section from-codes
fn levels(block: u32, i: u32) -> vec4f {
  return levelsOf(codes(block, i));
}

// The codes of values i to i + 3 of the record, one to a byte.
fn codeBytesAt(i: u32) -> u32 {
  let four = codes(i / BLOCK_SIZE * BLOCK_BYTES, i % BLOCK_SIZE);
  return movedTo(four, 0u) & (0x01010101u * ((1u << four.bits) - 1u));
}

// section in-memory
// For kernels that read a few values, at places known only when they run.
// include tensors/record#shared

// Makes the record that holds a column the current one, and returns the column's index in it. That
// is a multiple of \`step\`, which the compiler then knows. Places past the edges come back inside.
fn moveTo(row: u32, col: u32, step: u32) -> u32 {
  place = Place(min(row, panel.rows - 1u), min(col / RECORD_SIZE, panel.records - 1u));
  return col % RECORD_SIZE / step * step;
}

fn recordWord(i: u32) -> u32 {
  return storedWord(place, i);
}

// section in-registers
// For kernels that go through whole records unrolled, so that every index is a constant. A thread
// holds one record of each of THREAD_ROWS rows.
// include tensors/record#shared

var<private> places: array<Place, THREAD_ROWS>;
var<private> records: array<array<vec4u, (RECORD_WORDS + 3u) / 4u>, THREAD_ROWS>;
// These two are known at every read when the kernel is compiled.
var<private> current: u32;
var<private> loaded: bool;

fn loadRecords() {
  for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
    for (var piece = 0u; piece < PIECES; piece++) { // unrolled
      records[i][piece] = tiles[pieceIndex(places[i], piece)];
    }
    for (var word = 0u; word < LOOSE_WORDS; word++) { // unrolled
      records[i][PIECES][word] = storedWord(places[i], 4u * PIECES + word);
    }
  }
  loaded = true;
}

// Makes one of the thread's records the current one.
fn turnTo(i: u32) {
  current = i;
  place = places[i];
}

// Makes later reads go to memory, so that their indices need not be constants.
fn unloadRecord() {
  loaded = false;
}

fn recordWord(i: u32) -> u32 {
  if (loaded) {
    return records[current][i / 4u][i % 4u];
  }
  return storedWord(place, i);
}
`,

"tensors/reorder": `// Moves bytes between the host's rows, which may start anywhere in a word, and the tiles.
// One thread writes one word, gathering its four bytes.

// section kernel
// include tensors/tiles

struct Params {
  rowBytes: u32,
  words: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let word = (panel.firstWorkgroup + id.x) * 256u + thread;
  if (word < params.words) {
    let at = 4u * word;
    store(word, byte(at) | (byte(at + 1u) << 8u) | (byte(at + 2u) << 16u) | (byte(at + 3u) << 24u));
  }
}

// section tile
// include tensors/reorder#kernel

@group(0) @binding(2) var<storage, read> rows: array<u32>;
@group(0) @binding(3) var<storage, read_write> tiles: array<u32>;

fn byte(at: u32) -> u32 {
  const TILE_BYTES = 4u * RECORD_WORDS * TILE_ROWS; // Of one record of each row.
  let inTile = at % TILE_BYTES;
  let shift = select(4u, 2u, inTile >= 16u * PIECES * TILE_ROWS); // Pieces, then loose words.
  let place = placeOfSlot(at / TILE_BYTES * TILE_ROWS + (inTile >> shift) % TILE_ROWS);
  let inRecord = (((inTile >> shift) / TILE_ROWS) << shift) + extractBits(at, 0u, shift);
  let inRow = place.record * RECORD_BYTES + inRecord;
  if (place.row >= panel.rows || inRecord >= RECORD_BYTES || inRow >= params.rowBytes) {
    return 0u;
  }
  let source = place.row * params.rowBytes + inRow;
  return extractBits(rows[source / 4u], source % 4u * 8u, 8u);
}

fn store(index: u32, word: u32) {
  tiles[index] = word;
}

// section untile
// include tensors/reorder#kernel

@group(0) @binding(2) var<storage, read> tiles: array<u32>;
@group(0) @binding(3) var<storage, read_write> rows: array<u32>;

fn byte(at: u32) -> u32 {
  let inRow = at % params.rowBytes;
  let inRecord = inRow % RECORD_BYTES;
  let word = whereIs(Place(at / params.rowBytes, inRow / RECORD_BYTES), inRecord / 4u);
  return extractBits(tiles[4u * word.x + word.y], inRecord % 4u * 8u, 8u);
}

fn store(index: u32, word: u32) {
  rows[index] = word;
}
`,

"tensors/tiles": `// The panel of a quantized matrix that one launch sees. src/tensors/tiling.ts describes the layout.

struct Panel {
  firstWorkgroup: u32,
  rows: u32,
  cols: u32,
  records: u32, // In each row.
  zero: u32, // Always 0, which the compiler cannot know.
  // A value's scale, where scales lie apart, is number
  // row·scalesPerRow + (scalePhase + row·scaleCarry + col) / SCALE_EVERY.
  scalesPerRow: u32,
  scaleCarry: u32,
  scalePhase: u32,
  lastScale: u32,
}

@group(0) @binding(0) var<uniform> panel: Panel;

// One record of one row.
struct Place {
  row: u32,
  record: u32,
}

const RECORD_WORDS = 4u * PIECES + LOOSE_WORDS;

// The index among the tiles, in units of 16 bytes, of this record of the tile's first row.
fn startOf(place: Place) -> u32 {
  return (place.row / TILE_ROWS * panel.records + place.record) * (RECORD_WORDS * TILE_ROWS / 4u);
}

// The same index for one 16-byte piece of the record.
fn pieceIndex(place: Place, piece: u32) -> u32 {
  return startOf(place) + place.row % TILE_ROWS + piece * TILE_ROWS;
}

// Where word i of a record lies: the index of 16 bytes among the tiles, and which word of those.
fn whereIs(place: Place, i: u32) -> vec2u {
  let row = place.row % TILE_ROWS;
  let loose = vec2(startOf(place) + row / 4u + i * (TILE_ROWS / 4u), row % 4u);
  return select(vec2(pieceIndex(place, i / 4u), i % 4u), loose, LOOSE_WORDS > 0u && i >= 4u * PIECES);
}

// The place of record number \`slot\`, counting in the order in which the tiles hold them.
fn placeOfSlot(slot: u32) -> Place {
  let column = slot / TILE_ROWS;
  return Place(column / panel.records * TILE_ROWS + slot % TILE_ROWS, column % panel.records);
}

// The same values, but the compiler can neither fuse nor reorder arithmetic across this.
fn opaque(values: vec4f) -> vec4f {
  return bitcast<vec4f>(bitcast<vec4u>(values) ^ vec4(panel.zero));
}
`,
};
