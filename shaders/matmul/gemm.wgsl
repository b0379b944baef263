// Multiplies by many samples. A workgroup owns 128 rows by 128 samples, and decodes STEP_QUADS
// quads of each at a time into its own memory. One thread owns 8 rows by 8 samples, 16 apart.

// include tensors/record#in-memory
// include matmul/products#multiply

const SIDE = 128u;
const THREADS = 256u;

var<workgroup> weights: array<array<vec4f, SIDE>, STEP_QUADS>;
var<workgroup> activations: array<array<vec4f, SIDE>, STEP_QUADS>;

// Each thread brings FETCHES quads of one row and of one sample, a step before they are needed.
var<private> nextWeights: array<vec4f, FETCHES>;
var<private> nextActivations: array<vec4f, FETCHES>;
var<private> sums: array<array<f32, 8>, 8>;

fn fetch(row: u32, sample: u32, col: u32) {
  place = Place(min(row, panel.rows - 1u), min(col / RECORD_SIZE, panel.records - 1u));
  for (var quad = 0u; quad < FETCHES; quad++) { // unrolled
    nextWeights[quad] = valuesAt(col % RECORD_SIZE / (4u * FETCHES) * (4u * FETCHES) + 4u * quad);
    nextActivations[quad] = activationsAt(sample, col + 4u * quad);
  }
}

fn addQuad(quad: u32, row: u32, sample: u32) {
  var w: array<vec4f, 8>;
  for (var i = 0u; i < 8; i++) { // unrolled
    w[i] = weights[quad][row + 16u * i];
  }
  for (var j = 0u; j < 8; j++) { // unrolled
    let x = activations[quad][sample + 16u * j];
    for (var i = 0u; i < 8; i++) { // unrolled
      sums[j][i] = fma(w[i].w, x.w, fma(w[i].z, x.z, fma(w[i].y, x.y, fma(w[i].x, x.x, sums[j][i]))));
    }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, THREADS);
  let share = shareOf(panel.firstWorkgroup + id.x, SIDE, SIDE);
  let firstRow = share.firstRow;
  let firstSample = share.firstSample;
  let line = thread % SIDE;
  let firstQuad = thread / SIDE * FETCHES;

  let start = share.firstRecord * RECORD_SIZE;
  let end = min(share.endRecord * RECORD_SIZE, panel.cols);
  fetch(firstRow + line, firstSample + line, start + 4u * firstQuad);
  for (var col = start; col < end; col += 4u * STEP_QUADS) {
    workgroupBarrier();
    for (var quad = 0u; quad < FETCHES; quad++) { // unrolled
      weights[firstQuad + quad][line] = nextWeights[quad];
      activations[firstQuad + quad][line] = nextActivations[quad];
    }
    workgroupBarrier();
    fetch(firstRow + line, firstSample + line, col + 4u * (STEP_QUADS + firstQuad));
    for (var quad = 0u; quad < STEP_QUADS; quad++) { // unrolled if ON_HARDWARE
      addQuad(quad, thread % 16u, thread / 16u);
    }
  }

  var finished = sums; // A copy, so that `sums` stays in registers even if these loops stay loops.
  for (var j = 0u; j < 8; j++) { // unrolled if ON_HARDWARE
    for (var i = 0u; i < 8; i++) { // unrolled if ON_HARDWARE
      let sample = firstSample + thread / 16u + 16u * j;
      storeSum(share.split, sample, firstRow + thread % 16u + 16u * i, finished[j][i]);
    }
  }
}
