// Writes bit patterns of VALUE_BITS bits to `results`. Two threads may write the two 16-bit halves
// of one word, hence the atomics.

@group(0) @binding(11) var<storage, read_write> results: array<atomic<u32>>;

fn storeHalf(i: u32, half: u32) {
  let shift = 16u * (i % 2u);
  atomicAnd(&results[i / 2u], ~(0xffffu << shift));
  atomicOr(&results[i / 2u], (half & 0xffffu) << shift);
}

fn storeValue(i: u32, bits: Word) {
  let halves = halvesOf(bits);
  if (VALUE_BITS == 16u) {
    storeHalf(i, halves.x);
  } else if (VALUE_BITS == 32u) {
    atomicStore(&results[i], halves.x);
  } else {
    atomicStore(&results[2u * i], halves.x);
    atomicStore(&results[2u * i + 1u], halves.y);
  }
}
