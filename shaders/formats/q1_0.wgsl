// q1_0: an f16 scale, then 128 bits that are set for +1 and clear for −1.

// section decode
fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block), 0.0);
}

// Bits 16 apart become the signs of two f16 ones together, and so two quads share the work.
fn levels(block: u32, i: u32) -> vec4f {
  let moved = vec4(wordAt(block + 2u + i / 32u * 4u)) << (vec4(15u, 14u, 13u, 12u) - i % 16u);
  let pairs = (moved & vec4(0x80008000u)) ^ vec4(0xbc00bc00u + panel.zero);
  let both = mat4x2(
    unpack2x16float(pairs.x),
    unpack2x16float(pairs.y),
    unpack2x16float(pairs.z),
    unpack2x16float(pairs.w),
  );
  return select(transpose(both)[0], transpose(both)[1], i % 32u >= 16u);
}

// section encode
// include quantize/search
// include quantize/across_groups

fn chooseScales() -> vec2f {
  prepareSearch();
  var sums = vec2f();
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let counted = select(vec4f(), weights[quad], inMatrix(4u * quad));
    sums += vec2(dot(counted, abs(values[quad])), total(counted));
  }
  let mean = blockSum(sums.x) * inverseOf(blockSum(sums.y));
  if (first == 0u) {
    putHalf(0u, mean);
  }
  return vec2(nearestHalf(mean), 0.0);
}

fn packCodes() {
  putCodeBits(2u, 0u);
}
