// Multiplies by BATCH samples, reading each weight once. A workgroup is LANES threads across the rows
// by SLICES along them, and a thread takes one record of THREAD_ROWS rows at a time. Neighbouring
// threads own neighbouring rows, so their reads of the tiles merge, and they all want the same
// activations, which the workgroup stages in its own memory.
//
// The arithmetic comes from gemv_floats.wgsl or gemv_limbs.wgsl, which define
//
//   fn announce(slice: u32, i: u32, octet: Octet)   tells other threads of the slice's octet i
//   fn stage(slice: u32, i: u32, octet: Octet)      stages it, once all have been announced
//   fn awaitStaging(slice: u32, lane: u32)          returns when all that is staged can be read
//   fn addRecords(slice: u32)                       adds the thread's records to `sums`

// include tensors/record#in-registers
// include matmul/products#input
// include matmul/products#multiply

const THREADS = LANES * SLICES;
const ROWS = LANES * THREAD_ROWS;
const OCTETS = RECORD_SIZE / 8u; // Of each sample.

// Eight activations.
alias Octet = array<vec4f, 2>;

var<workgroup> sliceSums: array<array<array<f32, ROWS>, SLICES>, BATCH>;

var<private> sums: array<array<f32, THREAD_ROWS>, BATCH>;

fn fetch(firstSample: u32, i: u32) -> Octet {
  let sample = firstSample + i / OCTETS;
  let col = places[0].record * RECORD_SIZE + i % OCTETS * 8u;
  return Octet(activationsAt(sample, col), activationsAt(sample, col + 4u));
}

// Loads the thread's records. The threads of a slice stage their activations between them: those are
// asked for first, and are staged while the weights are on their way.
fn prepareRecords(lane: u32, slice: u32, firstSample: u32) {
  var fetched: array<Octet, FETCHES>;
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * LANES < BATCH * OCTETS) {
      fetched[turn] = fetch(firstSample, lane + turn * LANES);
    }
  }
  loadRecords();
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * LANES < BATCH * OCTETS) {
      announce(slice, lane + turn * LANES, fetched[turn]);
    }
  }
  workgroupBarrier();
  for (var turn = 0u; turn < FETCHES; turn++) { // unrolled
    if (lane + turn * LANES < BATCH * OCTETS) {
      stage(slice, lane + turn * LANES, fetched[turn]);
    }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let share = shareOf(panel.firstWorkgroup + id.x, ROWS, BATCH);
  let lane = thread % LANES;
  let slice = thread / LANES;
  prepareLevels(thread, THREADS);

  for (var first = share.firstRecord; first < share.endRecord; first += SLICES) {
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      let row = share.firstRow + lane + i * LANES;
      places[i] = Place(min(row, panel.rows - 1u), min(first + slice, share.endRecord - 1u));
    }
    prepareRecords(lane, slice, share.firstSample);
    awaitStaging(slice, lane);
    if (first + slice < share.endRecord) {
      addRecords(slice);
    }
  }

  for (var sample = 0u; sample < BATCH; sample++) { // unrolled
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      sliceSums[sample][slice][lane + i * LANES] = sums[sample][i];
    }
  }
  workgroupBarrier();
  for (var at = thread; at < BATCH * ROWS; at += THREADS) {
    var sum = 0.0;
    for (var each = 0u; each < SLICES; each++) { // unrolled
      sum += sliceSums[at / ROWS][each][at % ROWS];
    }
    storeSum(share.split, share.firstSample + at / ROWS, share.firstRow + at % ROWS, sum);
  }
}
