// Multiplies by BATCH samples, reading each weight once. A workgroup owns ROWS rows and takes
// SLICES records of each at a time, one thread to a record. Neighbouring threads own neighbouring
// rows, so their reads of the tiles merge, and they all want the same activations, which the
// workgroup stages in its own memory.

// include tensors/record#in-registers
// include matmul/products#multiply

const THREADS = ROWS * SLICES;

// A group's activations, and then their sum. The odd length also spreads writes over the banks.
alias Staged = array<vec4f, QUADS + 1u>;

var<workgroup> staged: array<array<array<Staged, GROUPS>, BATCH>, SLICES>;
var<workgroup> sliceSums: array<f32, THREADS>;

var<private> sums: array<f32, BATCH>;

fn stage(thread: u32, firstSample: u32, firstRecord: u32) {
  for (var i = thread; i < SLICES * BATCH * GROUPS; i += THREADS) {
    let slice = i / (BATCH * GROUPS);
    let sample = i / GROUPS % BATCH;
    let group = &staged[slice][sample][i % GROUPS];
    let col = (firstRecord + slice) * RECORD_SIZE + i % GROUPS * GROUP_SIZE;
    var sum = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unrolled
      let activations = activationsAt(firstSample + sample, col + 4u * quad);
      (*group)[quad] = activations;
      sum += activations;
    }
    if (HAS_OFFSET) {
      (*group)[QUADS].x = sum.x + sum.y + sum.z + sum.w;
    }
  }
}

// Σ (scale·level + offset)·x = scale·Σ level·x + offset·Σ x
fn addGroup(slice: u32, group: u32) {
  var dots = array<f32, BATCH>();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let w = levelsAt(group * GROUP_SIZE + 4u * quad);
    for (var sample = 0u; sample < BATCH; sample++) { // unrolled
      let x = staged[slice][sample][group][quad];
      dots[sample] = fma(w.w, x.w, fma(w.z, x.z, fma(w.y, x.y, fma(w.x, x.x, dots[sample]))));
    }
  }
  let scaling = scalingAt(group * GROUP_SIZE);
  for (var sample = 0u; sample < BATCH; sample++) { // unrolled
    sums[sample] = fma(scaling.x, dots[sample], sums[sample]);
    if (HAS_OFFSET) {
      sums[sample] = fma(scaling.y, staged[slice][sample][group][QUADS].x, sums[sample]);
    }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareGrid(thread, THREADS);
  let batches = (params.samples + BATCH - 1u) / BATCH;
  let workgroup = part.firstWorkgroup + id.x;
  let firstSample = workgroup % batches * BATCH;
  let split = workgroup / batches % params.splits;
  let row = workgroup / batches / params.splits * ROWS + thread % ROWS;
  let slice = thread / ROWS;

  let end = min((split + 1u) * params.splitRecords, part.records);
  for (var first = split * params.splitRecords; first < end; first += SLICES) {
    // The weights are on their way while the activations are staged.
    place = Place(min(row, part.rows - 1u), min(first + slice, end - 1u));
    loadRecord();
    workgroupBarrier();
    stage(thread, firstSample, first);
    workgroupBarrier();
    if (first + slice < end) {
      for (var group = 0u; group < GROUPS; group++) { // unrolled
        addGroup(slice, group);
      }
    }
  }

  for (var sample = 0u; sample < BATCH; sample++) { // unrolled
    workgroupBarrier();
    sliceSums[thread] = sums[sample];
    workgroupBarrier();
    if (slice == 0u) {
      var sum = 0.0;
      for (var each = 0u; each < SLICES; each++) { // unrolled
        sum += sliceSums[each * ROWS + thread];
      }
      storeSum(split, firstSample + sample, row, sum);
    }
  }
}
