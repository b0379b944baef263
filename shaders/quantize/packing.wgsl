// The ways in which ggml packs scales and codes into a block. src/formats/ggml/block.ts is its twin.

fn putBitField(byte: u32, shift: u32, bits: u32, value: u32) {
  putBits(8u * byte + shift, value & ((1u << bits) - 1u));
}

// Item i of one of ggml's striped arrays.
fn putStripedItem(start: u32, lanes: u32, bits: u32, i: u32, value: u32) {
  let bit = i / lanes * bits;
  putBitField(start + lanes * (bit / 8u) + i % lanes, bit % 8u, bits, value);
}

// Stores `bits` bits of each code, from bit `lowBit` up, in a striped array of four lanes or more.
fn putCodes(start: u32, lanes: u32, bits: u32, lowBit: u32) {
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    let i = first + 4u * quad;
    let bit = i / lanes * bits;
    let word = packed((codes[quad] >> vec4(lowBit)) & vec4((1u << bits) - 1u), 8u);
    putBits(8u * (start + lanes * (bit / 8u) + i % lanes), word << (bit % 8u));
  }
}

// Stores one bit of each code in a plain array of bits.
fn putCodeBits(start: u32, bit: u32) {
  var word = 0u;
  for (var quad = 0u; quad < QUADS; quad++) { // unrolled
    word |= packed((codes[quad] >> vec4(bit)) & vec4(1u), 1u) << (4u * quad);
  }
  putBits(8u * start + first, word);
}

// Reports the block's value of largest magnitude as the cause of an overflow.
fn reportOverflow() {
  let start = column - first;
  var peak = place.row * panel.cols + start;
  let end = peak + min(BLOCK_SIZE, panel.cols - start);
  for (var index = peak; index < end; index++) {
    if (magnitudeOf(floatAt(index)) > magnitudeOf(floatAt(peak))) {
      peak = index;
    }
  }
  report(OVERFLOW, peak);
}

fn putHalf(byte: u32, value: f32) {
  if (overflowsHalf(value)) {
    reportOverflow();
  }
  putBits(8u * byte, toHalf(value));
}
