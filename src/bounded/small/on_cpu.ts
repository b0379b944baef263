// The "small" coder on the CPU. A packet is the length of each lane's code in 16 bits, then the
// codes.

import { ceilDiv } from "../../base/integers.ts";
import type { Triple } from "../chunking.ts";
import type { Predictor } from "./fit.ts";
import { hasHoles, intervalsOf, type Model } from "./model.ts";
import { laneValues, type Walk } from "./walk.ts";
import { CountingLane, DecodingLane, EncodingLane } from "./range_coder.ts";
import { along } from "./stencil.ts";
import { walkChunk, type WalkRules } from "./walk_chunk.ts";

/** The most words that a lane may write, for chunks of these extents. A GPU reserves that much. */
export function laneCapacity(chunk: Triple, { axes, lanes }: Walk): number {
  const values = laneValues(along(axes, chunk), lanes);
  return values + (values >> 3) + 2;
}

/** Adds the tokens of one limb of a chunk to `counts`. */
export function countTokens(
  indexes: Int32Array,
  extents: Triple,
  rules: { walk: Walk; predictors: Predictor[]; hole: number },
  counts: Float64Array,
): void {
  const lanes = new Array(rules.walk.lanes).fill(new CountingLane(counts));
  walkChunk(indexes, extents, { ...rules, holes: true }, lanes);
}

/** Encodes and decodes the chunks of one limb. */
export class SmallCoder {
  readonly #rules: WalkRules;
  readonly #intervals: Uint32Array;

  constructor(
    private readonly walk: Walk,
    model: Model,
    hole: number,
    private readonly capacity: number,
  ) {
    this.#rules = { walk, predictors: model.predictors, hole, holes: hasHoles(model) };
    this.#intervals = intervalsOf(model);
  }

  /** The packet for a chunk, unless a lane outgrows its room. It is empty if all codes are. */
  encode(indexes: Int32Array, extents: Triple): Uint32Array | undefined {
    const lanes = Array.from({ length: this.walk.lanes }, () => new EncodingLane(this.#intervals));
    walkChunk(indexes, extents, this.#rules, lanes);
    const codes = lanes.map((lane) => lane.finish(this.capacity));
    if (!codes.every((code) => code !== undefined)) return undefined;
    const words = codes.reduce((sum, { length }) => sum + length, 0);
    if (words === 0) return new Uint32Array(0);
    let at = ceilDiv(lanes.length, 2);
    const packet = new Uint32Array(at + words);
    new Uint16Array(packet.buffer).set(codes.map(({ length }) => length));
    for (const code of codes) packet.set(code, (at += code.length) - code.length);
    return packet;
  }

  /** Fills `indexes` from a packet. */
  decode(packet: Uint32Array, extents: Triple, indexes: Int32Array): void {
    let at = ceilDiv(this.walk.lanes, 2);
    const lanes = Array.from({ length: this.walk.lanes }, (_, lane) => {
      const length = (packet[lane >> 1] ?? 0) >>> 16 * (lane & 1) & 0xffff;
      return new DecodingLane(this.#intervals, packet.subarray(at, at += length));
    });
    walkChunk(indexes, extents, this.#rules, lanes);
  }
}
