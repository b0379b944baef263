// Finds the NaN with which a field is masked. R, CUDA and others each have one of their own.

import type { FieldValues } from "./backend.ts";
import { canBeNanHole, Grid } from "./grid.ts";
import { spread } from "./spread.ts";

/** Enough values to meet any mask that is large enough to matter. */
const SAMPLE_POINTS = 1024;

/** `grid`, with the commonest NaN in a sample of the `count` values as its hole. */
export async function withCommonNan(grid: Grid, values: FieldValues, count: number): Promise<Grid> {
  if (count === 0 || grid.lossless) return grid;
  const { type } = grid;
  const positions = spread(Math.min(count, SAMPLE_POINTS), count);
  const patterns = type.patterns(await values.pick(positions));
  const nans = Array.from(positions, (_, i) => patterns.get(i))
    .filter((bits) => canBeNanHole(type, bits));
  const byPayload = Map.groupBy(nans, (bits) => Number(bits % type.sign ^ type.quietNan));
  const [commonest] = [...byPayload].sort(([, a], [, b]) => b.length - a.length);
  return new Grid({ ...grid.spec, nanPayload: commonest?.[0] });
}
