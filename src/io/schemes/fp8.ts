// FP8 as transformers, DeepSeek and FBGEMM store it: value = scale·code, even where the scale is
// named `weight_scale_inv`.

import { countOf } from "../../tensors/shape.ts";
import { fp8Layer } from "./float_layers.ts";
import { BY_ROW, BY_TENSOR, tileIn } from "./scales.ts";
import type { Scheme } from "./types.ts";

export const fp8: Scheme = {
  name: "fp8",
  methods: ["fp8", "fbgemm_fp8"],
  codes: /^weight$|_proj$/,
  layerOf(arrays, config) {
    const { codes, codesName } = arrays;
    const name = `${codesName}_scale${arrays.find(`${codesName}_scale`) ? "" : "_inv"}`;
    if (config.values.weight_block_size) {
      return fp8Layer(arrays, name, tileIn(config, "weight_block_size"));
    }
    const isByTensor =
      countOf(arrays.find(name)?.shape ?? []) === countOf(codes.shape.slice(0, -2));
    return fp8Layer(arrays, name, isByTensor ? BY_TENSOR : BY_ROW);
  },
};
