// Quantizes a whole model from file to file, holding one tensor at a time.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { formatNames } from "../formats/table.ts";
import type { QuantizeOptions } from "../quantize/recipe.ts";
import { describeFormat } from "../tensors/describe.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { countOf } from "../tensors/shape.ts";
import { listContents, OPEN_OPTIONS, type OpenOptions, pathOf } from "../io/contents.ts";
import { elementTypeOf, floatTypeOf, isElementType } from "../io/elements.ts";
import { assertUnmasked } from "../io/cf/conventions.ts";
import { STORAGE_KEYS } from "../io/gguf/pairs.ts";
import type { Decision, ModelPlan } from "./plan.ts";
import { openModelFolder } from "../io/model_folder.ts";
import { assertNotRaw } from "../io/schemes/gather.ts";
import { assertNotInput, assertWritable, type WriteOptions } from "../io/output.ts";
import { quantizeInSlabs } from "./quantize_in_slabs.ts";
import { Repacker } from "./repack.ts";
import { obstaclesOf } from "./transformers_layers.ts";
import type { Contents, PendingTensor, TensorInfo } from "../io/types.ts";
import { outputKind, writeTensors } from "../io/writers.ts";

/** Options of {@link quantizeModel}. Progress counts values, after the bytes of any download. */
export interface QuantizeModelOptions
  extends OpenOptions, WriteOptions, ProgressOptions, Pick<QuantizeOptions, "device" | "effort"> {
  /** By tensor name, one weight per column, as `quantize` takes it. */
  importance?: Readonly<Record<string, QuantizeOptions["importance"]>>;
}

const OPTIONS: OptionNames<QuantizeModelOptions> = {
  ...OPEN_OPTIONS,
  overwrite: true,
  device: true,
  effort: true,
  importance: true,
};

/** What {@link quantizeModel} did with one tensor. Its `type` is the one in the output. */
export interface TensorReport extends TensorInfo {
  /** Its type in the source. */
  sourceType: string;
  /** Why it does not have the format that was asked for, why it grew or will not load, or how it was quantized before. */
  note?: string;
  /** Where `convertModel` spent a budget: the KL divergence, in nats, if this matrix alone has 4.5 bits. */
  sensitivity?: number;
}

/** What {@link quantizeModel} wrote. */
export interface ModelReport {
  /** Every tensor, in the source's order. */
  tensors: TensorReport[];
  /** The size of the output file. */
  bytes: number;
}

/**
 * Quantizes a model into a .gguf or .safetensors file. From a float GGUF it makes one that
 * llama.cpp runs: the metadata is kept, tensors that llama.cpp needs as floats are copied, and rows
 * that a format's blocks do not divide get the nearest format that fits, with a `note`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { quantizeModel, saveTensors } from "@fewbits/fewbits/io";
 *
 * const folder = await Deno.makeTempDir();
 * await saveTensors(`${folder}/float.gguf`, {
 *   "blk.0.ffn_up.weight": { data: new Float32Array(512), shape: [2, 256] },
 *   "blk.0.ffn_down.weight": { data: new Float32Array(128), shape: [2, 64] },
 *   "blk.0.ffn_norm.weight": new Float32Array(256),
 * });
 *
 * const { tensors } = await quantizeModel(`${folder}/float.gguf`, `${folder}/small.gguf`, "q4_k");
 * assert.deepEqual(tensors.map(({ type }) => type), ["q4_k", "q4_0", "f32"]);
 * ```
 */
export async function quantizeModel(
  source: string | URL,
  output: string | URL,
  plan: ModelPlan,
  options: QuantizeModelOptions = {},
): Promise<ModelReport> {
  checkOptions("quantize a model", options, OPTIONS);
  const [from, to] = [pathOf(source), pathOf(output)];
  const toGguf = outputKind(to, ["gguf", "safetensors"]) === "gguf";
  await assertWritable(to, options);
  const contents = await listContents(from, options);
  await assertNotInput(to, contents.sources);
  if (options.rawArrays) assertNotRaw(`quantize "${from}"`, contents.kind, contents.entries);
  // Planning needs the GGUF package, which only loads when it is used.
  const { assertTensorNames, isForBitsandbytes, decideEach } = await import("./plan.ts");
  const repacker = new Repacker(toGguf);
  const decisions = decideEach(from, contents, plan, toGguf).flatMap((decision): Decision[] => {
    const entry = decision.format && repacker.globalScaleOf(decision.entry, decision.format);
    return entry ? [decision, { entry }] : [decision];
  });
  assertTensorNames(from, "importance", Object.keys(options.importance ?? {}), contents.entries);
  const obstacles = contents.kind === "safetensors" && decisions.some(isForBitsandbytes)
    ? obstaclesOf(decisions, await modelTypeOf(from, options))
    : undefined;

  const total = decisions.reduce((sum, { entry }) => sum + countOf(entry.shape), 0);
  let done = 0;
  const tensors = decisions.map((decision): PendingTensor => ({
    name: decision.entry.name,
    shape: decision.entry.shape,
    type: outputType(decision),
    async load() {
      const count = countOf(decision.entry.shape);
      const tensor = await carryOut(decision, options, repacker, (share) => {
        if (share < 1) options.onProgress?.({ done: done + Math.floor(share * count), total });
      });
      options.onProgress?.({ done: done += count, total });
      return tensor;
    },
  }));
  const { ggufPairs } = contents;
  await writeTensors(to, tensors, { metadata: textMetadata(contents), ggufPairs }, options);

  return {
    tensors: decisions.map((decision, index) => {
      const { entry, entry: { name, shape, type }, format } = decision;
      const note = joinNotes(
        format && repacker.noteOn(entry, format),
        obstacles?.get(name) ?? decision.note,
      );
      return { name, shape, type: tensors[index].type, sourceType: type, ...note && { note } };
    }),
    bytes: (await Deno.stat(to)).size,
  };
}

/** One note of those that there are. */
export function joinNotes(...notes: (string | undefined)[]): string {
  return notes.filter(Boolean).join("; ");
}

/** The `model_type` in the model's config.json. Only a note needs it, so failures are ignored. */
function modelTypeOf(source: string, options: OpenOptions): Promise<string | undefined> {
  return openModelFolder(source, options)
    .then((folder) => folder.read("config.json"))
    .then((config) => JSON.parse(new TextDecoder().decode(config)).model_type)
    .catch(() => undefined);
}

function outputType({ entry, format }: Decision): string {
  if (format) return describeFormat(format).format.name;
  return !entry.readBytes && isElementType(entry.type) ? floatTypeOf(entry.type) : entry.type;
}

async function carryOut(
  decision: Decision,
  { device, effort, importance, signal }: QuantizeModelOptions,
  repacker: Repacker,
  onShare: (share: number) => void,
): ReturnType<PendingTensor["load"]> {
  const { entry, format } = decision;
  // A quantized tensor is not copied as bytes, since safetensors also stores its format.
  const hasFormat = formatNames.some((name) => name === entry.type);
  if (!format && entry.readBytes && !hasFormat) return { data: await entry.readBytes() };
  const tensor = await entry.read();
  assertUnmasked(`quantize "${entry.name}"`, tensor);
  if (!format) {
    if ("format" in tensor || elementTypeOf(tensor.data) === outputType(decision)) return tensor;
    throw new TypeError(`Cannot copy "${entry.name}": it is packed with a scale. Give it a format`);
  }
  const repacked = await repacker.repack(entry, tensor, format);
  if (repacked) return repacked;
  try {
    return await quantizeInSlabs(tensor, format, {
      device,
      effort,
      importance: importance?.[entry.name],
      signal,
      onProgress: ({ done, total }) => onShare(done / total),
    });
  } catch (error) {
    if (error instanceof Error && !signal?.aborted) error.message += ` (tensor "${entry.name}")`;
    throw error;
  }
}

/** The metadata that a file of another kind can carry: text, except GGUF's keys about storage. */
function textMetadata({ metadata }: Contents): Record<string, string> {
  return Object.fromEntries(
    Object.entries(metadata).filter((pair): pair is [string, string] =>
      typeof pair[1] === "string" && !STORAGE_KEYS.test(pair[0])
    ),
  );
}
