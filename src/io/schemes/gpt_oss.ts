// gpt-oss, whose experts are MXFP4.
//
//   …_blocks   [experts, outputs, inputs / 32, 16]
//   …_scales   [experts, outputs, inputs / 32]

import { mxfp4Layer } from "./float_layers.ts";
import type { Scheme } from "./types.ts";

export const gptOss: Scheme = {
  name: "gpt-oss",
  methods: ["mxfp4"],
  codes: /_blocks$/,
  layerOf(arrays) {
    const { codes, codesName } = arrays;
    const array = arrays.take(codesName, ["u8"], codes.shape.with(-1, 16));
    const shape = [...codes.shape.slice(0, -2), 32 * codes.shape.at(-2)!];
    return mxfp4Layer(arrays, { array, shape }, codesName.replace(/blocks$/, "scales"));
  },
};
