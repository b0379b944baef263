// Packs each chunk into its own slot of CHUNK words, and notes the length. The part is put together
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
