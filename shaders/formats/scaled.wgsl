// scaled: packed codes, with an f32 scale and maybe an f32 shift for each block.
// src/formats/planar/scaled.ts is its twin.

// section common
// Needs `blockOf(i)`, the block of value i of the record, and SCALE_PER_QUAD, which says whether
// four neighbours are sure to share it.
// include tensors/planes#codes

@group(0) @binding(3) var<storage, read> scales: array<f32>;

const BLOCK_WORDS = 1u + u32(SHIFTS_LEVEL || SHIFTS_VALUE);

// Otherwise each level brings its own scale.
const SCALE_PER_GROUP = SCALE_PER_QUAD && SCALE_SPAN >= GROUP_SIZE && !SHIFTS_VALUE;

// A block's scale is its word 0, and its shift is its word 1.
fn wordOfBlock(i: u32, word: u32) -> f32 {
  return scales[BLOCK_WORDS * min(blockOf(i), panel.lastScale) + word];
}

fn wordsOfBlocks(i: u32, word: u32) -> vec4f {
  if (SCALE_PER_QUAD) {
    return vec4(wordOfBlock(i, word));
  }
  return vec4(wordOfBlock(i, word), wordOfBlock(i + 1u, word), wordOfBlock(i + 2u, word), wordOfBlock(i + 3u, word));
}

fn scaling(block: u32, i: u32) -> vec2f {
  return vec2(select(1.0, wordOfBlock(i, 0u), SCALE_PER_GROUP), 0.0);
}

fn levels(block: u32, i: u32) -> vec4f {
  var quad = levelsOf(packedCodes(i));
  if (SHIFTS_LEVEL) {
    quad -= wordsOfBlocks(i, 1u);
  }
  if (!SCALE_PER_GROUP) {
    quad *= wordsOfBlocks(i, 0u);
  }
  if (SHIFTS_VALUE) {
    quad = opaque(quad) + wordsOfBlocks(i, 1u);
  }
  return quad;
}

// section decode
// include tensors/planes#blocks
// include formats/scaled#common

const SCALE_PER_QUAD = SCALE_SPAN >= 4u;
