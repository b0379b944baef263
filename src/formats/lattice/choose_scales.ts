// The search for the scales of a lattice format's block. shaders/quantize/lattice_block.wgsl is its twin.
//
// The block's scale is guessed from the size of its values. Under it each group takes the best of
// all its own scales, each judged with the nearest points. More guesses would gain about 0.1 dB.

import type { Goal } from "../traits.ts";
import { emptyOctet, type Lattice, OCTET, type Octet, SHIFT } from "./lattice.ts";

/** value = blockScale·unit·(2·groupScale + 1)·level */
export interface ScaleRule {
  readonly lattice: Lattice;
  readonly groupSize: number;
  readonly unit: number;
  /** How many values a group's scale can have. */
  readonly groupScales: number;
  /** The root mean square of the levels of a well-scaled group. Tuned. */
  readonly typicalLevel: number;
}

/** What is chosen for one group. */
export interface GroupChoice {
  readonly scale: number;
  readonly shift: number;
  readonly error: number;
}

/** What is chosen for a block. */
export interface Choice {
  readonly blockScale: number;
  readonly groups: readonly GroupChoice[];
}

/** The scale that a group probably wants. Values of one magnitude want the first point, which is flat. */
function guessFor(octets: Octet[], { lattice, typicalLevel }: ScaleRule): number {
  let squares = 0, total = 0, peak = 0, least = Infinity;
  for (const { values, weights } of octets) {
    for (let i = 0; i < OCTET; i++) {
      squares += weights[i] * values[i] * values[i];
      total += weights[i];
      peak = Math.max(peak, Math.abs(values[i]));
      least = Math.min(least, Math.abs(values[i]));
    }
  }
  return Math.max(
    Math.sqrt(squares / total) / typicalLevel,
    peak / lattice.reach,
    least / lattice.flatLevel,
  );
}

/** It starts at the guess, so that the other scales are soon seen to be worse. */
function chooseGroup(octets: Octet[], rule: ScaleRule, step: number, guess: number): GroupChoice {
  const { lattice, groupScales } = rule;
  const likeliest = Math.min(Math.floor(guess / step / 2), groupScales - 1);
  let best = { scale: 0, shift: 0, error: Infinity };
  for (let turn = 0; turn < 2 * groupScales; turn++) {
    const scale = likeliest + (turn % 2 ? -(turn + 1) / 2 : turn / 2);
    if (scale < 0 || scale >= groupScales) continue;
    for (const shift of lattice.flips === "group shift" ? [SHIFT, -SHIFT] : [0]) {
      let error = 0;
      for (let i = 0; i < octets.length && error < best.error; i++) {
        error += lattice.round(octets[i], step * (2 * scale + 1), shift, best.error - error);
      }
      if (error < best.error) best = { scale, shift, error };
    }
  }
  return best;
}

const block = Array.from({ length: 256 / OCTET }, emptyOctet);

/** Chooses the scales of 256 values. The groups need none if the block's is zero, or overflows. */
export function chooseLatticeScales(values: Float32Array, rule: ScaleRule, goal: Goal): Choice {
  values.forEach((value, i) => {
    block[i >> 3].values[i % OCTET] = value;
    block[i >> 3].weights[i % OCTET] = goal.importance?.[i] ?? 1;
  });
  const length = rule.groupSize / OCTET;
  const groups = Array.from(
    { length: block.length / length },
    (_, group) => block.slice(group * length, (group + 1) * length),
  );
  const guesses = groups.map((octets) => guessFor(octets, rule));
  const ideal = Math.max(...guesses) / (rule.unit * (2 * rule.groupScales - 1));
  const blockScale = Math.f16round(ideal);
  if (blockScale === 0 || blockScale === Infinity) return { blockScale, groups: [] };
  const step = blockScale * rule.unit;
  return {
    blockScale,
    groups: groups.map((octets, g) => chooseGroup(octets, rule, step, guesses[g])),
  };
}
