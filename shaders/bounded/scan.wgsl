// Prefix sums over a workgroup of 128 threads, with one barrier. A kernel may scan twice, with
// `round` 0 and then 1.

var<workgroup> scanItems: array<u32, 256>;
var<workgroup> scanEighths: array<atomic<u32>, 32>;

struct Scan { before: u32, total: u32 }

fn scan(round: u32, thread: u32, item: u32) -> Scan {
  scanItems[128u * round + thread] = item;
  atomicAdd(&scanEighths[16u * round + thread / 8u], item);
  workgroupBarrier();
  var sums = Scan(0u, 0u);
  for (var i = 0u; i < 16; i++) { // unrolled
    if (i == thread / 8u) { sums.before = sums.total; }
    sums.total += atomicLoad(&scanEighths[16u * round + i]);
  }
  for (var i = 0u; i < 7; i++) { // unrolled
    sums.before += select(0u, scanItems[128u * round + (thread & ~7u) + i], i < thread % 8u);
  }
  return sums;
}
