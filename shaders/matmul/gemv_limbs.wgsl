// gemv.wgsl in integers, for one sample and a format with an offset. A group's activations become
// 24-bit multiples of one unit, cut into three limbs of a byte. Four codes then take three packed
// dot products, and none has to become a float.
//
// The largest activation of a group sets the unit. An outlier leaves its neighbours few bits, which
// shows if its own weights are zero. The workgroup then makes another pass with what rounding left.

// include matmul/gemv

const LEAST_PEAK = 0x1p-104f; // Keeps the unit a normal number.
const OUTLIER = 1024.0; // So many times the peak of another quad, which then still has 13 bits.

var<workgroup> peaks: array<array<f32, OCTETS>, SLICES>;
var<workgroup> units: array<array<f32, GROUPS>, SLICES>;
var<workgroup> limbs: array<array<array<vec2u, 3>, OCTETS>, SLICES>; // Each for both of its quads.
var<workgroup> octetSums: array<array<f32, OCTETS>, SLICES>; // In units.
var<workgroup> lastPassWithOutlier: atomic<u32>;

var<private> passNumber = 1u;

fn quadPeaks(octet: Octet) -> vec2f {
  let a = abs(octet[0]);
  let b = abs(octet[1]);
  return vec2(max(max(a.x, a.y), max(a.z, a.w)), max(max(b.x, b.y), max(b.z, b.w)));
}

fn announce(slice: u32, i: u32, octet: Octet) {
  peaks[slice][i] = max(quadPeaks(octet).x, quadPeaks(octet).y);
}

// Rounds to 24 bits with a sign. Unlike a clamp, it lets a NaN or an infinity through.
fn nearestIntegers(values: vec4f) -> vec4f {
  let nearest = round(values);
  return select(nearest, vec4(0x1p23f - 1.0), nearest == vec4(0x1p23f));
}

// The low, middle and high bytes of four integers. Only the high ones have a sign.
fn limbsOf(integers: vec4f) -> vec3u {
  let bits = bitcast<vec4u>(vec4i(integers));
  return vec3(pack4xU8(bits), pack4xU8(bits >> vec4(8u)), pack4xU8(bits >> vec4(16u)));
}

fn stage(slice: u32, i: u32, octet: Octet) -> Octet {
  let group = i / GROUP_OCTETS;
  var peak = LEAST_PEAK;
  for (var each = 0u; each < GROUP_OCTETS; each++) { // unrolled
    peak = max(peak, peaks[slice][group * GROUP_OCTETS + each]);
  }
  let own = quadPeaks(octet);
  if (peak > LEAST_PEAK && any((own > vec2f()) & (own < vec2(peak / OUTLIER)))) {
    atomicStore(&lastPassWithOutlier, passNumber);
  }

  let exponent = (bitcast<u32>(peak) >> 23u) - 22u;
  let unit = bitcast<f32>(exponent << 23u);
  let inverse = bitcast<f32>((254u - exponent) << 23u);
  let front = nearestIntegers(octet[0] * inverse);
  let back = nearestIntegers(octet[1] * inverse);
  for (var limb = 0u; limb < 3; limb++) { // unrolled
    limbs[slice][i][limb] = vec2(limbsOf(front)[limb], limbsOf(back)[limb]);
  }
  octetSums[slice][i] = dot(front + back, vec4(1.0)); // It also carries a NaN to the result.
  if (i % GROUP_OCTETS == 0u) {
    units[slice][group] = unit;
  }
  return Octet(octet[0] - front * unit, octet[1] - back * unit);
}

fn awaitStaging() -> bool {
  let again = workgroupUniformLoad(&lastPassWithOutlier) == passNumber;
  passNumber++;
  return again;
}

fn addGroup(slice: u32, group: u32) {
  var low = 0u;
  var middle = 0u;
  var high = 0;
  var total = 0.0;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = group * QUADS + quad;
    let w = codeBytesAt(4u * at);
    low += dot4U8Packed(w, limbs[slice][at / 2u][0][at % 2u]);
    middle += dot4U8Packed(w, limbs[slice][at / 2u][1][at % 2u]);
    high += dot4I8Packed(w, limbs[slice][at / 2u][2][at % 2u]);
    if (quad % 2u == 0u) {
      total += octetSums[slice][at / 2u];
    }
  }
  let dots = fma(f32(high), 65536.0, f32(256u * middle + low));
  let scaling = scalingAt(group * GROUP_SIZE);
  sums[0] = fma(units[slice][group], fma(scaling.x, dots, scaling.y * total), sums[0]);
}
