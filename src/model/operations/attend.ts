// Causal attention with grouped heads, and its KV cache.

import type { Device } from "../../gpu/backend.ts";
import { kernel } from "../../gpu/kernel.ts";
import { runFloats } from "../../tensors/output.ts";
import { countOf } from "../../tensors/shape.ts";
import { exponentials } from "./softmax.ts";
import { ACTION, dispatchRows, runStep, type Values } from "./step.ts";

/** Keys and values, each `[sequences, positions, keyHeads·headSize]`. */
export interface KeysAndValues {
  readonly keys: Values;
  readonly values: Values;
}

/** What tokens attend to, besides each other. */
export interface Attention {
  /** A multiple of 4. */
  readonly headSize: number;
  /** How many positions a token sees, its own included. Default: all. */
  readonly window?: number;
  /** Holds the positions before `start`, and is written to: it receives the new ones. */
  readonly cache?: KeysAndValues;
  /** With a cache, its first value is the position of each sequence's first token. */
  readonly start?: Values;
}

/** The sizes of one call, as in shaders/model/attend.wgsl. */
type Sizes = Record<"length" | "capacity" | "heads" | "keyHeads" | "window", number>;

const THREADS = 64;
/** With one token to a sequence there are few queries, so this many threads share each. Tuned. */
const LANES = 16;

/** Room for one half of a KV cache. Its contents are arbitrary. */
export function blankCache(shape: readonly number[], device: Device): Promise<Values> {
  return runFloats({
    action: ACTION,
    operands: [],
    options: { device, resident: true },
    shape,
    definition: () => new Float32Array(countOf(shape)),
    kernels: async () => {},
  }) as Promise<Values>;
}

/** For each head of `[sequences, length, heads·headSize]` queries, the values that it gathers. */
export function attend(
  queries: Values,
  fresh: KeysAndValues,
  { headSize, window, cache, start }: Attention,
): Promise<Values> {
  const { keys, values } = cache ?? fresh;
  const [sequences, length, width] = queries.shape;
  const [, capacity, keyWidth] = keys.shape;
  const [heads, keyHeads] = [width / headSize, keyWidth / headSize];
  const sizes = { length, capacity, heads, keyHeads, window: window ?? capacity };
  return runStep({
    inputs: { queries, keys, values, newKeys: fresh.keys, newValues: fresh.values, start },
    shape: queries.shape,
    definition({ queries, keys, values, newKeys, newValues, start }, results) {
      const first = start?.[0] ?? 0;
      for (let sequence = 0; cache && sequence < sequences; sequence++) {
        const [from, size] = [sequence * length * keyWidth, length * keyWidth];
        const to = (sequence * capacity + first) * keyWidth;
        keys.set(newKeys.subarray(from, from + size), to);
        values.set(newValues.subarray(from, from + size), to);
      }
      for (let at = 0; at < results.length; at += headSize) {
        const seen = keysSeenBy(at / headSize, first, sizes).map((key) => key * headSize);
        results.set(gather(queries.subarray(at, at + headSize), keys, values, seen), at);
      }
    },
    async kernels(job, { queries, keys, values, newKeys, newValues, start }, results) {
      const constants = { THREADS, QUADS: headSize / 4 };
      const params = { ...sizes, continues: start ? 1 : 0 };
      if (cache) {
        await dispatchRows(job, kernel("model/attend#remember", constants), {
          count: sequences,
          byRow: { newKeys, newValues, keys, values },
          shared: { start },
          params,
          workgroupsPerRow: length * keyWidth / 4 / THREADS,
        });
      }
      const lanes = length === 1 ? LANES : 1;
      await dispatchRows(job, kernel("model/attend#attend", { ...constants, LANES: lanes }), {
        count: sequences,
        byRow: { queries, keys, values, results },
        shared: { start },
        params,
        workgroupsPerRow: length * heads * lanes / THREADS,
      });
    },
  });
}

/** The keys that a query attends to. Both are counted in heads, through their whole tensors. */
function keysSeenBy(query: number, start: number, sizes: Sizes): number[] {
  const { length, capacity, heads, keyHeads, window } = sizes;
  const row = Math.floor(query / heads);
  const keyHead = Math.floor(query % heads * keyHeads / heads);
  const position = start + row % length;
  const own = Math.floor(row / length) * capacity + position;
  const keys = [];
  for (let back = Math.min(position, window - 1); back >= 0; back--) {
    keys.push((own - back) * keyHeads + keyHead);
  }
  return keys;
}

/** The mean of the values that start at `seen`, weighted by the softmax of their keys' scores. */
function gather(
  query: Float32Array,
  keys: Float32Array,
  values: Float32Array,
  seen: number[],
): Float64Array {
  const size = query.length;
  const { masses, total } = exponentials(seen.map((at) => {
    let dot = 0;
    for (let i = 0; i < size; i++) dot += query[i] * keys[at + i];
    return dot / Math.sqrt(size);
  }));
  const mean = new Float64Array(size);
  seen.forEach((at, key) => {
    const weight = masses[key] / total;
    for (let i = 0; i < size; i++) mean[i] += weight * values[at + i];
  });
  return mean;
}
