// gemv.wgsl in f32: each code becomes a float, and multiplies the activations as they are.

// include matmul/gemv

var<workgroup> staged: array<array<array<vec4f, 2u * OCTETS>, BATCH>, SLICES>;

fn announce(slice: u32, i: u32, octet: Octet) {}

fn stage(slice: u32, i: u32, octet: Octet) {
  staged[slice][i / OCTETS][i % OCTETS * 2u] = octet[0];
  staged[slice][i / OCTETS][i % OCTETS * 2u + 1u] = octet[1];
}

fn awaitStaging(slice: u32, lane: u32) {
  workgroupBarrier();
}

// A scale is applied once, to the group's sum. An offset has to go into each weight: applied to
// Σ x, it would cancel with the scaled sum wherever a large activation meets a weight near zero.
fn addGroup(slice: u32, group: u32) {
  var dots = array<array<f32, THREAD_ROWS>, BATCH>();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = group * QUADS + quad;
    var w: array<vec4f, THREAD_ROWS>;
    for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
      turnTo(i);
      w[i] = select(levelsAt(4u * at), valuesAt(4u * at), HAS_OFFSET);
    }
    for (var sample = 0u; sample < BATCH; sample++) { // unrolled
      let x = staged[slice][sample][at];
      for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
        dots[sample][i] = plusDot(dots[sample][i], w[i], x);
      }
    }
  }
  for (var i = 0u; i < THREAD_ROWS; i++) { // unrolled
    turnTo(i);
    let scale = select(scalingAt(group * GROUP_SIZE).x, 1.0, HAS_OFFSET);
    for (var sample = 0u; sample < BATCH; sample++) { // unrolled
      sums[sample][i] = fma(scale, dots[sample][i], sums[sample][i]);
    }
  }
}

fn addRecords(slice: u32) {
  for (var group = 0u; group < GROUPS; group++) { // unrolled if ON_HARDWARE
    addGroup(slice, group);
  }
}
