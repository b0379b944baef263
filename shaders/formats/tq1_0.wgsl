// tq1_0: runs of 32, 16 and 4 bytes whose digits in base 3 are striped codes, then an f16 scale.

// section digits
// The byte that holds value i, and which of its digits that is, counting from the highest.
fn digitPlace(i: u32) -> vec2u {
  let later = select(vec2(48u + i % 4u, i / 4u % 4u), vec2(32u + i % 16u, (i / 16u + 6u) % 8u), i < 240u);
  return select(later, vec2(i % 32u, i / 32u), i < 160u);
}

fn powerOfThree(exponent: u32) -> u32 {
  return select((0x1b090301u >> (exponent % 4u * 8u)) & 255u, 81u, exponent == 4u);
}

// section decode
// include formats/tq1_0#digits

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(halfAt(block + 52u), 0.0);
}

// Two bytes at a time. A digit comes out at the bits that are worth 1 and 2 in an f16 of 4.
fn levels(block: u32, i: u32) -> vec4f {
  let at = digitPlace(i);
  let word = wordAt(block + at.x);
  let bytes = vec2(word, word >> 8u) & vec2(0x00ff00ffu);
  let fractions = (bytes * powerOfThree(at.y)) & vec2(0x00ff00ffu);
  let halves = ((3u * fractions) & vec2(0x03000300u)) | vec2(0x44004400u + panel.zero);
  return vec4(unpack2x16float(halves.x), unpack2x16float(halves.y)).xzyw - 5.0;
}

// section encode
// include formats/tq1_0#digits
// include quantize/shrinking

const CODE_WORDS = 13u;

// Each byte is the number that its five digits spell.
var<workgroup> numbers: array<array<atomic<u32>, CODE_WORDS>, RECORDS>;

fn chooseScales() -> vec2f {
  return chooseByShrinking(52u, 0.93);
}

// Digits cannot be joined later as bits can, so the padding's wait for the codes that follow.
fn packCodes() {
  if (CODES_FOLLOW) {
    return;
  }
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let at = digitPlace(first + 4u * quad);
    let digits = packed(select(vec4(ZERO_CODE), codes[quad], inMatrix(4u * quad)), 8u);
    atomicAdd(&numbers[thread / GROUPS][at.x / 4u], digits * powerOfThree(4u - at.y));
  }
  workgroupBarrier();
  for (var word = thread % GROUPS; word < CODE_WORDS; word += GROUPS) {
    let four = vec4(atomicLoad(&numbers[thread / GROUPS][word])) >> vec4(0u, 8u, 16u, 24u);
    putBits(32u * word, packed((256u * (four & vec4(255u)) + 242u) / 243u, 8u));
  }
}
