// Multiplies by BATCH samples, reading each weight once. A workgroup owns ROWS rows and takes
// SLICES records of each at a time, one thread to a record. Neighbouring threads own neighbouring
// rows, so their reads of the tiles merge, and they all want the same activations, which the
// workgroup stages in its own memory.
//
// The arithmetic comes from gemv_floats.wgsl or gemv_limbs.wgsl, which define
//
//   fn announce(slice: u32, i: u32, octet: Octet)   tells other threads of the slice's octet i
//   fn stage(slice: u32, i: u32, octet: Octet)      stages it, once all have been announced
//   fn awaitStaging(slice: u32, lane: u32)          returns when all that is staged can be read
//   fn addRecord(slice: u32)                        adds the thread's record to `sums`

// include tensors/record#in-registers
// include matmul/products#multiply

const THREADS = ROWS * SLICES;
const OCTETS = RECORD_SIZE / 8u; // Of each sample.

// Eight activations.
alias Octet = array<vec4f, 2>;

var<workgroup> sliceSums: array<array<f32, THREADS>, BATCH>;

var<private> sums: array<f32, BATCH>;

fn fetch(firstSample: u32, i: u32) -> Octet {
  let sample = firstSample + i / OCTETS;
  let col = place.record * RECORD_SIZE + i % OCTETS * 8u;
  return Octet(activationsAt(sample, col), activationsAt(sample, col + 4u));
}

// Loads the thread's record. The threads of a slice stage its activations between them: those are
// asked for first, and are staged while the weights are on their way.
fn prepareRecord(lane: u32, slice: u32, firstSample: u32) {
  var fetched: array<Octet, FETCHES>;
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * ROWS < BATCH * OCTETS) {
      fetched[turn] = fetch(firstSample, lane + turn * ROWS);
    }
  }
  loadRecord();
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * ROWS < BATCH * OCTETS) {
      announce(slice, lane + turn * ROWS, fetched[turn]);
    }
  }
  workgroupBarrier();
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * ROWS < BATCH * OCTETS) {
      stage(slice, lane + turn * ROWS, fetched[turn]);
    }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let share = shareOf(panel.firstWorkgroup + id.x, ROWS, BATCH);
  let lane = thread % ROWS;
  let slice = thread / ROWS;
  let row = share.firstRow + lane;
  prepareLevels(thread, THREADS);

  for (var first = share.firstRecord; first < share.endRecord; first += SLICES) {
    place = Place(min(row, panel.rows - 1u), min(first + slice, share.endRecord - 1u));
    prepareRecord(lane, slice, share.firstSample);
    awaitStaging(slice, lane);
    if (first + slice < share.endRecord) {
      addRecord(slice);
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
