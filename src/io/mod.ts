/**
 * Files: reads models and fields lazily, and writes models that llama.cpp and bitsandbytes load.
 *
 * @module
 */

export type { OpenOptions } from "./contents.ts";
export { downloadModel, type DownloadModelOptions } from "./download_model.ts";
export type { ElementType } from "./elements.ts";
export type { ModelPlan } from "./model_plan.ts";
export { openTensors, type ReadOptions, readTensor } from "./open_tensors.ts";
export type { WriteOptions } from "./output.ts";
export {
  type ModelReport,
  quantizeModel,
  type QuantizeModelOptions,
  type TensorReport,
} from "./quantize_model.ts";
export type { RawOptions } from "./raw.ts";
export { type NamedTensors, type SaveOptions, saveTensors } from "./save_tensors.ts";
export type { Field, FileKind, TensorFile, TensorInfo } from "./types.ts";
