// Two ways to write a thread's codes. `storeCodes` writes the first `length` of them from `at` on.

// section aligned
// For rows and blocks whose lengths are multiples of 4.

const ALIGNED = true;

@group(0) @binding(11) var<storage, read_write> results: array<vec2<u32>>;

fn storeCodes(at: u32, codes: vec4<u32>, length: u32) {
  results[at / 4u] = codes.xz | (codes.yw << vec2(16u));
}

// section ragged
// include bounded/store

const ALIGNED = false;

fn storeCodes(at: u32, codes: vec4<u32>, length: u32) {
  let odd = at % 2u;
  let shifted = select(codes, codes.yzwx, odd == 1u);
  if (odd == 1u) { storeHalf(at, codes[0]); }
  for (var pair = 0u; pair < 2; pair++) { // unrolled
    let i = odd + 2u * pair;
    if (i + 1u < length) {
      atomicStore(&results[(at + i) / 2u], shifted[2u * pair] | (shifted[2u * pair + 1u] << 16u));
    } else if (i < length) {
      storeHalf(at + i, shifted[2u * pair]);
    }
  }
}
