// RMS normalization, or layer normalization if CENTRED. One workgroup owns one row.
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
