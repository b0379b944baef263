// Error-bounded compression: all that the package exports from this folder.

export type { FloatName } from "../tensors/float_types.ts";
export type { BoundKind, BoundOptions } from "./bound.ts";
export { compress, type CompressOptions } from "./compress.ts";
export { decompress, type DecompressOptions } from "./decompress.ts";
export { dualDequantize, type DualDequantizeOptions, type PlacedField } from "./dual/dequantize.ts";
export { dualQuantize, type DualQuantizeOptions, type PlacedDual } from "./dual/quantize.ts";
export type { DualParameters, DualQuantized } from "./dual/types.ts";
export type { CompressMode } from "./header.ts";
export { inspect, type StreamInfo } from "./inspect.ts";
export { prequantize, type PrequantizeOptions } from "./prequantize.ts";
export type { Region } from "./region.ts";
