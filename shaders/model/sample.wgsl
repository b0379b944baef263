// Draws a token from each row of logits. One workgroup owns one row, and each thread a run of it.
// src/model/operations/sample.ts is its twin.

// include model/across_threads

struct Params {
  firstWorkgroup: u32,
  width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> logits: array<f32>;
@group(0) @binding(2) var<storage, read> draws: array<f32>;
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = params.firstWorkgroup + id.x;
  let first = row * params.width;
  let runLength = (params.width + THREADS - 1u) / THREADS;

  var greatest = logits[first];
  for (var token = thread; token < params.width; token += THREADS) {
    greatest = max(greatest, logits[first + token]);
  }
  let top = maxAcross(thread, greatest);
  var mass = 0.0;
  let end = min((thread + 1u) * runLength, params.width);
  for (var token = thread * runLength; token < end; token++) {
    mass += exp(logits[first + token] - top);
  }
  var remaining = draws[row] * sumAcross(thread, mass);
  if (thread > 0u) {
    return;
  }

  // Skips whole runs, whose masses are still in `partials`, and then single tokens.
  var run = 0u;
  for (; (run + 1u) * runLength < params.width && remaining >= partials[run]; run++) {
    remaining -= partials[run];
  }
  var token = run * runLength;
  for (; token + 1u < min((run + 1u) * runLength, params.width); token++) {
    remaining -= exp(logits[first + token] - top);
    if (remaining < 0.0) {
      break;
    }
  }
  results[row] = f32(token);
}
