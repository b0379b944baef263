// Combines values over the threads of a block. All threads call these together.

var<workgroup> posted: array<vec2f, THREADS>;

// Shows `value` to the other threads of the block, and returns where the block's values start.
fn post(value: vec2f) -> u32 {
  workgroupBarrier();
  posted[thread] = value;
  workgroupBarrier();
  return thread - thread % BLOCK_GROUPS;
}

fn blockPeak(value: vec2f) -> vec2f {
  let start = post(value);
  var peak = vec2f();
  for (var group = 0u; group < BLOCK_GROUPS; group++) { // unrolled
    peak = select(peak, posted[start + group], abs(posted[start + group]) > abs(peak));
  }
  return peak;
}

fn blockSum(value: f32) -> f32 {
  let start = post(vec2(value));
  var sum = 0.0;
  for (var group = 0u; group < BLOCK_GROUPS; group++) { // unrolled
    sum += posted[start + group].x;
  }
  return sum;
}
