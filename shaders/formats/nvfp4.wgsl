// nvfp4: four scales in E4M3, then for each group 8 bytes of nibbles that index a table.

// section scales
// Half of what a byte stands for, since the table is doubled. ggml reads NaN as zero.
fn scaleOf(byte: u32) -> f32 {
  return select(128.0 * unpack2x16float((byte & 127u) << 7u).x, 0.0, byte == 127u);
}

// section decode
// include common/e2m1
// include formats/nvfp4#scales

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(scaleOf(bitFieldAt(block + i / 16u, 0u, 8u)), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  return doubledFloats(striped(block + 4u, 8u, 4u, i));
}

// section encode
// include common/fp8#round
// include formats/nvfp4#scales
// include quantize/search

fn chooseScales() -> vec2f {
  if (peakMagnitude() > bitcast<u32>(6f * 464f)) {
    reportOverflow();
  }
  prepareSearch();
  let usual = i32(toFp8(bitcast<f32>(peakMagnitude()) / 6.0, 3u));
  var best = Fit(0.0, 0.0, NO_FIT);
  var chosen = 0u;
  for (var step = 0; step < 12; step++) {
    let byte = u32(clamp(usual + (step + 4) % 12 - 4, 0, 126));
    let error = errorOf(scaleOf(byte), 0.0);
    if (error < MARGIN * best.error) {
      best = Fit(scaleOf(byte), 0.0, error);
      chosen = byte;
    }
  }
  putBitField(first / 16u, 0u, 8u, chosen);
  return vec2(best.scale, 0.0);
}

fn packCodes() {
  putCodes(4u, 8u, 4u, 0u);
}
