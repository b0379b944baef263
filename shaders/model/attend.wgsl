// Causal attention. `queries` and `results` are [sequence, token, head], and `keys` and `values`
// [sequence, position, key head], each head being QUADS quads. src/model/operations/attend.ts is
// its twin.

// section shared
// include model/start

struct Params {
  firstWorkgroup: u32,
  count: u32, // Of sequences.
  length: u32,
  capacity: u32, // The positions that `keys` and `values` hold for each sequence.
  heads: u32,
  keyHeads: u32,
  window: u32,
  continues: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

// section remember
// Adds the new tokens' keys and values to the KV cache. One thread owns one quad of each.
// include model/attend#shared

@group(0) @binding(1) var<storage, read> newKeys: array<vec4f>;
@group(0) @binding(2) var<storage, read> newValues: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> keys: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> values: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let at = (params.firstWorkgroup + id.x) * THREADS + thread;
  let tokenQuads = params.keyHeads * QUADS;
  let sequenceQuads = params.length * tokenQuads;
  let sequence = at / sequenceQuads;
  if (sequence < params.count) {
    let to = (sequence * params.capacity + startOf(params.continues)) * tokenQuads + at % sequenceQuads;
    keys[to] = newKeys[at];
    values[to] = newValues[at];
  }
}

// section attend
// LANES threads own one head of one token, and take turns at its keys, each with a running softmax
// of its own. Neighbours own the same head of the next tokens, so they read the same keys.
// include model/attend#shared

@group(0) @binding(1) var<storage, read> queries: array<vec4f>;
@group(0) @binding(2) var<storage, read> keys: array<vec4f>;
@group(0) @binding(3) var<storage, read> values: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> results: array<vec4f>;

var<workgroup> laneValues: array<vec4f, THREADS>;

var<private> query: array<vec4f, QUADS>;
// Σ weight·value and Σ weight, where a key's weight is exp(score − top).
var<private> sums: array<vec4f, QUADS>;
var<private> total: f32;
var<private> top: f32 = -0x1p100f;

fn addKey(at: u32) {
  var dots = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    dots += query[quad] * keys[at + quad];
  }
  let score = dot(dots, vec4(1.0));
  if (score > top) {
    raiseTop(score);
  }
  let weight = exp(score - top);
  total += weight;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    sums[quad] += weight * values[at + quad];
  }
}

fn raiseTop(score: f32) {
  let shrink = exp(top - score);
  top = score;
  total *= shrink;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    sums[quad] *= shrink;
  }
}

// The sum, or else the maximum, over the lanes of one query.
fn acrossLanes(thread: u32, value: vec4f, summing: bool) -> vec4f {
  if (LANES == 1u) {
    return value;
  }
  workgroupBarrier();
  laneValues[thread] = value;
  workgroupBarrier();
  let first = thread - thread % LANES;
  var result = laneValues[first];
  for (var lane = 1u; lane < LANES; lane++) {
    let other = laneValues[first + lane];
    result = select(max(result, other), result + other, summing);
  }
  return result;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let queryCount = params.count * params.heads * params.length;
  let wanted = ((params.firstWorkgroup + id.x) * THREADS + thread) / LANES;
  let index = min(wanted, queryCount - 1u);
  let lane = thread % LANES;
  let token = index % params.length;
  let head = index / params.length % params.heads;
  let sequence = index / params.length / params.heads;
  let keyHead = head / (params.heads / params.keyHeads);

  let at = ((sequence * params.length + token) * params.heads + head) * QUADS;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    query[quad] = queries[at + quad] * inverseSqrt(f32(4u * QUADS));
  }
  let end = startOf(params.continues) + token + 1u;
  for (var position = end - min(end, params.window) + lane; position < end; position += LANES) {
    addKey(((sequence * params.capacity + position) * params.keyHeads + keyHead) * QUADS);
  }

  raiseTop(acrossLanes(thread, vec4(top), false).x);
  let divisor = acrossLanes(thread, vec4(total), true);
  var finished = sums; // A copy, so that `sums` stays in registers though this loop indexes it.
  for (var quad = 0u; quad < QUADS; quad++) {
    let sum = acrossLanes(thread, finished[quad], true);
    if (wanted < queryCount && lane == 0u) {
      results[at + quad] = sum / divisor;
    }
  }
}
