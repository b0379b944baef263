// The group of each column, which activation order leaves out of sequence.

import type { LayerArrays } from "./layer_arrays.ts";

/** Takes the array that has them, if any. What it returns gives nothing for groups in order. */
export function takeGroups(
  arrays: LayerArrays,
  name: string,
  cols: number,
  groupSize: number,
): () => Promise<number[] | undefined> {
  const array = arrays.find(name) && arrays.take(name, ["i32", "i64"], [cols]);
  const count = Math.max(Math.ceil(cols / groupSize), 1);
  return async () => {
    const groups = Array.from((await array?.read())?.data ?? []);
    const col = groups.findIndex((group) => group < 0 || group >= count);
    if (col >= 0) {
      throw arrays.fault(
        `has a group index out of range: "${name}" puts input ${col} in group ${groups[col]}, ` +
          `and the last is ${count - 1}`,
      );
    }
    return groups.every((group, col) => group === Math.floor(col / groupSize)) ? undefined : groups;
  };
}
