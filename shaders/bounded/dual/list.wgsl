// Turns the marks of outliers into a list of their positions. A thread owns 8 words of marks. The
// first dispatch counts those of each workgroup; the second, with LISTS, is told where each starts.

// include bounded/scan

struct Params { firstWorkgroup: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> marks: array<u32>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> list: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let run = params.firstWorkgroup + group.x;
  let first = 8u * (128u * run + thread);
  var count = 0u;
  for (var i = 0u; i < 8; i++) { // unrolled
    count += countOneBits(marks[first + i]);
  }
  let counts = scan(0u, thread, count);
  if (!LISTS) {
    if (thread == 0u) { list[run] = counts.total; }
    return;
  }
  var at = starts[run] + counts.before;
  for (var word = first; word < first + 8u && count > 0u; word++) {
    for (var bits = marks[word]; bits != 0u; bits &= bits - 1u) {
      list[at] = 32u * word + firstTrailingBit(bits);
      at++;
    }
  }
}
