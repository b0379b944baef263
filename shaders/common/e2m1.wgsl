// The levels of mxfp4 and nvfp4, which are twice the floats of E2M1. Moving a code's bits into an
// f16 takes fewer instructions than reading the table. That f16 is the level over 2¹⁵, and the
// least is a subnormal, as many of ggml's scales are.

// The levels of four striped codes.
fn doubledFloats(codes: Codes) -> vec4f {
  let bytes = movedTo(codes, 0u) & 0x0f0f0f0fu;
  // A code goes to bits 9 to 12 of a half, from where the addition carries its sign up to bit 15.
  let even = unpack2x16float(((bytes << 9u) + 0x70007000u) & 0x8e008e00u);
  let odd = unpack2x16float(((bytes << 1u) + 0x70007000u) & 0x8e008e00u);
  // The table has no negative zero, and adding a zero that the compiler cannot know removes it.
  return fma(vec4(even.x, odd.x, even.y, odd.y), vec4(0x1p15f), vec4(bitcast<f32>(panel.zero)));
}
