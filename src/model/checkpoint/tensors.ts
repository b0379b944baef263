// Presents a checkpoint's tensors as GGUF has them: renamed, transposed and with rows reordered.

import { Buffer } from "node:buffer";
import { bytesOf } from "../../base/arrays.ts";
import { unsupported } from "../../io/errors.ts";
import { transposed } from "../../io/transpose.ts";
import type { Entry } from "../../io/types.ts";
import { dequantize } from "../../quantize/dequantize.ts";
import { EMBEDDING, layerOf, moduleOf, OUTPUT, tensorShapes } from "../architecture.ts";
import { checkSizes, checkTensors } from "../check_tensors.ts";
import { pickRows } from "../pick_rows.ts";
import { llama3Divisors, ROPE_DIVISORS } from "../rope.ts";
import { weightMatrices } from "../weight_matrices.ts";
import type { Config } from "./config.ts";
import type { Family } from "./families.ts";

/** Constants that older versions of transformers saved: RoPE's frequencies and the causal mask. */
const BUFFERS = /\.rotary_emb\.inv_freq$|\.attn\.(masked_)?bias$/;

const FLOAT_TYPES = ["f16", "bf16", "f32", "f64"];

/** Checks the `stored` tensors against the config, and gives them in the order of use. */
export async function convertTensors(
  source: string,
  config: Config,
  stored: readonly Entry[],
): Promise<Entry[]> {
  const { family, hyperparameters, llama3Scaling } = config;
  const origin = { source, origin: "its config.json" };
  checkSizes(origin, family.architecture, hyperparameters, stored.length);

  const root = stored.some(({ name }) => name.startsWith(family.root)) ? family.root : "";
  const nameOf = (name: string): string => storedName(family, root, name);
  const found = new Map(stored.map((entry) => [entry.name, entry]));
  const [embedding, output] = [EMBEDDING, OUTPUT].map((name) => found.get(nameOf(name)));
  // Tied tensors are saved under either name, or under both.
  if (config.tied && output && (!embedding || await areEqual(embedding, output))) {
    found.delete(output.name);
    found.set(nameOf(EMBEDDING), { ...output, name: nameOf(EMBEDDING) });
  }
  const hasOutput = found.has(nameOf(OUTPUT)) || config.tied === false;
  const shapes = tensorShapes(
    family.architecture,
    hyperparameters,
    (name) => name === OUTPUT ? hasOutput : config.biases.includes(moduleOf(name)),
  );
  const isTransposed = (name: string): boolean =>
    family.transposed === true && layerOf(name) !== undefined && shapes.get(name)!.length === 2 &&
    !found.get(nameOf(name))?.isGathered;
  const expected = [...shapes].map(([name, shape]) =>
    [nameOf(name), isTransposed(name) ? shape.toReversed() : shape] as const
  );
  const wanted = new Map(expected);
  for (const entry of found.values()) {
    if (!wanted.has(entry.name) && await isIdleBias(entry)) found.delete(entry.name);
  }
  checkTensors(origin, wanted, [...found.values()].filter(isParameter));

  const entries = [...shapes.keys()].map((name) => {
    const entry = readableEntry(source, found.get(nameOf(name))!);
    const renamed = { ...isTransposed(name) ? transposed(entry) : entry, name };
    return family.architecture.positions === "ropePairs" && /^attn_[qk]$/.test(moduleOf(name))
      ? withPairsAdjacent(renamed, hyperparameters.headSize)
      : renamed;
  });
  if (llama3Scaling) {
    const data = llama3Divisors(hyperparameters, llama3Scaling);
    const shape = [data.length];
    const read = () => Promise.resolve({ data: data.slice(), shape });
    entries.push({ name: ROPE_DIVISORS, shape, type: "f32", read });
  }
  const matrices = new Set(weightMatrices("gguf", entries));
  return entries.map((entry) => matrices.has(entry) ? entry : asFloat32(entry));
}

function storedName({ layerPrefix, modules }: Family, root: string, name: string): string {
  const layer = layerOf(name);
  const prefix = name === OUTPUT
    ? ""
    : layer === undefined
    ? root
    : `${root}${layerPrefix}${layer}.`;
  return prefix + modules[moduleOf(name)] + name.slice(name.lastIndexOf("."));
}

function isParameter({ name }: Entry): boolean {
  return !BUFFERS.test(name);
}

/** AutoGPTQ gave every layer a bias, and zeros to those that had none. */
async function isIdleBias({ name, read }: Entry): Promise<boolean> {
  return name.endsWith("_proj.bias") && bytesOf((await read()).data).every((byte) => byte === 0);
}

async function areEqual(a: Entry, b: Entry): Promise<boolean> {
  return Buffer.compare(bytesOf((await a.read()).data), bytesOf((await b.read()).data)) === 0;
}

function readableEntry(source: string, entry: Entry): Entry {
  const { name, shape, type, read } = entry;
  if (entry.isGathered) return entry;
  if (FLOAT_TYPES.includes(type)) return { name, shape, type, read };
  throw unsupported(
    source,
    `tensor "${name}" is ${type}. Start from the model in f32, f16 or bf16`,
  );
}

/** transformers turns values j and j + half of a head together. They become rows 2j and 2j + 1. */
function withPairsAdjacent(entry: Entry, headSize: number): Entry {
  const order = Array.from({ length: entry.shape[0] }, (_, row) => {
    const inHead = row % headSize;
    return row - inHead + (inHead >> 1) + (inHead & 1) * headSize / 2;
  });
  const { shape, read } = entry;
  // A bias is reordered as a column.
  const asRows = shape.length === 1 ? [...shape, 1] : shape;
  return {
    ...entry,
    read: async () => ({ ...pickRows({ ...await read(), shape: asRows }, order), shape }),
  };
}

/** llama.cpp needs norms, biases and positions in f32. */
function asFloat32(entry: Entry): Entry {
  const read = async () => await dequantize(await entry.read(), { device: "cpu" });
  return { ...entry, type: "f32", isGathered: false, read };
}
