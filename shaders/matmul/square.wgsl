// What the kernels for many samples share. A workgroup owns 128 rows by 128 samples, and one thread
// 8 by 8 of them. A line is a row or a sample. The kernel defines
//
//   fn lineOf(corner: u32, i: u32) -> u32   the thread's line i, along either side

// include tensors/record#in-memory
// include matmul/products#multiply

const SIDE = 128u;
const THREADS = 256u;
// The two sides.
const WEIGHTS = 0u;
const ACTIVATIONS = 1u;

var<private> sums: array<array<f32, 8>, 8>;

// A thread's place among 16 by 16. Threads that differ in their lowest bit share their rows, and
// those that differ in the next their samples: such pairs read workgroup memory faster.
fn cornerOf(thread: u32) -> vec2u {
  let alongRows = thread / 2u % 8u + thread / 32u % 2u * 8u;
  return vec2(alongRows, thread % 2u + thread / 16u % 2u * 2u + thread / 64u * 4u);
}

fn storeSquare(share: Share, corner: vec2u) {
  var finished = sums; // A copy, so that `sums` stays in registers even if these loops stay loops.
  for (var j = 0u; j < 8; j++) { // unrolled if ON_HARDWARE
    for (var i = 0u; i < 8; i++) { // unrolled if ON_HARDWARE
      let sample = share.firstSample + lineOf(corner.y, j);
      storeSum(share.split, sample, share.firstRow + lineOf(corner.x, i), finished[j][i]);
    }
  }
}
