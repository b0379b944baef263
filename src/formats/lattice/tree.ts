// Finds the nearest point of a lattice exactly, by branch and bound.
//
// The points form a tree, with a tier for each coordinate from the last to the first. The weighted
// squared distance only grows on the way down, so a branch is left once it passes the best so far.

import { type PointSet, ranksOf } from "./points.ts";

/** The most levels that a lattice has. */
const STRIDE = 8;

/** A lattice's points, arranged for the search. */
export class PointTree {
  /** The point that the last successful search found. */
  found = 0;

  readonly #levels: Float64Array;
  readonly #size: number;
  /** For each node, depth first: STRIDE·coordinate + rank, the node after its branch, and its point. */
  readonly #slots: Uint8Array;
  readonly #skips: Uint16Array;
  readonly #points: Uint16Array;
  /** By slot, how much more a level costs than the coordinate's nearest. */
  readonly #costs = new Float64Array(8 * STRIDE);
  /** By coordinate, the cost of the path down to it. */
  readonly #paths = new Float64Array(9);

  constructor(set: PointSet) {
    const ranks = ranksOf(set);
    const slots: number[] = [], skips: number[] = [], points: number[] = [];
    const grow = (members: number[], coordinate: number): void => {
      for (const [rank, branch] of Map.groupBy(members, (point) => ranks[point][coordinate])) {
        const node = slots.push(STRIDE * coordinate + rank) - 1;
        points[node] = branch[0];
        if (coordinate > 0) grow(branch, coordinate - 1);
        skips[node] = slots.length;
      }
    };
    grow([...ranks.keys()], set.size - 1);
    this.#levels = Float64Array.from(set.levels);
    this.#size = set.size;
    this.#slots = Uint8Array.from(slots);
    this.#skips = Uint16Array.from(skips);
    this.#points = Uint16Array.from(points);
  }

  /**
   * The weighted squared distance to the nearest point, of the `targets` from `start` on. If it
   * would reach `limit`, the search stops early and gives Infinity.
   */
  search(targets: Float64Array, weights: Float64Array, start: number, limit: number): number {
    const costs = this.#costs, paths = this.#paths, slots = this.#slots, skips = this.#skips;
    const floor = this.#fillCosts(targets, weights, start);
    if (floor >= limit) return Infinity;
    let best = limit - floor, leaf = -1;
    for (let node = 0; node < slots.length;) {
      const slot = slots[node], coordinate = slot >> 3;
      const cost = paths[coordinate + 1] + costs[slot];
      if (cost >= best) {
        node = skips[node];
      } else if (coordinate > 0) {
        paths[coordinate] = cost;
        node++;
      } else {
        best = cost;
        leaf = node++;
      }
    }
    if (leaf < 0) return Infinity;
    this.found = this.#points[leaf];
    return floor + best;
  }

  /** Returns the distance that would remain if every vector of levels were a point. */
  #fillCosts(targets: Float64Array, weights: Float64Array, start: number): number {
    const costs = this.#costs, levels = this.#levels;
    let floor = 0;
    for (let i = 0; i < this.#size; i++) {
      let least = Infinity;
      for (let rank = 0; rank < levels.length; rank++) {
        const miss = targets[start + i] - levels[rank];
        const cost = costs[STRIDE * i + rank] = weights[start + i] * miss * miss;
        if (cost < least) least = cost;
      }
      for (let rank = 0; rank < levels.length; rank++) costs[STRIDE * i + rank] -= least;
      floor += least;
    }
    return floor;
  }
}
