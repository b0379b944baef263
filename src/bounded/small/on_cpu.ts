// The "small" coder on the CPU. A packet is the length of each lane's code in 16 bits, then the
// codes.

import { ceilDiv } from "../../base/integers.ts";
import type { Triple } from "../chunking.ts";
import type { CpuCoder } from "../coder.ts";
import { hasHoles, intervalsOf, type LimbModel } from "./model.ts";
import { CountingLane, DecodingLane, EncodingLane } from "./range_coder.ts";
import { type ChunkedWalk, laneCapacity } from "./walk.ts";
import { walkChunk, type WalkRules } from "./walk_chunk.ts";

/** Adds the tokens of one limb of a chunk to `counts`. */
export function countTokens(
  indexes: Int32Array,
  extents: Triple,
  rules: Omit<WalkRules, "holes">,
  counts: Float64Array,
): void {
  const lanes = new Array(rules.walk.lanes).fill(new CountingLane(counts));
  walkChunk(indexes, extents, { ...rules, holes: true }, lanes);
}

/** Encodes and decodes chunks. */
export class CpuSmallCoder implements CpuCoder {
  readonly #limbs: { rules: WalkRules; intervals: Uint32Array }[];
  readonly #capacity: number;

  constructor({ chunking, walk }: ChunkedWalk, models: LimbModel[], hole: number) {
    this.#capacity = laneCapacity({ chunking, walk });
    this.#limbs = models.map((model) => ({
      rules: { walk, predictors: model.predictors, hole, holes: hasHoles(model) },
      intervals: intervalsOf(model),
    }));
  }

  /** The packet for a chunk, unless a lane fails. It is empty if all the lanes' codes are. */
  encode(indexes: Int32Array, limb: number, extents: Triple): Uint32Array | undefined {
    const { rules, intervals } = this.#limbs[limb];
    const lanes = Array.from({ length: rules.walk.lanes }, () => new EncodingLane(intervals));
    walkChunk(indexes, extents, rules, lanes);
    const codes = lanes.map((lane) => lane.finish(this.#capacity));
    if (!codes.every((code) => code !== undefined)) return undefined;
    const words = codes.reduce((sum, { length }) => sum + length, 0);
    if (words === 0) return new Uint32Array(0);
    let at = ceilDiv(lanes.length, 2);
    const packet = new Uint32Array(at + words);
    new Uint16Array(packet.buffer).set(codes.map(({ length }) => length));
    for (const code of codes) packet.set(code, (at += code.length) - code.length);
    return packet;
  }

  decode(packet: Uint32Array, indexes: Int32Array, limb: number, extents: Triple): void {
    const { rules, intervals } = this.#limbs[limb];
    let at = ceilDiv(rules.walk.lanes, 2);
    const lanes = Array.from({ length: rules.walk.lanes }, (_, lane) => {
      const length = (packet[lane >> 1] ?? 0) >>> 16 * (lane & 1) & 0xffff;
      return new DecodingLane(intervals, packet.subarray(at, at += length));
    });
    walkChunk(indexes, extents, rules, lanes);
  }
}
