// The readers of files as parsers to fuzz. They start from the fixtures of tests/io.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "npm:@zip.js/zip.js@2.25.1";
import { dequantize, quantize } from "../../mod.ts";
import { listContents } from "../../src/io/contents.ts";
import { elementTypes } from "../../src/io/elements.ts";
import { openTensors, quantizeModel } from "../../src/io/mod.ts";
import { scatterQuantized } from "../../src/io/safetensors/quant_arrays.ts";
import { countOf } from "../../src/tensors/shape.ts";
import { SCHEMES } from "../../src/io/schemes/table.ts";
import { CASES } from "../io/schemes/support.ts";
import { fixture } from "../io/support.ts";
import { matrix, REPRESENTATIVES } from "../support/checks.ts";

const refusals = ["InvalidData", "NotSupported", "NotFound", "RangeError", "TypeError"];

const load = (...names) => names.map((name) => Deno.readFileSync(fixture(name)));

/** Opens a file, reads every tensor, and decodes those that are quantized. */
async function readAll(path, options) {
  const file = await openTensors(path, options);
  for (const { name, shape, type } of file.tensors) {
    if (type === "text" || type === "q8_k") continue; // The fixtures have these, unreadable.
    // HDF5 need not store what was never written, so a short file may truly hold a huge field.
    if (file.kind === "hdf5" && countOf(shape) > 2 ** 16) continue;
    const tensor = await file.read(name);
    const { data } = "format" in tensor ? await dequantize(tensor, { device: "cpu" }) : tensor;
    assert(data.length === countOf(shape));
  }
}

function fileParser(mutate) {
  const read = (bytes, dir) => {
    // Not written in place, since HDF5 keeps a file that failed open under its inode.
    Deno.renameSync(dir.write("next", bytes), dir.path("input"));
    return readAll(dir.path("input"));
  };
  return { refusals, mutate, read };
}

function changedBytes(...names) {
  const originals = load(...names);
  return (mutator) => mutator.bytes(mutator.pick(originals));
}

const changedNpyBytes = changedBytes("version1.npy", "version2.npy", "version3.npy");
const NPY_WORDS = ["True", "False", "f2", "f8", "i8", "u1", "b1", "c8", "U3", "O", "3L"];

function changedNpy(mutator) {
  if (mutator.below(3) === 0) return changedNpyBytes(mutator);
  const order = mutator.pick(["True", "False"]), shape = mutator.pick(["2, 3, 4", "0, 3, 4"]);
  const dict = `{'descr': '>f4', 'fortran_order': ${order}, 'shape': (${shape}), }`;
  const header = Buffer.from(mutator.text(dict, NPY_WORDS));
  const length = Buffer.from(Uint32Array.of(header.length).buffer);
  return Buffer.concat([
    Buffer.from("\x93NUMPY\x02\0", "latin1"),
    length,
    header,
    Buffer.alloc(192, 7),
  ]);
}

const changedNpzBytes = changedBytes("stored.npz");

/** A sound archive around a changed array, or a changed archive. */
async function changedNpz(mutator) {
  if (mutator.below(2)) return changedNpzBytes(mutator);
  const lastModDate = new Date(2020, 0);
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, lastModDate });
  await zip.add("a.npy", new Uint8ArrayReader(new Uint8Array(changedNpy(mutator))));
  const bytes = await zip.close();
  return mutator.pick([bytes, mutator.bytes(bytes)]);
}

function safetensors(header, ...data) {
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer),
    header,
    ...data,
  ]);
}

/** The header for arrays that lie end to end. */
function tableOf(arrays) {
  let end = 0;
  return Object.fromEntries(
    arrays.map((
      { name, type, shape, bytes },
    ) => [name, { dtype: type.toUpperCase(), shape, data_offsets: [end, end += bytes.length] }]),
  );
}

const [PLAIN] = load("types.safetensors");
const PLAIN_START = 8 + new DataView(PLAIN.buffer).getUint32(0, true);
const PLAIN_TABLE = JSON.parse(Buffer.from(PLAIN.subarray(8, PLAIN_START)));
const DTYPES = [...elementTypes, "bf16", "f8_e4m3"].map((type) => type.toUpperCase());

function changedSafetensors(mutator) {
  if (mutator.below(3) === 0) return mutator.bytes(PLAIN);
  return safetensors(mutator.json(PLAIN_TABLE, DTYPES), PLAIN.subarray(PLAIN_START));
}

const CODEBOOK = { name: "codebook", values: [-1, 0, 1], blockSize: 8 };
const QUANTIZED = await Promise.all(
  [...REPRESENTATIVES, { name: "fp4", doubleQuant: true }, CODEBOOK].map(async (format) =>
    scatterQuantized("w", await quantize(matrix(3, 33), format, { device: "cpu" }))
  ),
);

/** A quantized tensor whose description, its last array, or whose table is changed. */
function changedQuantState(mutator) {
  const arrays = mutator.pick(QUANTIZED);
  const pack = (arrays, encode) =>
    safetensors(encode(tableOf(arrays)), ...arrays.map(({ bytes }) => bytes));
  if (mutator.below(4) === 0) return pack(arrays, (table) => mutator.json(table, DTYPES));
  const state = arrays.at(-1);
  const words = ["nf4", "int3", "q4_k", "f32", "row", "scales", "zeros", "nestedScales", "data"];
  const bytes = mutator.json(JSON.parse(Buffer.from(state.bytes)), words);
  const changed = arrays.with(-1, { ...state, bytes, shape: [bytes.length] });
  return pack(changed, (table) => Buffer.from(JSON.stringify(table)));
}

/** A quantized layer whose config, or whose file, is changed. */
function changedCheckpoint(mutator) {
  const [name, { config }] = mutator.pick(Object.entries(CASES));
  const [weights] = load(`schemes/${name}.safetensors`);
  if (mutator.below(3) === 0) return [JSON.stringify(config), mutator.bytes(weights)];
  const words = SCHEMES.flatMap(({ methods }) => methods);
  return [mutator.json(config, [...words, "block", "group", "float", "nvfp4", "re:("]), weights];
}

const INDEX = { metadata: { total_size: 96 }, weight_map: { f4: "shard", f2: "shard" } };
const changedModel = changedBytes("model.gguf");
const PARTS = ["split-00001-of-00002.gguf", "split-00002-of-00002.gguf"];
const PART_BYTES = load(...PARTS);

export const FILE_PARSERS = {
  "npy": fileParser(changedNpy),
  "npz": fileParser(changedNpz),
  "safetensors": fileParser(changedSafetensors),
  "quant-state": fileParser(changedQuantState),
  "scheme": {
    refusals,
    mutate: changedCheckpoint,
    async read([config, weights], dir) {
      dir.write("config.json", config);
      const path = dir.write("layer.safetensors", weights);
      await listContents(path, {}); // It throws where openTensors only warns.
      await readAll(path);
    },
  },
  "shard-index": {
    refusals,
    mutate: (mutator) => mutator.json(INDEX, ["shard", "index.json", "f4"]),
    read(bytes, dir) {
      dir.write("shard", PLAIN);
      return openTensors(dir.write("index.json", bytes));
    },
  },
  "gguf": fileParser(changedBytes("model.gguf", "types.gguf")),
  "gguf-split": {
    refusals,
    mutate(mutator) {
      const part = mutator.below(PARTS.length);
      return PART_BYTES.with(part, mutator.bytes(PART_BYTES[part]));
    },
    read: (parts, dir) => openTensors(parts.map((bytes, n) => dir.write(PARTS[n], bytes))[0]),
  },
  // Requantizing edits the metadata as bytes, and what it writes must open again.
  "gguf-copy": {
    refusals,
    mutate: changedModel,
    async read(bytes, dir) {
      const [source, copy] = [dir.write("input", bytes), dir.path("copy.gguf")];
      const { tensors } = await quantizeModel(source, copy, "q4_0", {
        device: "cpu",
        overwrite: true,
      });
      const reopened = await openTensors(copy).catch((error) => assert.fail(error.message));
      assert.equal(reopened.tensors.length, tensors.length);
    },
  },
  "netcdf": fileParser(changedBytes("classic.nc", "lone_offset64.nc", "undeclared_classic.nc")),
  "hdf5": fileParser(changedBytes("groups.h5", "half_attributes.h5", "undeclared_netcdf4.nc")),
  "raw": {
    refusals,
    mutate: (mutator) =>
      mutator.data({ shape: [4, 6], type: "i32", byteOrder: "big" }, [
        ...elementTypes,
        "transpose",
      ]),
    read(options, dir) {
      // An unknown name never reaches the parser: it gets a warning, which would fail a test.
      const { shape, type, byteOrder, transpose } = { ...options };
      const path = dir.write("input", PLAIN.subarray(-96));
      return readAll(path, { shape, type, byteOrder, transpose });
    },
  },
};
