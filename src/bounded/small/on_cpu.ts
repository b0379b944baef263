// The "small" coder on the CPU. It lays out the arguments of wasm/small/packets.c.

import { bytesOf } from "../../base/arrays.ts";
import { stridesOf, type Triple } from "../chunking.ts";
import type { CpuCoder } from "../coder.ts";
import type { Threads } from "../cpu/threads.ts";
import { CONTEXTS, hasHoles, intervalsOf, type LimbModel, TOKENS } from "./model.ts";
import type { Predictor } from "./predictors.ts";
import { along, stencilOf, TAPS } from "./stencil.ts";
import { type ChunkedWalk, laneCapacity, type Walk } from "./walk.ts";

/** What a walk needs besides the chunk. */
export interface WalkRules {
  walk: Walk;
  predictors: readonly Predictor[];
  /** The index of the first kind of hole. */
  hole: number;
}

/** Adds the tokens of one limb of a chunk to `counts`. */
export function countTokens(
  indexes: Int32Array,
  extents: Triple,
  rules: WalkRules,
  counts: Float64Array,
  threads: Threads,
): Promise<void> {
  const args = [rulesOf(rules, true), boxOf(rules.walk, extents), indexes];
  return threads.call({ name: "countSmall", args, room: 4 * CONTEXTS * TOKENS }, (result) => {
    const own = new Uint32Array(result!.buffer, result!.byteOffset, counts.length);
    for (let i = 0; i < counts.length; i++) counts[i] += own[i];
  });
}

/** Encodes and decodes chunks. */
export class CpuSmallCoder implements CpuCoder {
  readonly #walk: Walk;
  readonly #limbs: { rules: Int32Array; intervals: Uint32Array }[];
  readonly #capacity: number;

  constructor(
    { chunking, walk }: ChunkedWalk,
    models: LimbModel[],
    hole: number,
    private readonly threads: Threads,
  ) {
    this.#walk = walk;
    this.#capacity = laneCapacity({ chunking, walk });
    this.#limbs = models.map((model) => ({
      rules: rulesOf({ walk, predictors: model.predictors, hole }, hasHoles(model)),
      intervals: intervalsOf(model),
    }));
  }

  encode(indexes: Int32Array, limb: number, extents: Triple): Promise<Uint32Array | undefined> {
    const { rules, intervals } = this.#limbs[limb];
    const args = [rules, boxOf(this.#walk, extents), intervals, indexes, this.#capacity];
    const room = 4 * this.#walk.lanes * (this.#capacity + 1);
    return this.threads.call(
      { name: "encodeSmall", args, room },
      (packet) => packet && new Uint32Array(packet.slice().buffer),
    );
  }

  decode(packet: Uint32Array, indexes: Int32Array, limb: number, extents: Triple): Promise<void> {
    const { rules, intervals } = this.#limbs[limb];
    // The call may be made later, and must see the words that the checksum saw.
    const args = [rules, boxOf(this.#walk, extents), intervals, packet.slice(), packet.length];
    return this.threads.call(
      { name: "decodeSmall", args, room: indexes.byteLength },
      (result) => bytesOf(indexes).set(result!),
    );
  }
}

/** The struct `Rules` of wasm/small/chunk.h. */
function rulesOf({ walk, predictors, hole }: WalkRules, holes: boolean): Int32Array {
  const all = [...predictors, { taps: 0, weights: new Int32Array(TAPS) }];
  return Int32Array.from([
    ...[walk.lanes, hole, Number(holes)],
    ...stencilOf(walk.rank).flat(),
    ...all.flatMap(({ taps, weights }) => [taps, ...weights]),
  ]);
}

/** The struct `Box` of wasm/small/chunk.h. */
function boxOf({ axes }: Walk, extents: Triple): Int32Array {
  return Int32Array.of(...along(axes, extents), ...along(axes, stridesOf(extents)));
}
