// A scheme is one library's way of storing a quantized layer as several safetensors arrays.

import type { QuantizedTensor } from "../../tensors/types.ts";
import type { Settings } from "../settings.ts";
import type { LayerArrays } from "./layer_arrays.ts";

/** A layer whose arrays have the shapes that its config implies. */
export interface Layer {
  /** What its codes are: `int4`, `e4m3`, `nvfp4` and so on. */
  kind: string;
  /** `[outputs, inputs]`, after any axis of experts. */
  shape: readonly number[];
  read(): Promise<QuantizedTensor>;
  /** As in an `Entry`. */
  readGlobalScale?(): Promise<Float32Array>;
}

/** One row of the table of schemes. */
export interface Scheme {
  /** As messages and the types of tensors have it. */
  name: string;
  /** The values of `quant_method` that mean it. */
  methods: readonly string[];
  /** Matches the last part of the name of an array that holds codes. */
  codes: RegExp;
  /** Takes a layer's arrays, and checks them and the config. */
  layerOf(arrays: LayerArrays, config: Settings): Layer | Promise<Layer>;
}
