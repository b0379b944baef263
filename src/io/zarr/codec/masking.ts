// Takes the values that must stay exact out of a field, and puts them back.

import type { FloatArray } from "../../../tensors/types.ts";
import { castTo, elementSize } from "../../elements.ts";
import type { Frame } from "./frame.ts";
import type { Settings } from "./settings.ts";

/** What stands in a stream for a value that was taken out. It comes back exactly in every mode. */
const MARK = -Infinity;

/** An extreme counts as a fill if this share of the other values' range parts it from them. */
const FILL_GAP = 1 / 20;

/** What decoding needs to undo {@link maskInvalid}. */
export type Masking = Pick<Frame, "least" | "greatest" | "mask">;

/** A copy of `values` with a mark for each fill, and for each value outside the valid range. */
export function maskInvalid(
  values: FloatArray,
  fills: readonly number[],
  [validMin, validMax]: Settings["validRange"],
): Masking & { field: FloatArray } {
  const field = values.slice();
  let [least, greatest, mask, lead] = [Infinity, -Infinity, MARK, 0];
  for (let i = 0; i < field.length; i++) {
    const value = field[i];
    if (!(value < Infinity)) continue;
    let isValid = value !== MARK && value >= validMin && value <= validMax;
    for (let k = 0; k < fills.length; k++) isValid &&= value !== fills[k];
    if (!isValid) {
      field[i] = MARK;
      // Boyer and Moore's vote: a value that most marks stand for ends as the mask.
      if (lead === 0) mask = value;
      lead += value === mask ? 1 : -1;
    } else {
      if (value < least) least = value;
      if (value > greatest) greatest = value;
    }
  }
  return { field, least, greatest, mask };
}

/** Puts the mask in place of each mark, and clamps the other finite values to their range. */
export function unmask(field: FloatArray, { least, greatest, mask }: Masking): void {
  for (let i = 0; i < field.length; i++) {
    const value = field[i];
    if (value < least) field[i] = value === MARK ? mask : least;
    else if (value > greatest && value < Infinity) field[i] = greatest;
  }
}

/** The positions of the marks that stand for something other than the mask. */
export function otherMarks(values: FloatArray, field: FloatArray, mask: number): number[] {
  const positions = [];
  for (let i = 0; i < field.length; i++) {
    if (field[i] === MARK && !Object.is(values[i], mask)) positions.push(i);
  }
  return positions;
}

/**
 * The values that may be fills which nobody declared, since xarray tells a codec nothing of
 * `_FillValue`: the ends of an integer type, and a least or greatest value that stands apart.
 */
export function likelyFills(values: FloatArray, { type, floats }: Settings): number[] {
  const [least, greatest] = rangeBetween(values, -Infinity, Infinity);
  const [low, high] = rangeBetween(values, least, greatest);
  const gap = FILL_GAP * (high - low);
  const apart = [least, greatest].filter((end) =>
    end !== 0 && Number.isFinite(end) && Math.max(low - end, end - high) > gap
  );
  if (type === floats.name) return apart;
  const half = 2 ** (8 * elementSize(type) - 1);
  const ends = type.startsWith("u") ? [-1] : [half - 1, half, half + 1];
  return [...apart, ...ends.map((end) => Number(castTo(type, end)))];
}

/** The extremes of the values that lie strictly between two limits. */
function rangeBetween(values: FloatArray, above: number, below: number): [number, number] {
  let [least, greatest] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (!(value > above && value < below)) continue;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  return [least, greatest];
}
