// Floats with an integer exponent of their own. A GPU may flush subnormals and assume that nothing
// is infinite, so values are taken apart from their bits, and scaled only by powers of two.

// The number fraction · 2^(exponent − 150).
struct Wide {
  fraction: f32,
  exponent: i32,
}

const SIGN_BIT = 0x80000000u;

fn isFinite(bits: u32) -> bool {
  return (bits & 0x7f800000u) != 0x7f800000u;
}

fn widen(bits: u32) -> Wide {
  let exponent = (bits >> 23u) & 0xffu;
  let fraction = f32((bits & 0x7fffffu) | select(0u, 0x800000u, exponent > 0u));
  return Wide(select(fraction, -fraction, bits >= SIGN_BIT), i32(max(exponent, 1u)));
}

// The fraction that `value` has at another exponent.
fn fractionAt(value: Wide, exponent: i32) -> f32 {
  return value.fraction * bitcast<f32>(clamp(value.exponent - exponent + 127, 0, 254) << 23u);
}

fn subtract(a: Wide, b: Wide) -> Wide {
  let exponent = max(a.exponent, b.exponent);
  return Wide(fractionAt(a, exponent) - fractionAt(b, exponent), exponent);
}

// An integer that grows with the magnitude: an f32's bits, with a ninth for the exponent.
fn magnitudeRank(value: Wide) -> u32 {
  let rank = bitcast<u32>(abs(value.fraction)) + (u32(value.exponent) << 23u);
  return select(rank, 0u, value.fraction == 0.0);
}

// The exponent at which the magnitude of this rank has a fraction between 1 and 2.
fn exponentOfRank(rank: u32) -> i32 {
  return i32(rank >> 23u) - 127;
}

// An integer that grows with the signed value of an f32.
fn valueRank(bits: u32) -> u32 {
  return select(bits | SIGN_BIT, ~bits, bits >= SIGN_BIT);
}

fn bitsOfValueRank(rank: u32) -> u32 {
  return select(~rank, rank & ~SIGN_BIT, rank >= SIGN_BIT);
}
