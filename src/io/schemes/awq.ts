// AWQ, in AutoAWQ's GEMM layout: value = scale·(code − zero), in 4 bits.
//
//   qweight  [inputs, outputs / 8]   a word packs eight outputs, in the order 0, 2, 4, 6, 1, 3, 5, 7
//   qzeros   [groups, outputs / 8]   likewise
//   scales   [groups, outputs]

import { bytesOf } from "../../base/arrays.ts";
import { groupSizeIn, takeScalings } from "./gptq.ts";
import { planarTensor } from "./tensors.ts";
import type { Scheme } from "./types.ts";
import { readWords, WORDS, wordsFor } from "./words.ts";

/** The bit at which each of a word's outputs starts. */
const BIT_OF_OUTPUT = [0, 16, 4, 20, 8, 24, 12, 28];

/** The code of output `row`, in line number `line` of the array. */
function codeAt(words: Uint32Array, rows: number, line: number, row: number): number {
  return words[line * (rows >> 3) + (row >> 3)] >>> BIT_OF_OUTPUT[row & 7] & 15;
}

function packAlongInputs(words: Uint32Array, [rows, cols]: readonly number[]): Uint32Array {
  const perRow = wordsFor(cols, 4);
  const packed = new Uint32Array(rows * perRow);
  for (let word = 0; word < perRow; word++) {
    const count = Math.min(8, cols - 8 * word);
    for (let row = 0; row < rows; row++) {
      let eight = 0;
      for (let i = 0; i < count; i++) eight |= codeAt(words, rows, 8 * word + i, row) << 4 * i;
      packed[row * perRow + word] = eight;
    }
  }
  return packed;
}

export const awq: Scheme = {
  name: "awq",
  methods: ["awq"],
  codes: /^qweight$/,
  layerOf(arrays, config) {
    // AutoAWQ's own file has other names for two keys.
    const isOwnFile = "w_bit" in config.values;
    for (const key of ["version", "checkpoint_format"]) config.choice(key, ["gemm"], "gemm");
    config.choice(isOwnFile ? "w_bit" : "bits", [4]);
    const blockSize = groupSizeIn(config, isOwnFile ? "q_group_size" : "group_size");
    const [cols, words] = arrays.codes.shape;
    const rows = 8 * words, shape = [rows, cols];
    const codes = arrays.take("qweight", WORDS, [cols, words]);
    const { blocks, readZeros, readScales } = takeScalings(arrays, shape, 4, blockSize);
    return {
      kind: "int4",
      shape,
      async read() {
        const packedZeros = await readZeros();
        const zeros = new Float32Array(rows * blocks)
          .map((_, at) => codeAt(packedZeros, rows, at % blocks, Math.floor(at / blocks)));
        const data = bytesOf(packAlongInputs(await readWords(codes), shape));
        const scales = await readScales();
        return planarTensor({ codes: "int4", shape, blockSize, data, scales, zeros });
      },
    };
  },
};
