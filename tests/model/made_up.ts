// GGUF files and importance matrices that have a model's names and keys, but only a few rows.

import { Buffer } from "node:buffer";
import { withPairs } from "../../src/io/gguf/pairs.ts";
import type { TypedValue } from "../../src/io/gguf/values.ts";
import { writeTensors } from "../../src/io/writers.ts";
import type { Tensor } from "../../src/tensors/types.ts";
import { gaussian } from "../support/inputs.ts";

export interface MadeUpModel {
  architecture?: string;
  layers?: number;
  /** There are eight query heads. */
  kvHeads?: number;
  experts?: number;
  /** The length of every row. */
  width?: number;
  tied?: boolean;
  /** The matrices of each layer. Those that end in `_exps` are stacks of experts. */
  modules?: string[];
}

export const ATTENTION = ["attn_q", "attn_k", "attn_v", "attn_output"];

const ROWS = 2;

/** Writes the model in f32, and returns its tensors. */
export async function writeMadeUpGguf(path: string, {
  architecture = "llama",
  layers = 2,
  kvHeads = 8,
  experts = 0,
  width = 256,
  tied = false,
  modules = [...ATTENTION, "ffn_gate", "ffn_up", "ffn_down"],
}: MadeUpModel = {}): Promise<Map<string, Tensor>> {
  const tensors = new Map<string, Tensor>();
  const add = (name: string, ...shape: number[]) => {
    const data = gaussian(shape.reduce((a, b) => a * b), tensors.size);
    tensors.set(`${name}.weight`, { data, shape });
  };
  add("token_embd", ROWS, width);
  if (!tied) add("output", ROWS, width);
  for (let layer = 0; layer < layers; layer++) {
    add(`blk.${layer}.attn_norm`, width);
    for (const module of modules) {
      add(`blk.${layer}.${module}`, ...module.endsWith("_exps") ? [experts] : [], ROWS, width);
    }
  }
  const counts = {
    "block_count": layers,
    "context_length": 64,
    "embedding_length": 256,
    "feed_forward_length": 256,
    "attention.head_count": 8,
    "attention.head_count_kv": kvHeads,
    "expert_count": experts,
    "expert_used_count": Math.min(experts, 2),
  };
  await writeGguf(path, tensors, {
    "general.architecture": { type: "string", value: architecture },
    [`${architecture}.attention.layer_norm_epsilon`]: { type: "f32", value: 1e-5 },
    [`${architecture}.attention.layer_norm_rms_epsilon`]: { type: "f32", value: 1e-5 },
    ...Object.fromEntries(
      Object.entries(counts).map((
        [key, value],
      ) => [`${architecture}.${key}`, { type: "u32", value }]),
    ),
  });
  return tensors;
}

/** For each weight, the mean squares of the inputs of each of its experts. */
export type MeanSquares = Map<string, Float32Array[]>;

/** Seeded mean squares, far from even, for each matrix in a layer. */
export function meanSquaresOf(tensors: Map<string, { shape: readonly number[] }>): MeanSquares {
  const matrices = [...tensors].filter(([name, { shape }]) =>
    /^blk/.test(name) && shape.length > 1
  );
  return new Map(matrices.map(([name, { shape }], index) => [
    name,
    Array.from(
      { length: shape.at(-3) ?? 1 },
      (_, expert) => gaussian(shape.at(-1)!, 100 * index + expert).map((x) => x ** 4),
    ),
  ]));
}

/** Writes llama-imatrix's GGUF form. Expert `e` saw `tokensOf(e)` tokens. */
export function writeImatrix(
  path: string,
  entries: MeanSquares,
  tokensOf = (expert: number) => 2 ** (expert + 4),
): Promise<void> {
  const tensors = new Map<string, Tensor>();
  for (const [name, experts] of entries) {
    const counts = Float32Array.from(experts, (_, expert) => tokensOf(expert));
    const sums = experts.flatMap((means, expert) => [...means].map((x) => x * counts[expert]));
    const shape = [experts.length, experts[0].length];
    tensors.set(`${name}.in_sum2`, { data: Float32Array.from(sums), shape });
    tensors.set(`${name}.counts`, { data: counts, shape: [experts.length, 1] });
  }
  return writeGguf(path, tensors, {
    "general.type": { type: "string", value: "imatrix" },
    "imatrix.datasets": { type: "string", value: ["text.txt"] },
    "imatrix.chunk_count": { type: "u32", value: 4 },
    "imatrix.chunk_size": { type: "u32", value: 512 },
  });
}

/** The bytes of llama-imatrix's older form, whose oldest files name no dataset. */
export function legacyImatrix(entries: MeanSquares, dataset?: string): Uint8Array {
  const calls = 4;
  const integer = (value: number) => new Uint8Array(Int32Array.of(value).buffer);
  const text = (value: string) => [integer(value.length), Buffer.from(value)];
  const rows = [...entries].flatMap(([name, experts]) => {
    const sums = Float32Array.from(experts.flatMap((means) => [...means]), (x) => x * calls);
    return [...text(name), integer(calls), integer(sums.length), new Uint8Array(sums.buffer)];
  });
  const tail = dataset ? [integer(calls), ...text(dataset)] : [];
  return Buffer.concat([integer(entries.size), ...rows, ...tail]);
}

function writeGguf(path: string, tensors: Map<string, Tensor>, keys: Record<string, TypedValue>) {
  const pending = [...tensors].map(([name, tensor]) => (
    { name, shape: tensor.shape, type: "f32", load: () => Promise.resolve(tensor) }
  ));
  return writeTensors(path, pending, { metadata: {}, ggufPairs: withPairs(keys) }, {
    overwrite: true,
  });
}
