/**
 * Files: reads models and fields lazily, and writes models that llama.cpp and bitsandbytes load.
 *
 * @module
 */

export {
  compareFiles,
  type CompareFilesOptions,
  type TensorComparison,
} from "../model/compare_files.ts";
export type { OpenOptions } from "./contents.ts";
export { downloadModel } from "./hub/download_model.ts";
export type { DownloadModelOptions } from "./hub/options.ts";
export type { ElementType } from "./elements.ts";
export type { ModelPlan } from "../model/plan.ts";
export { openTensors, type ReadOptions, readTensor } from "./open_tensors.ts";
export type { WriteOptions } from "./output.ts";
export {
  type ModelReport,
  quantizeModel,
  type QuantizeModelOptions,
  type TensorReport,
} from "../model/quantize_model.ts";
export type { RawOptions } from "./raw/read.ts";
export { type NamedTensors, type SaveOptions, saveTensors } from "./save_tensors.ts";
export type { Field, FileKind, TensorFile, TensorInfo } from "./types.ts";
