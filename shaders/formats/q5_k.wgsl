// q5_k: q4_k's 16 bytes of scales, 32 bytes of fifth bits, then 128 bytes of nibbles.

// section decode
// include tensors/record#from-codes
// include formats/q4_k#read-scales

fn codes(block: u32, i: u32) -> Codes {
  return joined(striped(block + 48u, 32u, 4u, i), striped(block + 16u, 32u, 1u, i));
}

// section encode
// include formats/q4_k#choose-scales

fn packCodes() {
  putCodes(48u, 32u, 4u, 0u);
  putCodes(16u, 32u, 1u, 4u);
}
