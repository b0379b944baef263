// llama-imatrix's files: reading either form, checking one against a model, and writing the GGUF.

import { Buffer } from "node:buffer";
import { basename } from "node:path";
import { listContents } from "../../io/contents.ts";
import { damaged } from "../../io/errors.ts";
import { withPairs } from "../../io/gguf/pairs.ts";
import type { TypedValue } from "../../io/gguf/values.ts";
import type { HubOptions } from "../../io/hub/options.ts";
import { type Input, openInput } from "../../io/input.ts";
import { locate } from "../../io/model_folder.ts";
import type { WriteOptions } from "../../io/output.ts";
import { identify } from "../../io/signature.ts";
import type { PendingTensor, TensorInfo } from "../../io/types.ts";
import { writeTensors } from "../../io/writers.ts";
import { countOf } from "../../tensors/shape.ts";
import { EMBEDDING, layerOf, OUTPUT } from "../architecture.ts";
import { ARCHITECTURE_KEY } from "../hyperparameter_keys.ts";
import type { StoredModel } from "../types.ts";
import { weightMatrices } from "../weight_matrices.ts";

/** By tensor, the mean square of each input. Stacked experts have theirs end to end. */
export type Importance = ReadonlyMap<string, Float32Array>;

/** An importance matrix. */
export interface Imatrix {
  path: string;
  importance: Importance;
  /** The text that it was measured on, and how many chunks of it, where the file says. */
  dataset?: string;
  chunks?: number;
}

const SUMS = ".in_sum2", COUNTS = ".counts";

/** Reads a file, or one that is named `hf:owner/name/file`. */
export async function readImatrix(source: string, options: HubOptions): Promise<Imatrix> {
  const input = await openInput(await locate(source, options));
  const imatrix = await identify(input) === "gguf"
    ? await readGguf(input)
    : await readLegacy(input);
  for (const [name, values] of imatrix.importance) {
    const bad = values.find((value) => !(value >= 0 && value < Infinity));
    if (bad !== undefined) throw damaged(source, `its entry "${name}" holds ${bad}`);
  }
  return imatrix;
}

async function readGguf({ path }: Input): Promise<Imatrix> {
  const { entries, metadata } = await listContents(path, {});
  const importance = new Map<string, Float32Array>();
  for (const entry of entries.filter(({ name }) => name.endsWith(SUMS))) {
    const name = entry.name.slice(0, -SUMS.length);
    const sums = (await entry.read()).data;
    const counts = (await entries.find((each) => each.name === name + COUNTS)?.read())?.data;
    const cols = sums.length / (counts?.length ?? 0);
    if (!Number.isInteger(cols)) throw damaged(path, `its entry "${name}" has no counts that fit`);
    // An expert that no token reached has all its columns count alike.
    const means = Float32Array.from(sums, (sum, i) => {
      const count = counts![Math.floor(i / cols)];
      return count > 0 ? sum / count : 1;
    });
    importance.set(name, means);
  }
  if (importance.size === 0) throw damaged(path, "it is a GGUF, but not an imatrix");
  const [dataset] = [metadata["imatrix.datasets"]].flat() as (string | undefined)[];
  return {
    path,
    importance,
    dataset,
    chunks: metadata["imatrix.chunk_count"] as number | undefined,
  };
}

/** A count of entries, each a name, a count of calls and values. Newer files add the dataset. */
async function readLegacy(input: Input): Promise<Imatrix> {
  const { path } = input;
  let at = 0;
  const invalid = (): Error => damaged(path, "it is not an imatrix, or is truncated");
  const take = (length: number): Promise<Uint8Array<ArrayBuffer>> => {
    if (at + length > input.size) throw invalid();
    return input.read((at += length) - length, length);
  };
  const integer = async (): Promise<number> => Buffer.from(await take(4)).readUInt32LE();
  const text = async (): Promise<string> => Buffer.from(await take(await integer())).toString();

  const importance = new Map<string, Float32Array>();
  for (let left = await integer(); left > 0; left--) {
    const [name, calls, length] = [await text(), await integer(), await integer()];
    if (name === "" || length === 0) throw invalid();
    const sums = new Float32Array((await take(4 * length)).buffer);
    importance.set(name, sums.map((sum) => sum / (calls || 1)));
  }
  if (importance.size === 0) throw invalid();
  if (at === input.size) return { path, importance };
  return { path, importance, chunks: await integer(), dataset: await text() };
}

/** What was measured on a text. */
export interface Measured {
  /** By matrix, the sum of the squares of each input. */
  readonly sums: Importance;
  readonly dataset: string;
  /** Of each part of the text, as `[sequences, length]`. */
  readonly shapes: readonly (readonly number[])[];
}

/** Writes the GGUF form. */
export function writeImatrix(
  path: string,
  { sums, dataset, shapes }: Measured,
  options: WriteOptions,
): Promise<void> {
  const row = (name: string, data: Float32Array): PendingTensor => (
    {
      name,
      shape: [1, data.length],
      type: "f32",
      load: () => Promise.resolve({ data, shape: [1, data.length] }),
    }
  );
  const tokens = Float32Array.of(shapes.reduce((sum, shape) => sum + countOf(shape), 0));
  const tensors = [...sums].flatMap((
    [name, data],
  ) => [row(name + SUMS, data), row(name + COUNTS, tokens)]);
  const ggufPairs = withPairs({
    "general.type": { type: "string", value: "imatrix" },
    "imatrix.datasets": { type: "string", value: [dataset] },
    "imatrix.chunk_count": { type: "u32", value: shapes.reduce((sum, [count]) => sum + count, 0) },
    "imatrix.chunk_size": { type: "u32", value: shapes[0][1] },
  });
  return writeTensors(path, tensors, { metadata: {}, ggufPairs }, options);
}

/** The importance of a model's matrices. Throws if the imatrix was measured on another model. */
export function importanceFor(model: StoredModel, imatrix: Imatrix): Importance {
  const refuse = (cause: string): Error =>
    new RangeError(
      `Cannot use the imatrix "${imatrix.path}" for "${model.source}": it is of another model. ` +
        cause,
    );
  const importance = new Map<string, Float32Array>();
  for (const [given, values] of imatrix.importance) {
    const name = given === OUTPUT && !model.tensors.has(OUTPUT) ? EMBEDDING : given;
    const tensor = model.tensors.get(name);
    if (!tensor) throw refuse(`It has an entry for "${given}", and this one has no such tensor`);
    const length = countOf(tensor.shape.toSpliced(-2, 1));
    if (values.length === length) importance.set(name, values);
    else if (given !== EMBEDDING) {
      throw refuse(`It has ${values.length} values for "${given}", which needs ${length}`);
    }
  }
  const lacking = matricesThatRun(model).filter(({ name }) => !importance.has(name));
  const depth = 1 + Math.max(-1, ...importance.keys().map((name) => layerOf(name) ?? -1));
  if (lacking.length > 0 && lacking.every(({ name }) => layerOf(name)! >= depth)) {
    throw refuse(`It ends before layer ${depth}, and this one goes on`);
  }
  if (lacking.length > 0) {
    console.warn(
      `The imatrix has nothing for ${lacking.length} of the matrices, such as "${lacking[0].name}"`,
    );
  }
  return importance;
}

/** Those of the layers, but for any at the end that only draft further tokens. */
function matricesThatRun({ tensors, metadata }: StoredModel): TensorInfo[] {
  const count = (key: string) => Number(metadata[`${metadata[ARCHITECTURE_KEY]}.${key}`] ?? 0);
  const layers = count("block_count") - count("nextn_predict_layers");
  return weightMatrices("gguf", [...tensors.values()])
    .filter(({ name }) => (layerOf(name) ?? layers) < layers);
}

/** The keys by which a quantized model records its imatrix. */
export function imatrixKeys(
  { path, importance, dataset, chunks }: Imatrix,
): Record<string, TypedValue> {
  return {
    "quantize.imatrix.file": { type: "string", value: basename(path) },
    "quantize.imatrix.entries_count": { type: "u32", value: importance.size },
    ...dataset && { "quantize.imatrix.dataset": { type: "string", value: dataset } },
    ...chunks && { "quantize.imatrix.chunks_count": { type: "u32", value: chunks } },
  };
}
