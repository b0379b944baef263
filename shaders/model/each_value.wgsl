// The steps of a forward pass in which one thread owns one value of the result. Each section
// defines `valueAt`, and has a twin of its name in src/model/operations/.

// section main
struct Launch {
  firstWorkgroup: u32,
  count: u32, // Of rows.
  width: u32, // Of the result.
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let at = (launch.firstWorkgroup + id.x) * 256u + thread;
  if (at < launch.count * launch.width) {
    results[at] = valueAt(at);
  }
}

// section add
// include model/each_value#main

@group(0) @binding(4) var<storage, read> addends: array<f32>;

fn valueAt(at: u32) -> f32 {
  return values[at] + addends[at];
}

// section activate
// include model/each_value#main

@group(0) @binding(4) var<storage, read> factors: array<f32>;

// Both activations are x·sigmoid(t): SiLU with t = x, and GELU's tanh form with a cubic t.
fn valueAt(at: u32) -> f32 {
  let x = values[at];
  let t = select(x, 1.5957691216 * (x + 0.044715 * x * x * x), GELU);
  let activated = x / (1.0 + exp(min(-t, 80.0)));
  return select(activated, activated * factors[at], GATED);
}

// section columns
// include model/each_value#main

struct Params {
  firstColumn: u32,
  stride: u32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn valueAt(at: u32) -> f32 {
  return values[at / launch.width * params.stride + params.firstColumn + at % launch.width];
}

// section rotate
// include model/each_value#main
// include model/start

struct Params {
  firstRow: u32,
  continues: u32,
  length: u32,
  headSize: u32,
  apart: u32, // From the first value of a pair to the second.
}

@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(4) var<storage, read> angles: array<vec2f>; // Cosine and sine.

fn valueAt(at: u32) -> f32 {
  let position = startOf(params.continues) + (params.firstRow + at / launch.width) % params.length;
  let i = at % params.headSize;
  let pair = i / (2u * params.apart) + i % params.apart;
  let angle = angles[position * params.headSize / 2u + pair];
  if (i / params.apart % 2u == 0u) {
    return values[at] * angle.x - values[at + params.apart] * angle.y;
  }
  return values[at] * angle.x + values[at - params.apart] * angle.y;
}

// section squares
// include model/each_value#main

struct Params {
  length: u32, // Of a sequence, which gives one row of the result.
}

@group(0) @binding(1) var<uniform> params: Params;

fn valueAt(at: u32) -> f32 {
  let first = at / launch.width * params.length * launch.width + at % launch.width;
  var sum = 0.0;
  for (var token = 0u; token < params.length; token++) {
    let value = values[first + token * launch.width];
    sum += value * value;
  }
  return sum;
}
