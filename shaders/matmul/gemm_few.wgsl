// Multiplies by SAMPLES samples at once. A thread decodes a group of THREAD_ROWS rows straight into
// registers, so that each weight serves every sample, and each staged activation every row.
// A workgroup is LANES threads across the rows by SLICES along them, which take the groups in turn.

// include tensors/record#in-memory
// include matmul/products#input
// include matmul/products#multiply

const THREADS = LANES * SLICES;
const ROWS = LANES * THREAD_ROWS;
const TURN_QUADS = SLICES * QUADS; // Of each sample.

// The spare quad starts each slice in another bank.
var<workgroup> staged: array<array<vec4f, SAMPLES * QUADS + 1u>, SLICES>;
var<workgroup> sliceSums: array<array<f32, ROWS>, SLICES>;

var<private> sums: array<array<f32, THREAD_ROWS>, SAMPLES>;

fn stage(thread: u32, firstSample: u32, col: u32) {
  for (var fetch = 0u; fetch < FETCHES; fetch++) { // unrolled if ON_HARDWARE
    let sample = (thread + fetch * THREADS) / TURN_QUADS;
    let quad = (thread + fetch * THREADS) % TURN_QUADS;
    if (sample < SAMPLES) {
      let x = activationsAt(firstSample + sample, col + 4u * quad);
      staged[quad / QUADS][sample * QUADS + quad % QUADS] = x;
    }
  }
}

fn addGroup(slice: u32, firstRow: u32, col: u32) {
  var scalings: array<vec2f, THREAD_ROWS>;
  for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
    scalings[i] = scalingAt(moveTo(firstRow + i * LANES, col, GROUP_SIZE));
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    var w: array<vec4f, THREAD_ROWS>;
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      let first = moveTo(firstRow + i * LANES, col, GROUP_SIZE);
      w[i] = scaled(levelsAt(first + 4u * quad), scalings[i]);
    }
    for (var sample = 0u; sample < SAMPLES; sample++) { // unrolled
      let x = staged[slice][sample * QUADS + quad];
      for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
        sums[sample][i] = plusDot(sums[sample][i], w[i], x);
      }
    }
  }
}

fn storeRows(thread: u32, share: Share, sample: u32) {
  for (var row = thread; row < ROWS; row += THREADS) {
    var sum = 0.0;
    for (var slice = 0u; slice < SLICES; slice++) { // unrolled if ON_HARDWARE
      sum += sliceSums[slice][row];
    }
    storeSum(share.split, share.firstSample + sample, share.firstRow + row, sum);
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, THREADS);
  let share = shareOf(panel.firstWorkgroup + id.x, ROWS, SAMPLES);
  let lane = thread % LANES;
  let slice = thread / LANES;

  let end = min(share.endRecord * RECORD_SIZE, panel.cols);
  for (var col = share.firstRecord * RECORD_SIZE; col < end; col += 4u * TURN_QUADS) {
    stage(thread, share.firstSample, col);
    workgroupBarrier();
    if (col + slice * GROUP_SIZE < end) {
      addGroup(slice, share.firstRow + lane, col + slice * GROUP_SIZE);
    }
    workgroupBarrier();
  }

  var finished = sums; // A copy, so that `sums` stays in registers even if this loop stays a loop.
  for (var sample = 0u; sample < SAMPLES; sample++) { // unrolled if ON_HARDWARE
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      sliceSums[slice][lane + i * LANES] = finished[sample][i];
    }
    workgroupBarrier();
    storeRows(thread, share, sample);
    workgroupBarrier();
  }
}
