// gemv.wgsl in integers, for one sample and a format with an offset. A group's activations are
// rounded to 24-bit multiples of one unit, and cut into three limbs of a byte. Four codes then take
// three packed dot products, and none has to become a float:
//
//   Σ (scale·code + offset)·x = unit·(scale·Σ code·integer + offset·Σ integer)
//
// This errs in proportion to the group's largest weight and largest activation, even if the two
// never meet. So a thread bounds its error as it goes. Where the bound is not small beside the
// groups' sums, as when an outlier meets a weight of zero, it multiplies that record again in f32.

// include matmul/gemv

const TOLERANCE = 0x1p-14f; // A record's worst error, over the magnitudes of its groups' sums.
const LEAST_PEAK = 0x1p-104f; // Keeps the unit a normal number.

// The sum of some integers, and of the distances by which their activations were rounded, in units.
struct Rounded {
  total: i32,
  distance: f32,
}

var<workgroup> peaks: array<array<f32, OCTETS>, SLICES>;
var<workgroup> limbs: array<array<array<vec2u, 3>, OCTETS>, SLICES>; // Each for both of its quads.
var<workgroup> rounded: array<array<Rounded, OCTETS>, SLICES>;

// For each group: its unit, Σ integer, and the least sum in units that keeps the tolerance if its
// largest weight is 1.
var<workgroup> units: array<array<f32, GROUPS>, SLICES>;
var<workgroup> totals: array<array<f32, GROUPS>, SLICES>;
var<workgroup> leastSums: array<array<f32, GROUPS>, SLICES>;

fn announce(slice: u32, i: u32, octet: Octet) {
  let sizes = max(abs(octet[0]), abs(octet[1]));
  peaks[slice][i] = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
}

// The biased exponent of the least unit that keeps the group's integers below 2²³.
fn unitExponent(slice: u32, group: u32) -> u32 {
  var peak = LEAST_PEAK;
  for (var each = 0u; each < GROUP_OCTETS; each++) { // unrolled
    peak = max(peak, peaks[slice][group * GROUP_OCTETS + each]);
  }
  return ((bitcast<u32>(peak) + 1u) >> 23u) - 22u; // The float before a power of two rounds up.
}

// The low, middle and high bytes of four integers. Only the high ones have a sign.
fn limbsOf(integers: vec4i) -> vec3u {
  let bits = bitcast<vec4u>(integers);
  return vec3(pack4xU8(bits), pack4xU8(bits >> vec4(8u)), pack4xU8(bits >> vec4(16u)));
}

fn stage(slice: u32, i: u32, octet: Octet) {
  let inverseUnit = bitcast<f32>((254u - unitExponent(slice, i / GROUP_OCTETS)) << 23u);
  let front = octet[0] * inverseUnit;
  let back = octet[1] * inverseUnit;
  let integers = array(vec4i(round(front)), vec4i(round(back)));
  for (var limb = 0u; limb < 3; limb++) { // unrolled
    limbs[slice][i][limb] = vec2(limbsOf(integers[0])[limb], limbsOf(integers[1])[limb]);
  }
  let distances = abs(front - round(front)) + abs(back - round(back));
  rounded[slice][i] = Rounded(dot(integers[0] + integers[1], vec4(1)), dot(distances, vec4(1.0)));
}

fn summarize(slice: u32, group: u32) {
  var total = 0;
  var distance = 0.0;
  for (var each = 0u; each < GROUP_OCTETS; each++) { // unrolled
    total += rounded[slice][group * GROUP_OCTETS + each].total;
    distance += rounded[slice][group * GROUP_OCTETS + each].distance;
  }
  units[slice][group] = bitcast<f32>(unitExponent(slice, group) << 23u);
  totals[slice][group] = f32(total);
  // The two terms of the sum may cancel, and are rounded to f32 four times before they do.
  leastSums[slice][group] = (distance + 4.0 * 0x1p-24f * abs(f32(total))) / TOLERANCE;
}

fn awaitStaging(slice: u32, lane: u32) {
  const_assert LANES >= GROUPS;
  workgroupBarrier();
  if (lane < GROUPS) {
    summarize(slice, lane);
  }
  workgroupBarrier();
}

// Σ code·integer
fn integerDot(slice: u32, group: u32) -> f32 {
  var low = 0u;
  var middle = 0u;
  var high = 0;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = group * QUADS + quad;
    let w = codeBytesAt(4u * at);
    low += dot4U8Packed(w, limbs[slice][at / 2u][0][at % 2u]);
    middle += dot4U8Packed(w, limbs[slice][at / 2u][1][at % 2u]);
    high += dot4I8Packed(w, limbs[slice][at / 2u][2][at % 2u]);
  }
  if (HIGHEST * f32(GROUP_SIZE) < 256.0) {
    return f32(65536 * high + i32(256u * middle + low)); // It fits, which saves a conversion.
  }
  return fma(f32(high), 65536.0, f32(256u * middle + low));
}

// The record's product with each weight decoded first.
fn sumInFloats() -> f32 {
  unloadRecord();
  let start = place.record * RECORD_SIZE;
  var sum = 0.0;
  for (var group = 0u; group * GROUP_SIZE < min(RECORD_SIZE, panel.cols - start); group++) {
    for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
      let i = group * GROUP_SIZE + 4u * quad;
      sum += dot(valuesAt(i), activationsAt(0u, start + i));
    }
  }
  return sum;
}

fn addRecords(slice: u32) {
  const_assert THREAD_ROWS == 1u;
  turnTo(0u);
  var sum = 0.0;
  var margin = 0.0; // By how much the groups' sums exceed the least that the tolerance allows.
  for (var group = 0u; group < GROUPS; group++) { // unrolled if ON_HARDWARE
    let unit = units[slice][group];
    let scaling = scalingAt(group * GROUP_SIZE);
    let groupSum = fma(scaling.x, integerDot(slice, group), scaling.y * totals[slice][group]);
    let largestWeight = max(abs(scaling.y), abs(fma(scaling.x, HIGHEST, scaling.y)));
    sum = fma(unit, groupSum, sum);
    margin = fma(unit, fma(-largestWeight, leastSums[slice][group], abs(groupSum)), margin);
  }
  // As bits, the negative numbers, the infinities and NaN all lie above the largest float.
  if (bitcast<u32>(margin) > 0x7f7fffffu) {
    sum = sumInFloats();
  }
  sums[0][0] += sum;
}
