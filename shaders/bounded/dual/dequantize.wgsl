// Rebuilds values from their codes. An outlier breaks the running sums, so a thread owns a whole
// block and goes through it in order. `indexes` comes with the outliers in place.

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
