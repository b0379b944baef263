// A lattice's points as shaders/common/lattice_levels.wgsl reads them, in few bytes and few steps.

/** From the levels of all points of `size`: the first word of each point, and then any second. */
export function packPoints(coordinates: Int8Array, size: number, isTernary: boolean): Uint32Array {
  const count = coordinates.length / size;
  const [perWord, pack] = isTernary ? [8, packTernary] : [4, packMagnitudes];
  return new Uint32Array(coordinates.length / perWord).map((_, word) => {
    const start = word % count * size + Math.floor(word / count) * perWord;
    return pack(coordinates.subarray(start, start + perWord));
  });
}

/** Eight of −1, 0 and 1, each plus one, at bits 3, 6, 9 and 12 of each half of a word. */
function packTernary(levels: Int8Array): number {
  return levels.reduce((word, level, i) => word | level + 1 << 16 * (i >> 2) + 3 * (i % 4 + 1), 0);
}

/** Four magnitudes from 2 to 64. As f16 they differ only in bits 5 to 12, which are interleaved. */
function packMagnitudes(levels: Int8Array): number {
  const [a, b, c, d] = new Uint16Array(Float16Array.from(levels).buffer)
    .map((half) => half & 0x1fe0);
  const second = c | d << 16;
  return a | b << 16 | second << 8 | second >>> 24;
}
