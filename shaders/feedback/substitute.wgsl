// Solves STEP rows of a triangular system by substitution, from the first or with BACKWARD from the
// last. A workgroup owns LANES right-hand sides, and a thread one unknown of one of them. The rows
// take turns. `substitute` in src/quantize/feedback/on_cpu.ts is its twin.
//
// The sections `exact` and `rounding` say what value an unknown takes, given its exact one.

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
