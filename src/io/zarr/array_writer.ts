// How one variable is stored: its array's metadata, and the bytes of its chunks.

import { Buffer } from "node:buffer";
import { basename } from "node:path/posix";
import { constants, zstdCompressSync } from "node:zlib";
import type { DeviceOptions } from "../../tensors/placement.ts";
import { blankValues, copyShared, valuesIn, wholeBox } from "../dataset/boxes.ts";
import type { Storage, Values, Variable } from "../dataset/types.ts";
import {
  castTo,
  type ElementType,
  fillWith,
  isElementType,
  packAs,
  type StoredValue,
} from "../elements.ts";
import { attributesToJson, numberToJson, storedFill } from "./attributes.ts";
import { decodeChunk, encodeChunk } from "./codec/chunk.ts";
import { CODEC_NAME, codecTakes, configurationFor, settingsOf } from "./codec/settings.ts";
import { DATA_TYPES } from "./data_types.ts";
import { type Json, type JsonObject, parseJson } from "./json.ts";

type Bytes = Uint8Array<ArrayBuffer>;

/** One variable on its way into a store. */
export interface ArrayWriter {
  /** Its `zarr.json`. */
  metadata: JsonObject;
  /** The bytes of a chunk that is cut short to `shape`, and its values as they will be read. */
  encode(shape: readonly number[], values: Values): Promise<{ bytes: Uint8Array; values: Values }>;
}

/** An array's codecs, and what they make of a whole chunk. */
interface Pipeline {
  codecs: Json[];
  run(chunk: Values): Promise<{ bytes: Uint8Array; chunk: Values }>;
}

const ZSTD_LEVEL = 9;

/** The data types of text. NumPy has no closer match for a character than a string of one byte. */
const TEXT_TYPES: Readonly<Record<"char" | "string", Json>> = {
  char: { name: "null_terminated_bytes", configuration: { length_bytes: 1n } },
  string: "string",
};

/** Decides how to store a variable. */
export function arrayWriter(
  variable: Variable,
  storage: Storage,
  options: DeviceOptions,
): ArrayWriter {
  const { type } = variable;
  const { chunkShape } = storage;
  const fill = isElementType(type) ? fillOf(type, variable, storage) : 0;
  const { codecs, run } = storage.mode && codecTakes(type)
    ? fewbitsPipeline(type as ElementType, storage, fill, options)
    : standardPipeline(variable);
  return {
    metadata: {
      zarr_format: 3n,
      node_type: "array",
      shape: variable.shape.map(BigInt),
      data_type: isElementType(type) ? DATA_TYPES[type] : TEXT_TYPES[type],
      chunk_grid: { name: "regular", configuration: { chunk_shape: chunkShape.map(BigInt) } },
      chunk_key_encoding: { name: "default", configuration: { separator: "/" } },
      fill_value: isElementType(type) ? numberToJson(type, fill) : "",
      codecs,
      attributes: attributesToJson(variable.attributes, type),
      dimension_names: variable.dimensions.map((path) => basename(path)),
    },
    async encode(shape, values) {
      if (shape.every((length, axis) => length === chunkShape[axis])) {
        const { bytes, chunk } = await run(values);
        return { bytes, values: chunk };
      }
      const [part, box] = [wholeBox(shape), wholeBox(chunkShape)];
      const padded = blankValues(type, chunkShape);
      if (isElementType(type)) fillWith(padded as Bytes, packAs(type, 1, () => fill));
      copyShared(type, { box: part, values }, { box, values: padded });
      const { bytes, chunk } = await run(padded);
      return { bytes, values: valuesIn(type, { box, values: chunk }, part) };
    },
  };
}

/** The array's `fill_value`, which is what a reader finds where nothing was written. */
function fillOf(type: ElementType, { attributes }: Variable, { loss }: Storage): StoredValue {
  const fill = storedFill(type, attributes.get("_FillValue"));
  return castTo(type, fill ?? (type.startsWith("f") ? NaN : loss?.fills[0] ?? 0));
}

function fewbitsPipeline(
  type: ElementType,
  { chunkShape: shape, mode, loss }: Storage,
  fill: StoredValue,
  options: DeviceOptions,
): Pipeline {
  const configuration = configurationFor(type, mode!, loss);
  const settings = settingsOf(configuration, {
    dataType: DATA_TYPES[type],
    shape,
    fillValue: fill,
  });
  return {
    codecs: [{ name: CODEC_NAME, configuration: parseJson(JSON.stringify(configuration)) }],
    async run(chunk) {
      const bytes = await encodeChunk(chunk as Bytes, settings, options);
      return { bytes, chunk: loss ? await decodeChunk(bytes, settings, options) : chunk };
    },
  };
}

/** Exact, and read without fewbits. The checksum makes damage an error. */
function standardPipeline({ type }: Variable): Pipeline {
  const params = {
    [constants.ZSTD_c_compressionLevel]: ZSTD_LEVEL,
    [constants.ZSTD_c_checksumFlag]: 1,
  };
  return {
    codecs: [
      type === "string"
        ? { name: "vlen-utf8", configuration: {} }
        : { name: "bytes", configuration: { endian: "little" } },
      { name: "zstd", configuration: { level: BigInt(ZSTD_LEVEL), checksum: true } },
    ],
    run(chunk) {
      const plain = Array.isArray(chunk) ? stringBytes(chunk) : chunk;
      return Promise.resolve({ bytes: zstdCompressSync(plain, { params }), chunk });
    },
  };
}

/** The count of strings, then the length and the UTF-8 of each. */
function stringBytes(strings: readonly string[]): Uint8Array {
  const word = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
  const texts = strings.map((text) => Buffer.from(text));
  return Buffer.concat([word(texts.length), ...texts.flatMap((text) => [word(text.length), text])]);
}
