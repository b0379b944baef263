// Generated from shaders/ by `deno task shaders`. Edit the .wgsl files instead.

export const SHADERS: Readonly<Record<string, string>> = {
"bounded/checksum": `// The checksum of each part, as src/bounded/stream.ts defines it. A workgroup owns a part.

struct Params { firstWorkgroup: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> payload: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> checksums: array<u32>;

var<workgroup> total: atomic<u32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let part = params.firstWorkgroup + group.x;
  let start = offsets[part];
  let length = offsets[part + 1u] - start;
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
  if (thread == 0u) { checksums[part] = atomicLoad(&total); }
}
`,

"bounded/dual": `// What dual quantization and its inverse share. The field is depth × height × width, in blocks of
// BLOCK_DEPTH × BLOCK_HEIGHT × BLOCK_WIDTH that are numbered in row-major order.

// include bounded/grid
// include bounded/store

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

"bounded/dual_dequantize": `// Rebuilds values from their codes. An outlier breaks the running sums, so a thread owns a whole block
// and goes through it in order. \`indexes\` comes with the outliers in place.

// include bounded/dual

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

"bounded/dual_list": `// Turns the marks of outliers into a list of their positions. A thread owns 8 words of marks. The
// first dispatch counts those of each workgroup; the second, with LISTS, is told where each starts.

// include bounded/scan

struct Params { firstWorkgroup: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> marks: array<u32>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> list: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let tile = params.firstWorkgroup + group.x;
  let first = 8u * (128u * tile + thread);
  var count = 0u;
  for (var i = 0u; i < 8; i++) { // unrolled
    count += countOneBits(marks[first + i]);
  }
  let counts = scan(0u, thread, count);
  if (!LISTS) {
    if (thread == 0u) { list[tile] = counts.total; }
    return;
  }
  var at = starts[tile] + counts.before;
  for (var word = first; word < first + 8u && count > 0u; word++) {
    for (var bits = marks[word]; bits != 0u; bits &= bits - 1u) {
      list[at] = 32u * word + firstTrailingBit(bits);
      at++;
    }
  }
}
`,

"bounded/dual_place": `// Writes the index of each outlier at its position.

// include bounded/grid
// include bounded/load
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> positions: array<u32>;
@group(0) @binding(2) var<storage, read_write> indexes: array<Word>;

fn visit(i: u32) { indexes[positions[i]] = indexOf(loadValue(i)); }
`,

"bounded/dual_quantize": `// Writes the codes to \`results\`, and sets a bit in \`marks\` for each outlier. A thread owns four values
// of a row and follows them down its block's depth. It takes the difference along z in registers,
// and finds its neighbours' differences in workgroup memory.

// include bounded/dual
// include bounded/load

const ROW_THREADS = (BLOCK_WIDTH + 3u) / 4u;
const BLOCK_THREADS = ROW_THREADS * BLOCK_HEIGHT;
const BLOCKS = 256u / BLOCK_THREADS;

@group(0) @binding(1) var<storage, read_write> marks: array<atomic<u32>>;

// Steps along z take turns at the two halves, which saves a barrier.
var<workgroup> posted: array<array<Word, 512>, 4>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let corner = cornerOf((params.firstWorkgroup + group.x) * BLOCKS + thread / BLOCK_THREADS);
  let row = thread % BLOCK_THREADS / ROW_THREADS;
  let column = 4u * (thread % ROW_THREADS);
  let y = corner[1] + row;
  let x = corner[2] + column;
  let inField = thread < BLOCKS * BLOCK_THREADS && y < params.height && x < params.width;
  let length = select(0u, min(min(BLOCK_WIDTH - column, params.width - x), 4u), inField);
  let last = params.depth * params.height * params.width - 1u;

  var behind: array<Word, 4>;
  for (var layer = 0u; layer < BLOCK_DEPTH; layer++) {
    let at = ((corner[0] + layer) * params.height + y) * params.width + x;
    let slot = 256u * (layer % 2u) + thread;
    var changes: array<Word, 4>;
    var outliers = 0u;
    for (var i = 0u; i < 4; i++) { // unrolled
      changes[i] = loadValue(min(at + i, last));
    }
    for (var i = 0u; i < 4; i++) { // unrolled
      var index = indexOf(changes[i]);
      if (isHole(index)) {
        outliers |= 1u << i;
        index = Word();
      }
      changes[i] = minus(index, behind[i]);
      behind[i] = index;
      if (BLOCK_HEIGHT > 1u || i == 3u) { posted[i][slot] = changes[i]; }
    }
    workgroupBarrier();

    var left = Word();
    if (column > 0u) { left = posted[3][slot - 1u]; }
    if (row > 0u) {
      if (column > 0u) { left = minus(left, posted[3][slot - ROW_THREADS - 1u]); }
      for (var i = 0u; i < 4; i++) { // unrolled
        changes[i] = minus(changes[i], posted[i][slot - ROW_THREADS]);
      }
    }
    var codes: vec4<u32>;
    for (var i = 0u; i < 4; i++) { // unrolled
      let above = plus(minus(changes[i], left), widen(params.radius - 1u));
      left = changes[i];
      if (!below(above, widen(2u * params.radius - 1u))) { outliers |= 1u << i; }
      codes[i] = select(halvesOf(above).x + 1u, 0u, (outliers & (1u << i)) != 0u);
    }

    if (corner[0] + layer < params.depth) {
      if (length == 4u && at % 2u == 0u) {
        atomicStore(&results[at / 2u], codes[0] | (codes[1] << 16u));
        atomicStore(&results[at / 2u + 1u], codes[2] | (codes[3] << 16u));
      } else {
        for (var i = 0u; i < 4; i++) { // unrolled
          if (i < length) { storeHalf(at + i, codes[i]); }
        }
      }
      outliers &= (1u << length) - 1u;
      if (outliers != 0u) {
        atomicOr(&marks[at / 32u], outliers << (at % 32u));
        if (at % 32u + length > 32u) { atomicOr(&marks[at / 32u + 1u], outliers >> (32u - at % 32u)); }
      }
    }
  }
}
`,

"bounded/fast": `// What packing and unpacking share. A workgroup owns a chunk, and a thread a group of 16 in it.
// With FUSED, \`field\` holds f32 values and the grid is applied on the way; otherwise it is a plane.

// include bounded/grid
// include bounded/parts
// include bounded/scan

const CHUNK = 2048u;
const GROUP = 16u;
const SOME_HOLES = 64u;
const ALL_HOLES = 128u;
const FUSED = VALUE_BITS == 32u;

struct Params { firstWorkgroup: u32, count: u32, plane: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// The words before the groups: the first index, and a byte for each group.
fn headWords(count: u32) -> u32 { return 1u + (count + 4u * GROUP - 1u) / (4u * GROUP); }

// The length of a group in 16-bit halves.
fn groupHalves(description: u32) -> u32 {
  return select(description % SOME_HOLES + description / SOME_HOLES, 0u, description >= ALL_HOLES);
}
`,

"bounded/fast_gather": `// Moves the parts that fast_pack left in their slots to their places. A workgroup owns a part.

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
`,

"bounded/fast_pack": `// Packs each chunk into its own slot of CHUNK words, and notes the length. The part is put together
// in workgroup memory, so that it leaves in whole lines.

// include bounded/fast

@group(0) @binding(1) var<storage, read> field: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> slots: array<u32>;
@group(0) @binding(3) var<storage, read_write> lengths: array<u32>;

var<workgroup> part: array<atomic<u32>, CHUNK>;
// Each group's last index that is no hole, or a hole if it has none.
var<workgroup> lastIndexes: array<u32, 128>;

var<private> position: u32;
var<private> pending: u32;

fn put(bits: u32, count: u32) {
  let filled = position % 32u;
  pending |= bits << filled;
  if (filled + count >= 32u) {
    atomicOr(&part[position / 32u], pending);
    pending = (bits >> 1u) >> (31u - filled);
  }
  position += count;
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let count = min(params.count - chunk * CHUNK, CHUNK);
  let own = min(count - min(count, thread * GROUP), GROUP);

  var indexes: array<u32, GROUP>;
  for (var quad = 0u; quad < 4; quad++) { // unrolled
    let loaded = field[min((chunk * CHUNK + thread * GROUP) / 4u + quad, (params.count - 1u) / 4u)];
    for (var i = 0u; i < 4; i++) { // unrolled
      indexes[4u * quad + i] = loaded[i];
    }
  }
  var lowest = 0;
  for (var i = 0u; i < GROUP; i++) { // unrolled
    if (FUSED) { indexes[i] = halvesOf(indexOf(widen(indexes[i]))).x; }
    lowest = min(lowest, i32(indexes[i]));
  }

  let ordinary = own == GROUP && holeKind(u32(lowest)) == 0u;
  var holes = 0u;
  var first = indexes[0];
  var last = indexes[GROUP - 1u];
  if (!ordinary) {
    last = FIRST_HOLE;
    for (var i = 0u; i < GROUP; i++) { // unrolled
      let hole = holeKind(indexes[i]) != 0u;
      holes |= u32(i < own && hole) << i;
      first = select(first, indexes[i], i < own && !hole && last == FIRST_HOLE);
      last = select(last, indexes[i], i < own && !hole);
    }
  }
  lastIndexes[thread] = last;
  workgroupBarrier();

  var previous = FIRST_HOLE;
  if (last != FIRST_HOLE) {
    for (var before = thread; before > 0u && previous == FIRST_HOLE; before--) {
      previous = lastIndexes[before - 1u];
    }
    if (previous == FIRST_HOLE) {
      previous = first;
      atomicStore(&part[0], first);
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
      codes[i] = select(0u, select(zigzag(indexes[i] - previous), indexes[i] - FIRST_HOLE, hole), i < own);
      previous = select(indexes[i], previous, hole);
      anyBits |= codes[i];
      allBits &= codes[i];
    }
  }
  let width = firstLeadingBit(anyBits) + 1u;
  var description = width | select(0u, SOME_HOLES, holes != 0u);
  if (holes == 0xffffu && anyBits == allBits) { description = ALL_HOLES | anyBits; }

  // The upper half of the sum counts the groups that have anything to say.
  let halves = scan(0u, thread, groupHalves(description) + (u32(description != 0u) << 16u));
  let coded = select(headWords(count) + ((halves.total & 0xffffu) + 1u) / 2u, 1u, halves.total == 0u);
  let length = min(coded, plainWords(count));

  if (length == plainWords(count)) {
    if (thread == 0u) { atomicStore(&part[0], 0u); }
    position = thread * GROUP * 32u / INDEXES_PER_WORD;
    for (var i = 0u; i < GROUP; i++) { // unrolled
      let bits = 32u / INDEXES_PER_WORD;
      if (i < own) { put(indexes[i] & (0xffffffffu >> (32u - bits)), bits); }
    }
  } else if (description != 0u) {
    atomicOr(&part[1u + thread / 4u], description << (8u * (thread % 4u)));
    position = 32u * headWords(count) + 16u * (halves.before & 0xffffu);
    if (description < ALL_HOLES) {
      if (holes != 0u) { put(holes, GROUP); }
      if (width <= 16u) {
        for (var i = 0u; i < 8; i++) { // unrolled
          put(codes[2u * i] | (codes[2u * i + 1u] << width), 2u * width);
        }
      } else {
        for (var i = 0u; i < GROUP; i++) { // unrolled
          put(codes[i], width);
        }
      }
    }
  }
  if (pending != 0u) { atomicOr(&part[position / 32u], pending); }
  workgroupBarrier();

  for (var i = thread; i < length; i += 128u) { slots[chunk * CHUNK + i] = atomicLoad(&part[i]); }
  if (thread == 0u) { lengths[partOf(chunk)] = length; }
}
`,

"bounded/fast_unpack": `// Unpacks chunks. One prefix sum finds where each group starts, another the index before it.

// include bounded/fast

@group(0) @binding(1) var<storage, read> payload: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> field: array<vec4<u32>>;

// The 32 bits from \`position\` on, in the part at \`start\`.
fn bitsAt(start: u32, position: u32) -> u32 {
  let at = start + position / 32u;
  return (payload[at] >> (position % 32u)) | ((payload[at + 1u] << 1u) << (31u - position % 32u));
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let count = min(params.count - chunk * CHUNK, CHUNK);
  let start = offsets[partOf(chunk)];
  let length = offsets[partOf(chunk) + 1u] - start;
  let plain = length == plainWords(count);

  let described = !plain && length > 1u && thread * GROUP < count;
  let description = select(0u, (payload[start + 1u + thread / 4u] >> (8u * (thread % 4u))) & 255u, described);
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
    for (var i = 0u; i < GROUP; i++) { // unrolled
      codes[i] = bitsAt(start, position + i * width) & (0xffffffffu >> (32u - width));
    }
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
    let firstKind = FIRST_HOLE + select(0u, description - ALL_HOLES, description >= ALL_HOLES);
    for (var i = 0u; i < GROUP; i++) { // unrolled
      if ((holes & (1u << i)) != 0u) { indexes[i] = firstKind + codes[i]; }
    }
  }
  if (plain) {
    for (var i = 0u; i < GROUP; i++) { // unrolled
      indexes[i] = plainIndex(payload[start + (thread * GROUP + i) / INDEXES_PER_WORD], i);
    }
  }

  for (var quad = 0u; quad < 4; quad++) { // unrolled
    var stored: vec4<u32>;
    for (var i = 0u; i < 4; i++) { // unrolled
      stored[i] = indexes[4u * quad + i];
      if (FUSED) { stored[i] = halvesOf(valueOf(widen(stored[i]))).x; }
    }
    let at = thread * GROUP + 4u * quad;
    if (at < count) { field[(chunk * CHUNK + at) / 4u] = stored; }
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

"bounded/from_planes": `// Turns planes of indexes into values. A type with one plane ignores \`high\`.

// include bounded/grid
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> low: array<u32>;
@group(0) @binding(2) var<storage, read> high: array<u32>;

fn visit(i: u32) { storeValue(i, valueOf(word(vec2(low[i], high[i] - (low[i] >> 31u))))); }
`,

"bounded/grid": `// The grid of src/bounded/grid.ts, in integers alone. Even cells take a short path without branches;
// holes, segments and the fill's own cell take a second one. Nothing here loops, since lavapipe
// counts all the iterations of a thread.

struct GridParams {
  step: u32,
  unitShift: u32,
  // The even cells end at this exponent field, and at this index.
  evenExponents: u32,
  evenCellsLow: u32,
  evenCellsHigh: u32,
  fillLow: u32,
  fillHigh: u32,
  fillMaskLow: u32,
  fillMaskHigh: u32,
}

struct Hole {
  bits: vec2<u32>,
  vacated: vec2<u32>,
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

// The index of a bit pattern.
fn indexOf(bits: Word) -> Word {
  let magnitude = bits & ~signBit();
  let exponent = halvesOf(shiftDown(magnitude, MANTISSA_BITS)).x;
  let binade = max(exponent, 1u) - 1u;
  let significand = minus(magnitude, shiftUp(widen(binade), MANTISSA_BITS));
  let units = shiftDown(significand, min(grid.unitShift - binade, WORD_BITS - 1u));
  let cell = over(plus(units, widen(grid.step / 2u)), grid.step);
  var index = select(negated(cell), cell, same(bits, magnitude));
  // Only the even cells of f64 reach as far as the indexes of the holes.
  if ((exponent >= grid.evenExponents) | isFill(bits) | (WORD_BITS == 64u && isHole(index))) {
    index = rareIndexOf(bits, index);
  }
  return index;
}

fn rareIndexOf(bits: Word, evenIndex: Word) -> Word {
  let magnitude = bits & ~signBit();
  var index = evenIndex;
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

// The bit pattern that an index stands for.
fn valueOf(index: Word) -> Word {
  let cell = select(index, negated(index), isNegative(index));
  var bits = evenCentre(cell) | select(Word(), signBit(), isNegative(index));
  if (!isEven(cell) | isFill(bits) | (WORD_BITS == 64u && isHole(index))) {
    bits = rareValueOf(index);
  }
  return bits;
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

fn rareValueOf(stored: Word) -> Word {
  if (isHole(stored)) { return word(holeAt(stored).bits); }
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

"bounded/lane_count": `// Counts tokens by context. The common ones are counted in workgroup memory first.

// include bounded/sweep

const DECODES = false;
const COMMON_TOKENS = 24u;

@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>>;

var<workgroup> commonCounts: array<atomic<u32>, CONTEXTS * COMMON_TOKENS>;

fn startLane(chunk: u32, box: Box, lane: u32) -> bool { return true; }

fn passToken(context: u32, token: u32) -> u32 {
  if (token < COMMON_TOKENS) {
    atomicAdd(&commonCounts[context * COMMON_TOKENS + token], 1u);
  } else {
    atomicAdd(&counts[context * TOKENS + token], 1u);
  }
  return token;
}

fn passBits(count: u32, value: u32) -> u32 { return value; }

fn endLane(chunk: u32, box: Box, lane: u32) {
  workgroupBarrier();
  for (var i = lane; i < CONTEXTS * COMMON_TOKENS; i += THREADS) {
    let count = atomicLoad(&commonCounts[i]);
    if (count > 0u) { atomicAdd(&counts[i / COMMON_TOKENS * TOKENS + i % COMMON_TOKENS], count); }
  }
}
`,

"bounded/lane_decode": `// The range decoder of src/bounded/small/range_coder.ts.

// include bounded/sweep

const DECODES = true;

@group(0) @binding(5) var<storage, read> payload: array<u32>;
@group(0) @binding(6) var<storage, read> offsets: array<u32>;

var<private> code: u32;
var<private> range: u32;
// The two words that the next bits come from, and how many bits of the first are used up.
var<private> window: vec2<u32>;
var<private> bitsUsed: u32;
var<private> nextAt: u32;
var<private> codeEnd: u32;

fn nextWord() -> u32 {
  nextAt++;
  return select(0u, payload[nextAt - 1u], nextAt <= codeEnd);
}

// A plain part is copied here, and needs no sweep.
fn startLane(chunk: u32, box: Box, lane: u32) -> bool {
  let start = offsets[partOf(chunk)];
  let length = offsets[partOf(chunk) + 1u] - start;
  if (length == plainWords(volumeOf(box))) {
    for (var i = lane; i < volumeOf(box); i += THREADS) {
      indexes[placeOf(box, i)] = plainIndex(payload[start + i / INDEXES_PER_WORD], i);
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
  window.x = nextWord();
  window.y = nextWord();
  return true;
}

fn narrow(start: u32, size: u32, share: u32) {
  let shift = countLeadingZeros(size * share) & 24u;
  let next = (window.x << bitsUsed) | ((window.y >> 1u) >> (31u - bitsUsed));
  code = ((code - start * share) << shift) | ((next >> 1u) >> (31u - shift));
  range = (size * share) << shift;
  bitsUsed += shift;
  if (bitsUsed >= 32u) {
    bitsUsed -= 32u;
    window = vec2(window.y, nextWord());
  }
}

fn passToken(context: u32, ignored: u32) -> u32 {
  let share = range >> FREQUENCY_BITS;
  let slot = min(code / share, (1u << FREQUENCY_BITS) - 1u);
  var at = context * TOKENS;
  for (var i = 0u; i < 6; i++) { // unrolled
    if ((model.intervals[at + (32u >> i)] & 0xffffu) <= slot) { at += 32u >> i; }
  }
  narrow(model.intervals[at] & 0xffffu, model.intervals[at] >> 16u, share);
  return at % TOKENS;
}

fn passBits(count: u32, ignored: u32) -> u32 {
  let share = range >> count;
  let value = min(code / share, (1u << count) - 1u);
  narrow(value, 1u, share);
  return value;
}

fn endLane(chunk: u32, box: Box, lane: u32) {}
`,

"bounded/lane_encode": `// The range encoder of src/bounded/small/range_coder.ts. Each lane writes to its own run of
// \`capacity\` + 1 words: the length of its code, then the code.

// include bounded/sweep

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
  codeStart = (chunk * params.lanes + lane) * (params.capacity + 1u) + 1u;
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
  let interval = model.intervals[context * TOKENS + token];
  narrow(interval & 0xffffu, interval >> 16u, FREQUENCY_BITS);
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
    if (length > params.capacity) {
      length = plain;
    } else {
      while (length > 0u && codes[codeStart + length - 1u] == 0u) { length--; }
    }
    codes[codeStart - 1u] = length;
    atomicAdd(&chunkWords, length);
  }
  workgroupBarrier();
  let words = atomicLoad(&chunkWords);
  if (lane == 0u) { lengths[partOf(chunk)] = select(min(headWords() + words, plain), 0u, words == 0u); }
}
`,

"bounded/load": `// Reads bit patterns of VALUE_BITS bits from \`values\`.

@group(0) @binding(10) var<storage, read> values: array<u32>;

fn loadValue(i: u32) -> Word {
  if (VALUE_BITS == 16u) { return widen((values[i / 2u] >> (16u * (i % 2u))) & 0xffffu); }
  if (VALUE_BITS == 32u) { return widen(values[i]); }
  return word(vec2(values[2u * i], values[2u * i + 1u]));
}
`,

"bounded/parts": `// What both coders know of the parts of a stream. A dispatch handles one plane of a batch of chunks.

const PLANES = (VALUE_BITS + 31u) / 32u;
// The index of the first kind of hole. No index of a plane is lower.
const FIRST_HOLE = select(0x80000000u, 0xffff8000u, VALUE_BITS == 16u);
const INDEXES_PER_WORD = select(1u, 2u, VALUE_BITS == 16u);

fn partOf(chunk: u32) -> u32 { return chunk * PLANES + params.plane; }

// The length of a part that stores \`count\` indexes plainly. A coded part is always shorter.
fn plainWords(count: u32) -> u32 { return (count + INDEXES_PER_WORD - 1u) / INDEXES_PER_WORD; }

// Index \`i\` of a plain part, from the word that holds it.
fn plainIndex(stored: u32, i: u32) -> u32 {
  if (INDEXES_PER_WORD == 1u) { return stored; }
  return u32(i32(stored << (16u - 16u * (i % 2u))) >> 16u);
}

// Which kind of hole an index is, counting from 1, or 0 if it is none.
fn holeKind(index: u32) -> u32 { return select(0u, index - FIRST_HOLE + 1u, index - FIRST_HOLE < 5u); }

fn zigzag(value: u32) -> u32 { return (value << 1u) ^ u32(i32(value) >> 31u); }
fn unzigzag(folded: u32) -> u32 { return (folded >> 1u) ^ (0u - (folded & 1u)); }
`,

"bounded/pick": `// Copies the values at \`positions\`, where those lie in the window that \`values\` covers.

// include bounded/load
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32, windowStart: u32, windowLength: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> positions: array<u32>;

fn visit(i: u32) {
  let at = positions[i] - params.windowStart;
  if (at < params.windowLength) { storeValue(i, loadValue(at)); }
}
`,

"bounded/range": `// Finds the least and the greatest valid value, and the least magnitude above zero, in each run of
// RANGE_VALUES. A workgroup writes these three bit patterns, or NaN where it has none.

// include bounded/load
// include bounded/store

struct Params { firstWorkgroup: u32, count: u32, fillLow: u32, fillHigh: u32, fillIsZero: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// Each is a minimum of unsigned keys, so all ones means that there is none.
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
  for (var first = run * RANGE_VALUES + thread; first < end; first += 8u * 256u) {
    for (var i = 0u; i < 8; i++) { // unrolled
      let bits = loadValue(min(first + 256u * i, end - 1u));
      let magnitude = bits & ~sign;
      let ordered = select(minus(sign, magnitude), bits | sign, same(bits, magnitude));
      if (below(magnitude, infinity) & !same((bits ^ fill) & fillMask, Word())) {
        keys = merged(keys, Keys(ordered, ~ordered, minus(magnitude, one)));
      }
    }
  }
  for (var level = 0u; level < 8; level++) { // unrolled
    let half = 128u >> level;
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

"bounded/scan": `// Prefix sums over a workgroup of 128 threads, with one barrier. A kernel may take two, in rounds 0 and 1.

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

"bounded/small": `// What the kernels of the "small" coder share. A workgroup owns a chunk, and a thread a lane of it.

// include bounded/parts

const THREADS = 64u;

struct Params {
  firstWorkgroup: u32,
  plane: u32,
  lanes: u32,
  // The axes of the view that serve as z, y and x.
  axisZ: u32,
  axisY: u32,
  axisX: u32,
  skew: u32,
  // Whether each value starts with a token that says if it is a hole.
  holes: u32,
  // Powers of two: the words that the history has for one step, and for all the steps that it keeps.
  stepWords: u32,
  ringWords: u32,
  // The words that a lane may write.
  capacity: u32,
}

// A chunk's place in \`indexes\`.
struct Box {
  extents: vec3<u32>,
  start: u32,
  strides: vec3<u32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> boxes: array<Box>;
@group(0) @binding(2) var<storage, read_write> indexes: array<u32>;

fn volumeOf(box: Box) -> u32 { return box.extents.x * box.extents.y * box.extents.z; }

// Where the value lies that is number \`i\` of its box, in row-major order.
fn placeOf(box: Box, i: u32) -> u32 {
  let row = i / box.extents[2];
  return box.start + dot(vec3(row / box.extents[1], row % box.extents[1], i % box.extents[2]), box.strides);
}

// The words before the codes, which hold the length of each in 16 bits.
fn headWords() -> u32 { return (params.lanes + 1u) / 2u; }
`,

"bounded/small_gather": `// Joins the codes that lane_encode left into parts, or stores a chunk plainly if that is no longer.

// include bounded/small

@group(0) @binding(3) var<storage, read> codes: array<u32>;
@group(0) @binding(4) var<storage, read> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> payload: array<u32>;

fn runOf(chunk: u32, lane: u32) -> u32 { return (chunk * params.lanes + lane) * (params.capacity + 1u); }

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let box = boxes[chunk];
  var at = offsets[partOf(chunk)];
  let length = offsets[partOf(chunk) + 1u] - at;
  if (length == plainWords(volumeOf(box))) {
    for (var i = thread; i < length; i += 256u) {
      var stored = indexes[placeOf(box, INDEXES_PER_WORD * i)];
      if (INDEXES_PER_WORD == 2u) {
        let second = select(0u, indexes[placeOf(box, 2u * i + 1u)], 2u * i + 1u < volumeOf(box));
        stored = (stored & 0xffffu) | (second << 16u);
      }
      payload[at + i] = stored;
    }
  } else if (length > 0u) {
    if (thread < headWords()) {
      let second = select(0u, codes[runOf(chunk, 2u * thread + 1u)], 2u * thread + 1u < params.lanes);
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

"bounded/snap": `// Moves each value to the centre of its cell.

// include bounded/grid
// include bounded/load
// include bounded/store
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;

fn visit(i: u32) { storeValue(i, valueOf(indexOf(loadValue(i)))); }
`,

"bounded/store": `// Writes bit patterns of VALUE_BITS bits to \`results\`. Two threads may share a word of halves.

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

"bounded/sweep": `// The walk of src/bounded/small/sweep.ts, as a wavefront. Lane l takes rows l, l + lanes, …, one
// value a step, \`skew\` values behind the lane before it. Neighbours are read from a ring that is
// laid out by step and then by lane, so every tap is one coalesced load at a fixed distance.
//
// A lane_*.wgsl file supplies startLane, passToken, passBits and endLane.

// include bounded/small

const TAPS = 24u;
const NEAR_TAPS = 6u;
const PREDICTORS = 12u;
const WEIGHT_BITS = 12u;
const TOKENS = 64u;
const FINE_SCALES = 10u;
const RESIDUAL_CONTEXTS = 82u;
const CONTEXTS = 130u;
const FREQUENCY_BITS = 15u;
const FIRST_ROUGHNESS = 256u;
const LARGEST_MISS = 0xfffff;

struct Model {
  // The steps in z, y and x to each tap.
  stencil: array<vec3<i32>, TAPS>,
  // One more row than there are predictors, all zeros, for when none applies.
  weights: array<array<vec4<i32>, TAPS / 4u>, PREDICTORS + 1u>,
  // The taps that each predictor needs.
  needs: array<u32, PREDICTORS>,
  // By axis, the taps that stay inside with this many values behind, and with this many ahead.
  behind: array<array<u32, 32>, 3>,
  ahead: array<array<u32, 32>, 3>,
  intervals: array<u32, CONTEXTS * TOKENS>,
}

@group(0) @binding(3) var<storage, read> model: Model;
// For each chunk a ring of indexes, then a ring of roughness.
@group(0) @binding(4) var<storage, read_write> history: array<u32>;

var<private> tapOffsets: array<u32, TAPS>;
var<private> lastIndex: u32;
var<private> lastRoughness: u32;

fn tapsInside(axis: u32, at: u32, extent: u32) -> u32 {
  return model.behind[axis][min(at, 31u)] & model.ahead[axis][min(extent - 1u - at, 31u)];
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

fn passNumber(context: u32, number: u32) -> u32 {
  let octave = firstLeadingBit(number | 2u);
  let large = select(32u + octave, 8u + 2u * octave + ((number >> (octave - 1u)) & 1u), octave < 24u);
  let token = passToken(context, select(large, number, number < 16u));
  if (token < 16u) { return token; }
  let count = select(token - 32u, token / 2u - 5u, token < 56u);
  let top = select(1u, 2u + (token & 1u), token < 56u);
  let rest = number & ((1u << count) - 1u);
  var passed = (top << count) | passBits(min(count, 16u), rest & 0xffffu);
  if (count > 16u) { passed |= passBits(count - 16u, rest >> 16u) << 16u; }
  return passed;
}

// Passes one index through the lane. \`ring\` is where the chunk's history starts, \`now\` the slot in it.
fn visit(own: u32, inside: u32, ring: u32, now: u32) -> u32 {
  let wrap = params.ringWords - 1u;
  var neighbours: array<u32, TAPS>;
  var lowest = 0;
  for (var tap = 0u; tap < TAPS; tap++) { // unrolled
    neighbours[tap] = history[ring + ((now + tapOffsets[tap]) & wrap)];
    lowest = min(lowest, i32(neighbours[tap]));
  }
  var nearRoughness: array<u32, NEAR_TAPS>;
  for (var tap = 0u; tap < NEAR_TAPS; tap++) { // unrolled
    nearRoughness[tap] = history[ring + params.ringWords + ((now + tapOffsets[tap]) & wrap)];
  }

  var usable = inside;
  if (params.holes == 1u) {
    if (lowest < bitcast<i32>(FIRST_HOLE + 5u)) {
      for (var tap = 0u; tap < TAPS; tap++) { // unrolled
        if (holeKind(neighbours[tap]) != 0u) { usable &= ~(1u << tap); }
      }
    }
    let kind = passToken(holeContext(inside, usable), holeKind(own));
    if (kind != 0u) { return FIRST_HOLE + kind - 1u; }
  }

  var predictor = PREDICTORS;
  for (var i = 0u; i < PREDICTORS; i++) { // unrolled
    let candidate = PREDICTORS - 1u - i;
    if ((model.needs[candidate] & ~usable) == 0u) { predictor = candidate; }
  }
  var exact = 0;
  var coarse = 0;
  for (var quad = 0u; quad < 6; quad++) { // unrolled
    let weights = model.weights[predictor][quad];
    for (var i = 0u; i < 4; i++) { // unrolled
      let difference = i32(neighbours[4u * quad + i] - lastIndex);
      exact += weights[i] * difference;
      coarse += weights[i] * (difference >> WEIGHT_BITS);
    }
  }
  let half = 1 << (WEIGHT_BITS - 1u);
  let fine = exact - (coarse << WEIGHT_BITS) + half;
  let predicted = lastIndex + u32(coarse + (fine >> WEIGHT_BITS));
  let fraction = (fine & (2 * half - 1)) - half;
  let lean = u32(abs(fraction));

  var sum = 0u;
  for (var tap = 0u; tap < NEAR_TAPS; tap++) { // unrolled
    sum += select(lastRoughness, nearRoughness[tap], (usable & (1u << tap)) != 0u) << u32(tap < 2u);
  }
  let expected = sum >> 3u;

  let mirror = select(1u, 0xffffffffu, fraction > 0);
  let residual = unzigzag(passNumber(residualContext(expected, lean), zigzag(mirror * (own - predicted))));
  lastIndex = predicted + mirror * residual;

  let cells = clamp(i32(residual), -LARGEST_MISS, LARGEST_MISS);
  lastRoughness = (expected + u32(abs(64 * cells + i32(lean >> (WEIGHT_BITS - 6u))))) >> 1u;
  return lastIndex;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
  let chunk = params.firstWorkgroup + group.x;
  let box = boxes[chunk];
  if (!startLane(chunk, box, lane)) { return; }

  let height = box.extents[params.axisY];
  let width = box.extents[params.axisX];
  let depth = box.extents[params.axisZ];
  let strides = vec3(box.strides[params.axisZ], box.strides[params.axisY], box.strides[params.axisX]);
  let rows = depth * height;
  let lanes = params.lanes;
  let period = max(width, params.skew * lanes);
  for (var tap = 0u; tap < TAPS; tap++) { // unrolled
    let step = vec3<u32>(-model.stencil[tap]);
    let rowsBack = step[0] * height + step[1];
    let passesBack = (rowsBack + lanes - 1u - lane) / lanes;
    let other = lane + passesBack * lanes - rowsBack;
    tapOffsets[tap] = other - (passesBack * period + params.skew * (lane - other) + step[2]) * params.stepWords;
  }

  let ring = 2u * chunk * params.ringWords;
  lastRoughness = FIRST_ROUGHNESS;
  var row = select(rows, lane, lane < lanes);
  var x = 0u - params.skew * lane;
  var rowStart = 0u;
  var rowTaps = 0u;
  let steps = ((rows + lanes - 1u) / lanes) * period + params.skew * (lanes - 1u);
  for (var step = 0u; step < steps; step++) {
    if (x == 0u) {
      let z = row / height;
      let y = row - z * height;
      rowStart = box.start + z * strides[0] + y * strides[1];
      rowTaps = tapsInside(0u, z, depth) & tapsInside(1u, y, height);
    }
    if (x < width && row < rows) {
      let at = rowStart + x * strides[2];
      let now = step * params.stepWords;
      var index = 0u;
      if (!DECODES) { index = indexes[at]; }
      index = visit(index, rowTaps & tapsInside(2u, x, width), ring, now);
      if (DECODES) { indexes[at] = index; }
      let slot = ring + ((now + lane) & (params.ringWords - 1u));
      history[slot] = index;
      history[slot + params.ringWords] = lastRoughness;
    }
    x++;
    if (x == period) {
      x = 0u;
      row += lanes;
    }
    storageBarrier();
  }
  endLane(chunk, box, lane);
}
`,

"bounded/to_plane": `// Writes one plane of the indexes of \`valid\` values, and of the zeros that pad them to \`count\`.

// include bounded/grid
// include bounded/load
// include bounded/flat

struct Params { firstWorkgroup: u32, count: u32, valid: u32, plane: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> indexes: array<u32>;

fn visit(i: u32) {
  let halves = halvesOf(indexOf(select(Word(), loadValue(i), i < params.valid)));
  indexes[i] = select(halves.y + (halves.x >> 31u), halves.x, params.plane == 0u);
}
`,

"bounded/word32": `// A Word holds the bit pattern or the index of an f16 or f32 value. word64 has the same functions.

alias Word = u32;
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
  return select(vec2(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n))), vec2(0u, a.x << n), by > 31u);
}

fn shiftDown(a: Word, by: u32) -> Word {
  let n = by & 31u;
  return select(vec2((a.x >> n) | ((a.y << 1u) << (31u - n)), a.y >> n), vec2(a.y >> n, 0u), by > 31u);
}

fn same(a: Word, b: Word) -> bool { return all(a == b); }
fn below(a: Word, b: Word) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn least(a: Word, b: Word) -> Word { return select(b, a, below(a, b)); }
fn isNegative(a: Word) -> bool { return i32(a.y) < 0; }

fn bitLength(a: Word) -> u32 {
  return select(firstLeadingBit(a.y) + 33u, firstLeadingBit(a.x) + 1u, a.y == 0u);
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

"metrics/summarize": `// Reduces two arrays of f32 to one record for each RUN values, which the host merges in f64.
// A workgroup owns a run, and a thread every THREADS-th pair in it. The run is read three times:
// for its extremes, which fix a unit for each series; for its means; and for sums about those.
// In every vector, x is the reference, y the approximation and z the error.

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

struct Record {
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
@group(0) @binding(3) var<storage, read_write> records: array<Record>;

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
    records[run] = Record(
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

"tensors/convert": `// Converts between f32 and the other float types. One thread owns two neighbouring values.

// part kernel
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

// part f16-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, bitcast<vec2u>(unpack2x16float(source[pair])));
}

// part bf16-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, vec2(source[pair] << 16u, source[pair] & 0xffff0000u));
}

// part f64-to-f32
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

// part f32-to-f16
fn convertPair(pair: u32) {
  let floats = readFloats(pair);
  converted[pair] = toHalf(floats.x) | (toHalf(floats.y) << 16u);
}

// part f32-to-bf16
fn convertPair(pair: u32) {
  let floats = readFloats(pair);
  converted[pair] = toBfloat(floats.x) | (toBfloat(floats.y) << 16u);
}
`,

"tensors/reorder": `// Moves bytes between the host's rows, which may start anywhere in a word, and the tiles.
// One thread writes one word, gathering its four bytes.

// part kernel
// include tensors/tiles

struct Params {
  rowBytes: u32,
  words: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let word = (part.firstWorkgroup + id.x) * 256u + thread;
  if (word < params.words) {
    let at = 4u * word;
    store(word, byte(at) | (byte(at + 1u) << 8u) | (byte(at + 2u) << 16u) | (byte(at + 3u) << 24u));
  }
}

// part tile
// include tensors/reorder#kernel

@group(0) @binding(2) var<storage, read> rows: array<u32>;
@group(0) @binding(3) var<storage, read_write> tiles: array<u32>;

fn byte(at: u32) -> u32 {
  let piece = at / 16u / TILE_ROWS;
  let place = placeOfSlot(piece / PIECES * TILE_ROWS + at / 16u % TILE_ROWS);
  let inRecord = piece % PIECES * 16u + at % 16u;
  let inRow = place.record * RECORD_BYTES + inRecord;
  if (place.row >= part.rows || inRecord >= RECORD_BYTES || inRow >= params.rowBytes) {
    return 0u;
  }
  let source = place.row * params.rowBytes + inRow;
  return extractBits(rows[source / 4u], source % 4u * 8u, 8u);
}

fn store(index: u32, word: u32) {
  tiles[index] = word;
}

// part untile
// include tensors/reorder#kernel

@group(0) @binding(2) var<storage, read> tiles: array<u32>;
@group(0) @binding(3) var<storage, read_write> rows: array<u32>;

fn byte(at: u32) -> u32 {
  let inRow = at % params.rowBytes;
  let inRecord = inRow % RECORD_BYTES;
  let piece = pieceIndex(Place(at / params.rowBytes, inRow / RECORD_BYTES), inRecord / 16u);
  return extractBits(tiles[4u * piece + inRecord % 16u / 4u], inRecord % 4u * 8u, 8u);
}

fn store(index: u32, word: u32) {
  rows[index] = word;
}
`,

"tensors/tiles": `// The patch of a quantized matrix that one launch sees. src/tensors/tiling.ts describes the layout.

struct Part {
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

@group(0) @binding(0) var<uniform> part: Part;

// One record of one row.
struct Place {
  row: u32,
  record: u32,
}

// The index among the tiles of one 16-byte piece of a record.
fn pieceIndex(place: Place, piece: u32) -> u32 {
  let first = (place.row / TILE_ROWS * part.records + place.record) * PIECES * TILE_ROWS;
  return first + place.row % TILE_ROWS + piece * TILE_ROWS;
}

// The place of record number \`slot\`, counting in the order in which the tiles hold them.
fn placeOfSlot(slot: u32) -> Place {
  let column = slot / TILE_ROWS;
  return Place(column / part.records * TILE_ROWS + slot % TILE_ROWS, column % part.records);
}
`,
};
