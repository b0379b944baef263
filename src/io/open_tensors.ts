// Opens any supported file, to list its tensors or to read one.

import { checkOptions, type OptionNames } from "../base/options.ts";
import type { QuantizedTensor } from "../tensors/types.ts";
import {
  listContents,
  listDespiteObstacle,
  OPEN_OPTIONS,
  type OpenOptions,
  pathOf,
} from "./contents.ts";
import { readOne, toTensorFile } from "./tensor_file.ts";
import type { Field, TensorFile } from "./types.ts";

/** Options of {@link readTensor}. */
export interface ReadOptions extends OpenOptions {
  /** The tensor or variable. It may be left out if the file has only one, coordinates aside. */
  name?: string;
}

const READ_OPTIONS: OptionNames<ReadOptions> = { ...OPEN_OPTIONS, name: true };

/**
 * Reads the header of a safetensors, GGUF, .npy, .npz, NetCDF, HDF5 or raw file, and leaves the
 * values on disk until they are asked for. `source` is a file, a model's folder, or a Hugging Face
 * model written `hf:owner/name` or `hf:owner/name/file`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openTensors, saveTensors } from "@fewbits/fewbits/io";
 *
 * const path = `${await Deno.makeTempDir()}/model.safetensors`;
 * await saveTensors(path, { weight: { data: new Float32Array(6), shape: [2, 3] } });
 *
 * const file = await openTensors(path, { transpose: /weight/ });
 * assert.deepEqual(file.tensors, [{ name: "weight", shape: [3, 2], type: "f32" }]);
 * assert.equal((await file.read("weight")).data.length, 6);
 * ```
 */
export async function openTensors(
  source: string | URL,
  options: OpenOptions = {},
): Promise<TensorFile> {
  checkOptions("open a file", options, OPEN_OPTIONS);
  const path = pathOf(source);
  const contents = await listDespiteObstacle(path, options);
  if (contents.obstacle) console.warn(`${contents.obstacle.message}. Its raw arrays are listed`);
  return toTensorFile(path, contents);
}

/** For work on all of a file's weights. It has no raw arrays, and throws where there are only those. */
export async function openWeights(source: string | URL, options: OpenOptions): Promise<TensorFile> {
  const path = pathOf(source);
  return toTensorFile(path, { ...await listContents(path, options), rawArrays: [] });
}

/**
 * Reads one tensor from anything that {@link openTensors} opens. Integers become floats that hold
 * them exactly; bf16 and quantized values stay as they are stored. A layer of a quantized
 * checkpoint is one tensor, `<layer>.weight`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { readTensor } from "@fewbits/fewbits/io";
 *
 * const path = await Deno.makeTempFile();
 * await Deno.writeFile(path, Uint8Array.of(0, 1, 1, 0));
 *
 * const { data } = await readTensor(path, { shape: [2], type: "i16", byteOrder: "big" });
 * assert.deepEqual(data, Float32Array.of(1, 256));
 * ```
 */
export async function readTensor(
  source: string | URL,
  options: ReadOptions = {},
): Promise<Field | QuantizedTensor> {
  checkOptions("read a tensor", options, READ_OPTIONS);
  const path = pathOf(source);
  return await readOne(path, await listDespiteObstacle(path, options), options.name);
}
