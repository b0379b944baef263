// Weighs each token by the inverse root mean square of its residual stream, as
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
