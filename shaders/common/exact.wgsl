// IEEE arithmetic in integers. GPUs divide inexactly, flush subnormals and optimise conversions
// away, so whatever must match the CPU bit for bit goes through here. Inputs are finite.

const SIGN = 0x80000000u;
const MAGNITUDE = 0x7fffffffu;
const INFINITY = 0x7f800000u;
const HALF_INFINITY = 0x7c00u;

// The bits of |value|. They order as the magnitudes do, subnormals included.
fn magnitudeOf(value: f32) -> u32 {
  return bitcast<u32>(value) & MAGNITUDE;
}

// value / 2^count to nearest, ties to even, for a value below 2^31 and a positive count.
fn shiftRounding(value: u32, count: u32) -> u32 {
  let by = min(count, 31u);
  let rounded = (value + (1u << (by - 1u)) - 1u + ((value >> by) & 1u)) >> by;
  return select(rounded, 0u, count > 31u);
}

// |value| = significand·2^exponent, with bit 23 the significand's highest.
struct Parts {
  significand: u32,
  exponent: i32,
}

fn partsOf(value: f32) -> Parts {
  let biased = magnitudeOf(value) >> 23u;
  let significand = magnitudeOf(value) - ((max(biased, 1u) - 1u) << 23u);
  let gap = countLeadingZeros(significand) - 8u;
  return Parts(significand << gap, i32(max(biased, 1u)) - 150 - i32(gap));
}

// The f32 nearest to ±significand·2^exponent. The significand is zero or has 26 to 31 bits, the
// lowest of them set if anything was dropped below it.
fn nearestFloat(sign: u32, significand: u32, exponent: i32) -> f32 {
  let top = 31 - i32(countLeadingZeros(significand));
  let biased = top + exponent + 127;
  let kept = shiftRounding(significand, u32(max(top - 23, -149 - exponent)));
  let magnitude = min((u32(clamp(biased, 1, 256) - 1) << 23u) + kept, INFINITY);
  return bitcast<f32>((sign & SIGN) | select(magnitude, 0u, significand == 0u));
}

fn multiply(left: f32, right: f32) -> f32 {
  let a = partsOf(left);
  let b = partsOf(right);
  let upper = vec2(a.significand, b.significand) >> vec2(12u);
  let lower = vec2(a.significand, b.significand) & vec2(0xfffu);
  let middle = upper.x * lower.y + lower.x * upper.y;
  let low = ((middle & 0xfffu) << 12u) + lower.x * lower.y;
  let high = upper.x * upper.y + (middle >> 12u);
  let product = ((high << 6u) + (low >> 18u)) | u32((low & 0x3ffffu) != 0u);
  let sign = bitcast<u32>(left) ^ bitcast<u32>(right);
  return nearestFloat(sign, product, a.exponent + b.exponent + 18);
}

// The hardware's quotient is near enough that the remainder fits a word, and that corrects it.
// Dividing by zero gives zero.
fn divide(dividend: f32, divisor: f32) -> f32 {
  let a = partsOf(dividend);
  let b = partsOf(divisor);
  let by = max(b.significand, 1u);
  let estimate = u32(f32(a.significand) / f32(by) * 0x1p26f);
  let remainder = bitcast<i32>((a.significand << 26u) - estimate * by);
  var correction = i32(round(f32(remainder) / f32(by)));
  let rest = remainder - correction * i32(by);
  correction -= i32(rest < 0);
  let quotient = u32(i32(estimate) + correction) | u32(rest != 0);
  let sign = bitcast<u32>(dividend) ^ bitcast<u32>(divisor);
  return nearestFloat(sign, select(quotient, 0u, b.significand == 0u), a.exponent - b.exponent - 26);
}

// The bits of the nearest f16. Infinities and NaN stay what they are.
fn toHalf(value: f32) -> u32 {
  let magnitude = magnitudeOf(value);
  var half = shiftRounding((magnitude & 0x7fffffu) | 0x800000u, 126u - (magnitude >> 23u));
  if (magnitude >= 0x38800000u) {
    half = min(shiftRounding(magnitude - 0x38000000u, 13u), HALF_INFINITY);
  }
  return ((bitcast<u32>(value) & SIGN) >> 16u) | select(half, 0x7e00u, magnitude > INFINITY);
}

fn fromHalf(bits: u32) -> f32 {
  return unpack2x16float(bits).x;
}

fn overflowsHalf(value: f32) -> bool {
  return magnitudeOf(value) >= bitcast<u32>(65520f);
}

// The nearest f16, short of infinity.
fn nearestHalf(value: f32) -> f32 {
  return fromHalf(toHalf(clamp(value, -65504.0, 65504.0)));
}

// The bits of the nearest bf16. Infinities and NaN stay what they are.
fn toBfloat(value: f32) -> u32 {
  let rounded = ((bitcast<u32>(value) & SIGN) >> 16u) | shiftRounding(magnitudeOf(value), 16u);
  return select(rounded, 0x7fc0u, magnitudeOf(value) > INFINITY);
}
