/**
 * Quantize tensors, multiply by them without unpacking, and compress fields under an error bound,
 * on any GPU that Deno's WebGPU reaches.
 *
 * @module
 */

export { type ErrorCode, hasErrorCode } from "./src/base/errors.ts";
export * from "./src/bounded/mod.ts";
export { formatNames } from "./src/formats/table.ts";
export type * from "./src/formats/types.ts";
export {
  type AdapterDescription,
  listAdapters,
  openDevice,
  type OpenDeviceOptions,
} from "./src/gpu/adapters.ts";
export { defaultDevice, type Device } from "./src/gpu/backend.ts";
export type { Progress, ProgressOptions } from "./src/base/progress.ts";
export { gemm } from "./src/matmul/gemm.ts";
export { gemv } from "./src/matmul/gemv.ts";
export type { MultiplyOptions } from "./src/matmul/options.ts";
export { compare, type CompareOptions } from "./src/metrics/compare/compare.ts";
export type { Comparison } from "./src/metrics/compare/comparison.ts";
export { type BoundRow, sweepBounds, type SweepBoundsOptions } from "./src/metrics/sweep/bounds.ts";
export { dequantize, type DequantizeOptions } from "./src/quantize/dequantize.ts";
export { estimateQuantiles } from "./src/quantize/estimate_quantiles.ts";
export { fitCodebook } from "./src/quantize/fit_codebook.ts";
export type { CodebookOptions } from "./src/quantize/fitting/make_table.ts";
export { quantize } from "./src/quantize/quantize.ts";
export type { QuantizeOptions } from "./src/quantize/recipe.ts";
export type { OutputType } from "./src/tensors/dense.ts";
export * from "./src/tensors/describe.ts";
export { download, type DownloadOptions } from "./src/tensors/download.ts";
export { type AnyTensor, type Downloaded, GpuTensor } from "./src/tensors/gpu_tensor.ts";
export type { Output, OutputOptions } from "./src/tensors/output.ts";
export type { DeviceOptions, Placed, PlacementOptions } from "./src/tensors/placement.ts";
export { type Replayable, replayable } from "./src/tensors/replayable.ts";
export { disposeAll, type Resident } from "./src/tensors/resident.ts";
export type * from "./src/tensors/types.ts";
export { upload, type Uploaded, type UploadOptions } from "./src/tensors/upload.ts";
