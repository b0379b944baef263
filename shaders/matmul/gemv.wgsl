// Multiplies by BATCH samples, reading each weight once. A workgroup owns ROWS rows and takes
// SLICES records of each at a time, one thread to a record. Neighbouring threads own neighbouring
// rows, so their reads of the tiles merge, and they all want the same activations, which the
// workgroup stages in its own memory.

// include tensors/record#in-registers
// include matmul/products#multiply

const THREADS = ROWS * SLICES;
const OCTETS = RECORD_SIZE / 8u; // Activations are fetched and summed in eights.

var<workgroup> staged: array<array<array<vec4f, 2u * OCTETS>, BATCH>, SLICES>;
var<workgroup> octetSums: array<array<array<f32, OCTETS>, BATCH>, SLICES>;
var<workgroup> sliceSums: array<array<f32, THREADS>, BATCH>;

var<private> fetched: array<array<vec4f, 2>, FETCHES>;
var<private> sums: array<f32, BATCH>;

// The threads of a slice fetch that slice's activations between them.
fn fetch(lane: u32, firstSample: u32) {
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    let i = lane + turn * ROWS;
    let col = place.record * RECORD_SIZE + i % OCTETS * 8u;
    if (i < BATCH * OCTETS) {
      fetched[turn][0] = activationsAt(firstSample + i / OCTETS, col);
      fetched[turn][1] = activationsAt(firstSample + i / OCTETS, col + 4u);
    }
  }
}

fn stage(lane: u32, slice: u32) {
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    let i = lane + turn * ROWS;
    if (i < BATCH * OCTETS) {
      staged[slice][i / OCTETS][i % OCTETS * 2u] = fetched[turn][0];
      staged[slice][i / OCTETS][i % OCTETS * 2u + 1u] = fetched[turn][1];
      if (HAS_OFFSET) {
        octetSums[slice][i / OCTETS][i % OCTETS] = dot(fetched[turn][0] + fetched[turn][1], vec4(1.0));
      }
    }
  }
}

// Σ (scale·level + offset)·x = scale·Σ level·x + offset·Σ x
fn addGroup(slice: u32, group: u32) {
  var dots = array<f32, BATCH>();
  var totals = array<f32, BATCH>();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = group * QUADS + quad;
    let w = levelsAt(4u * at);
    for (var sample = 0u; sample < BATCH; sample++) { // unrolled
      let x = staged[slice][sample][at];
      dots[sample] = fma(w.w, x.w, fma(w.z, x.z, fma(w.y, x.y, fma(w.x, x.x, dots[sample]))));
      if (HAS_OFFSET && quad % 2u == 0u) {
        totals[sample] += octetSums[slice][sample][at / 2u];
      }
    }
  }
  let scaling = scalingAt(group * GROUP_SIZE);
  for (var sample = 0u; sample < BATCH; sample++) { // unrolled
    sums[sample] = fma(scaling.x, dots[sample], sums[sample]);
    if (HAS_OFFSET) {
      sums[sample] = fma(scaling.y, totals[sample], sums[sample]);
    }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let share = shareOf(part.firstWorkgroup + id.x, ROWS, BATCH);
  let lane = thread % ROWS;
  let slice = thread / ROWS;
  let row = share.firstRow + lane;
  prepareGrid(thread, THREADS);

  for (var first = share.firstRecord; first < share.endRecord; first += SLICES) {
    // The activations are asked for first, and are staged while the weights are on their way.
    place = Place(min(row, part.rows - 1u), min(first + slice, share.endRecord - 1u));
    fetch(lane, share.firstSample);
    loadRecord();
    workgroupBarrier();
    stage(lane, slice);
    workgroupBarrier();
    if (first + slice < share.endRecord) {
      for (var group = 0u; group < GROUPS; group++) { // unrolled if ON_HARDWARE
        addGroup(slice, group);
      }
    }
  }

  for (var sample = 0u; sample < BATCH; sample++) { // unrolled
    sliceSums[sample][thread] = sums[sample];
  }
  workgroupBarrier();
  for (var sample = slice; sample < BATCH; sample += SLICES) {
    var sum = 0.0;
    for (var each = 0u; each < SLICES; each++) { // unrolled
      sum += sliceSums[sample][each * ROWS + lane];
    }
    storeSum(share.split, share.firstSample + sample, row, sum);
  }
}
