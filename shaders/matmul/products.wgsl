// What the multiplication kernels read and write. `floats` holds the activations, a sample a row.
//
// When the columns are split among workgroups, each split leaves plain sums, and a last launch of
// the `finish` section adds them up.

// section params
struct Params {
  samples: u32,
  sampleStride: u32, // From one sample's activations to the next.
  resultStride: u32, // From one sample's results to the next.
  splits: u32,
  splitRecords: u32,
  alpha: f32,
  addend: u32, // What is added to a result.
}

@group(0) @binding(1) var<uniform> params: Params;

// section input
// include common/floats
// include matmul/products#params

// Four activations. Those past the edges are zero, which cancels whatever pads the weights.
fn activationsAt(sample: u32, col: u32) -> vec4f {
  let remaining = select(0, i32(panel.cols) - i32(col), sample < params.samples);
  return quadAt(sample * params.sampleStride + col, remaining);
}

// section output
// include matmul/products#params

const ADD_BIAS = 1u;
const ADD_PREVIOUS = 2u; // The result of the columns to the left of this panel.

@group(0) @binding(6) var<storage, read> bias: array<f32>;
@group(0) @binding(7) var<storage, read_write> results: array<f32>;

fn storeResult(sample: u32, row: u32, sum: f32) {
  let at = sample * params.resultStride + row;
  var result = params.alpha * sum;
  if (params.addend == ADD_BIAS) {
    result += bias[row];
  } else if (params.addend == ADD_PREVIOUS) {
    result += results[at];
  }
  results[at] = result;
}

// section multiply
// include matmul/products#output

// What one workgroup multiplies.
struct Share {
  firstRow: u32,
  firstSample: u32,
  split: u32,
  firstRecord: u32,
  endRecord: u32,
}

// Workgroups with the same weights are neighbours, so that all but one find them in the cache.
fn shareOf(workgroup: u32, rows: u32, samples: u32) -> Share {
  if (params.samples <= samples && params.splits == 1u) {
    return Share(workgroup * rows, 0u, 0u, 0u, panel.records); // Spares a short kernel the divisions.
  }
  let batches = (params.samples + samples - 1u) / samples;
  let split = workgroup / batches % params.splits;
  let first = split * params.splitRecords;
  let end = min(first + params.splitRecords, panel.records);
  return Share(workgroup / batches / params.splits * rows, workgroup % batches * samples, split, first, end);
}

fn plusDot(sum: f32, w: vec4f, x: vec4f) -> f32 {
  return fma(w.w, x.w, fma(w.z, x.z, fma(w.y, x.y, fma(w.x, x.x, sum))));
}

fn storeSum(split: u32, sample: u32, row: u32, sum: f32) {
  if (row >= panel.rows || sample >= params.samples) {
    return;
  }
  if (params.splits == 1u) {
    storeResult(sample, row, sum);
  } else {
    results[(split * params.samples + sample) * panel.rows + row] = sum;
  }
}

// section finish
// include tensors/tiles
// include matmul/products#output

@group(0) @binding(5) var<storage, read> sums: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (panel.firstWorkgroup + id.x) * 64u + thread;
  let count = params.samples * panel.rows;
  if (index < count) {
    var sum = 0.0;
    for (var split = 0u; split < params.splits; split++) {
      sum += sums[split * count + index];
    }
    storeResult(index / panel.rows, index % panel.rows, sum);
  }
}
