// Writes the codes to `results`, and sets a bit in `marks` for each outlier. A thread owns four values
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
