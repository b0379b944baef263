// mxfp4: a byte of exponent, then 16 bytes of nibbles that index a table.

// section decode
// include common/e2m1

fn scaling(block: u32, i: u32) -> vec2f {
  let exponent = bitFieldAt(block, 0u, 8u); // 2^(exponent - 128) is subnormal below 2.
  return vec2(bitcast<f32>(select((exponent - 1u) << 23u, 0x200000u << exponent, exponent < 2u)), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return doubledFloats(striped(block + 1u, 16u, 4u, i));
}

// section encode
// include quantize/search
// include quantize/lift

// The search and the rounding run on values scaled so that their peak lies between 8 and 16.
fn chooseScales() -> vec2f {
  let lifted = select(0, 80, liftIfTiny() > 1.0);
  let power = max(i32(peakMagnitude() >> 23u), 4) - 130;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    values[quad] *= bitcast<f32>((127 - power) << 23u);
  }
  prepareSearch();
  let usual = power - lifted + 128;
  var best = Fit(0.0, 0.0, NO_FIT);
  var chosen = 0;
  for (var i = 1; i <= 3; i++) {
    let exponent = clamp(usual + i % 3 - 1, 0, 252);
    let scale = bitcast<f32>((127 + min(exponent - usual, 30)) << 23u);
    let error = errorOf(scale, 0.0);
    if (error < MARGIN * best.error) {
      best = Fit(scale, 0.0, error);
      chosen = exponent;
    }
  }
  putBits(0u, u32(chosen));
  return vec2(best.scale, 0.0);
}

fn packCodes() {
  putCodes(1u, 16u, 4u, 0u);
}
