// Encodes in three steps, for every format that has levels. Its `encode` section defines the first
// and the last, which all threads call together:
//
//   fn chooseScales() -> vec2f   stores the block's scales, and returns the thread's scale and offset
//   fn packCodes()               stores the thread's `codes`
//
// The levels' `encode` section defines the step between, `fn roundToCodes(scaling: vec2f)`.
//
// Rounding with feedback needs whole rows, so it runs between two launches: one with CODES_FOLLOW
// that stores the scales, and one with CODES_GIVEN whose input is the codes.
// src/quantize/on_cpu.ts is its twin.

// include quantize/encode
// include quantize/importance

var<private> codes: array<vec4u, QUADS>;
// Whether `chooseScales` has set `codes` too, rounding as the owner does, to match its bytes.
var<private> roundedByOwner: bool;

// Which of the four values from the thread's value i on are in the matrix, and not padding.
fn inMatrix(i: u32) -> vec4<bool> {
  return vec4(0, 1, 2, 3) < vec4(remaining(i));
}

fn encode() {
  if (!CODES_GIVEN) {
    roundToCodes(chooseScales());
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled if ON_HARDWARE
    if (CODES_GIVEN) {
      codes[quad] = vec4u(values[quad]);
    } else if (CODES_FOLLOW) {
      codes[quad] = select(codes[quad], vec4u(), inMatrix(4u * quad));
    }
  }
  packCodes();
}
