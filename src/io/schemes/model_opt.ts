// NVIDIA's ModelOpt: FP8 by tensor or by row, and NVFP4.
//
//   weight           [outputs, inputs], or for NVFP4 [outputs, inputs / 2]
//   weight_scale     for NVFP4 [outputs, inputs / 16]
//   weight_scale_2   NVFP4's global scale, which multiplies

import { nvfp4Layer, takeCodes } from "./float_layers.ts";
import { fp8 } from "./fp8.ts";
import type { Scheme } from "./types.ts";

const ALGORITHMS = ["fp8", "fp8_per_channel_per_token", "nvfp4", "w4a16_nvfp4", "mixed_precision"];

export const modelOpt: Scheme = {
  name: "modelopt",
  methods: ["modelopt"],
  codes: /^weight$/,
  layerOf(arrays, config) {
    config.choice("quant_algo", ALGORITHMS);
    if (arrays.codes.type !== "u8") return fp8.layerOf(arrays, config);
    config.choice("group_size", [16], 16);
    return nvfp4Layer(arrays, takeCodes(arrays, ["u8"], 4), "weight_scale", {
      name: "weight_scale_2",
      apply: (scale, global) => scale * global,
    });
  },
};
