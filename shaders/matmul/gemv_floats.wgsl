// gemv.wgsl in f32: each code becomes a float, and multiplies the activations as they are.

// include matmul/gemv

var<workgroup> staged: array<array<array<vec4f, 2u * OCTETS>, BATCH>, SLICES>;
var<workgroup> octetSums: array<array<array<f32, OCTETS>, BATCH>, SLICES>;

fn announce(slice: u32, i: u32, octet: Octet) {}

fn stage(slice: u32, i: u32, octet: Octet) -> Octet {
  staged[slice][i / OCTETS][i % OCTETS * 2u] = octet[0];
  staged[slice][i / OCTETS][i % OCTETS * 2u + 1u] = octet[1];
  if (HAS_OFFSET) {
    octetSums[slice][i / OCTETS][i % OCTETS] = dot(octet[0] + octet[1], vec4(1.0));
  }
  return Octet();
}

fn awaitStaging() -> bool {
  workgroupBarrier();
  return false;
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
