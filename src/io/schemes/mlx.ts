// MLX. In its affine mode, value = scale·code + bias. Its other modes have small floats as codes.
//
//   weight   [outputs, words]
//   scales   [outputs, groups], and `biases` likewise

import { Settings } from "../settings.ts";
import { mxfp4Layer, nvfp4Layer, scaledLayer, takeCodes } from "./float_layers.ts";
import type { LayerArrays } from "./layer_arrays.ts";
import { EXPONENTS, FLOATS, takeBlockValues } from "./scales.ts";
import { planarTensor } from "./tensors.ts";
import type { Layer, Scheme } from "./types.ts";
import { WORDS } from "./words.ts";

function affineLayer(arrays: LayerArrays, config: Settings): Layer {
  const bits = config.choice("bits", [1, 2, 3, 4, 5, 6, 8], 4);
  const blockSize = config.count("group_size", 64);
  const { array, shape } = takeCodes(arrays, WORDS, bits);
  const [scales, biases] = ["scales", "biases"]
    .map((name) => takeBlockValues(arrays, name, FLOATS, shape, [1, blockSize]));
  return {
    kind: `int${bits}`,
    shape,
    read: async () =>
      planarTensor({
        codes: `int${bits}`,
        shape,
        blockSize,
        data: await array.readBytes(),
        scales: await scales.read(),
        offsets: await biases.read(),
      }),
  };
}

export const mlx: Scheme = {
  name: "mlx",
  methods: ["mlx"],
  codes: /^weight$/,
  layerOf(arrays, shared) {
    // A layer may have settings of its own, which replace the others.
    const own = shared.values[arrays.module];
    const config = own instanceof Object
      ? new Settings(shared.source, shared.origin, { ...own })
      : shared;
    const mode = config.choice("mode", ["affine", "mxfp4", "nvfp4", "mxfp8"], "affine");
    if (mode === "affine") return affineLayer(arrays, config);
    const codes = takeCodes(arrays, WORDS, mode === "mxfp8" ? 8 : 4);
    if (mode === "mxfp4") return mxfp4Layer(arrays, codes, "scales");
    if (mode === "nvfp4") return nvfp4Layer(arrays, codes, "scales");
    const scales = takeBlockValues(arrays, "scales", EXPONENTS, codes.shape, [1, 32]);
    return scaledLayer(mode, "e4m3", codes, scales);
  },
};
