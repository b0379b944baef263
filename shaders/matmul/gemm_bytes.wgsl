// gemm.wgsl in packed dot products, for levels that fit a byte and activations that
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
