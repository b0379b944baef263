/**
 * Language models: from the Hugging Face Hub, a folder or a GGUF to a GGUF that llama.cpp runs.
 *
 * @module
 */

export { convertModel, type ConvertModelOptions } from "./convert_model.ts";
export { mixNames } from "./mixes/mixes.ts";
export type { ModelReport, TensorReport } from "./quantize_model.ts";
export type { StageOptions, StageProgress } from "./stages.ts";
