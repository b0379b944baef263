// Solves STEP rows of the triangular system from the last, an octet at a time, and rounds each to a
// lattice. One thread owns one right-hand side. `roundOctets` in src/quantize/feedback/on_cpu.ts is its
// twin.

// include feedback/substitute#system
// include feedback/substitute#scaled

var<private> left: array<f32, STEP>; // What remains of the right-hand side.

// Rounds the octet that starts at row `first`, and takes its errors' share off the rows before.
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
