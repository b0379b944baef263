// The codec in the form that zarrita asks for.

import { countOf } from "../../../tensors/shape.ts";
import { typeOfDataType } from "../data_types.ts";
import { viewAs } from "../../elements.ts";
import { assertRewritable, decodeChunk, encodeChunk } from "./chunk.ts";
import { type ChunkSpec, CODEC_NAME, type CodecConfiguration, settingsOf } from "./settings.ts";

/** zarrita's `registry`. */
export interface CodecRegistry {
  /** Names a function that loads a codec. */
  set(name: string, load: never): unknown;
}

interface Chunk {
  data: ArrayBufferView<ArrayBuffer>;
  shape: readonly number[];
  stride: readonly number[];
}

interface ZarritaSpec extends ChunkSpec {
  codecs: readonly { name: string; configuration?: { order?: readonly number[] } }[];
}

/** To write part of a chunk, zarrita changes the array that it decoded and encodes that. */
const decoded = new WeakSet<object>();

/**
 * Lets zarrita read and write arrays whose codecs include `"fewbits"`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import * as zarr from "npm:zarrita@0.7.7";
 * import { registerCodec } from "@fewbits/fewbits/zarr";
 *
 * registerCodec(zarr.registry);
 * const array = await zarr.create(zarr.root(), {
 *   dtype: "float32",
 *   shape: [4],
 *   chunkShape: [4],
 *   codecs: [{ name: "fewbits", configuration: { abs: 0.5 } }],
 * });
 * await zarr.set(array, null, { data: Float32Array.of(0, 1.2, 2, 3), shape: [4], stride: [1] });
 * assert.deepEqual((await zarr.get(array)).data, Float32Array.of(0, 1, 2, 3));
 * ```
 */
export function registerCodec(registry: CodecRegistry): void {
  registry.set(CODEC_NAME, (() => Promise.resolve({ fromConfig })) as never);
}

function fromConfig(configuration: CodecConfiguration | undefined, spec: ZarritaSpec): object {
  const { shape, codecs } = spec;
  // zarrita transposes the values that it hands on, but not their shape.
  const order = codecs.find(({ name }) => name === "transpose")?.configuration?.order;
  const storedShape = order?.map((axis) => shape[axis]) ?? shape;
  const settings = settingsOf(configuration ?? {}, { ...spec, shape: storedShape });
  const stride = shape.map((_, axis) => countOf(shape.slice(axis + 1)));
  return {
    kind: "array_to_bytes",
    async encode({ data }: Chunk): Promise<Uint8Array> {
      // A codec before this one may have copied the array.
      if (decoded.has(data) || codecs[0].name !== CODEC_NAME) assertRewritable(settings);
      const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
      return await encodeChunk(bytes, settings);
    },
    async decode(stored: Uint8Array): Promise<object> {
      const data = viewAs(await decodeChunk(stored, settings), typeOfDataType(spec.dataType)!);
      decoded.add(data);
      return { data, shape, stride };
    },
  };
}
