// Compares two models' logits. One workgroup owns one row of each.
// src/model/operations/score.ts is its twin, and names the four results.

// include model/across_threads

struct Params {
  firstWorkgroup: u32,
  width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> reference: array<f32>;
@group(0) @binding(2) var<storage, read> logits: array<f32>;
@group(0) @binding(3) var<storage, read> successors: array<f32>;
@group(0) @binding(4) var<storage, read_write> results: array<vec4f>;

// In every pair, x is the reference's and y the other model's.
fn pairAt(at: u32) -> vec2f {
  return vec2(reference[at], logits[at]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = params.firstWorkgroup + id.x;
  let first = row * params.width;

  var greatest = pairAt(first);
  for (var token = thread; token < params.width; token += THREADS) {
    greatest = max(greatest, pairAt(first + token));
  }
  let top = vec2(maxAcross(thread, greatest.x), maxAcross(thread, greatest.y));

  var masses = vec2f();
  var gaps = 0.0;
  var agreement = 0.0;
  for (var token = thread; token < params.width; token += THREADS) {
    let below = pairAt(first + token) - top;
    let mass = exp(below);
    masses += mass;
    gaps += mass.x * (below.x - below.y);
    agreement = select(agreement, 1.0, all(below == vec2f()));
  }
  let totals = vec2(sumAcross(thread, masses.x), sumAcross(thread, masses.y));
  let divergence = sumAcross(thread, gaps) / totals.x + log(totals.y) - log(totals.x);
  let agreed = maxAcross(thread, agreement);
  if (thread == 0u) {
    let surprises = log(totals) + top - pairAt(first + u32(successors[row]));
    results[row] = vec4(divergence, surprises, agreed);
  }
}
