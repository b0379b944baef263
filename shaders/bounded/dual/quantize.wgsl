// Writes the codes to `results`, and sets a bit in `marks` for each outlier. A thread owns four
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
