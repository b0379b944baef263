// Warns where a fill value that nobody declared stretches the range, and with it the bound.

import type { FloatType } from "../tensors/float_types.ts";

/** What NetCDF, GRIB, Ferret and weather archives write for missing data, without the sign. */
const USUAL_FILLS = [9.969209968386869e36, 3.4028234663852886e38, 9.999e20, 9.99e33, 9.99e8];
const USUAL_NEGATIVE_FILLS = [-999, -999.9, -9999, -99999, -32767];

/** The field that was last warned of. A sweep bounds one field many times in a row. */
let lastWarned: string | undefined;

/** Warns once if either end of the range looks like a fill. `kind` names the bound. */
export function warnOfUndeclaredFill(
  type: FloatType,
  kind: string,
  min: number,
  max: number,
  field = "the field",
): void {
  const [suspect, other] = [max, min]
    .filter((end) => max - min > Math.abs(end) / 2 && isUsualFill(type, end));
  const identity = [field, min, max].join();
  if (suspect === undefined || identity === lastWarned) return;
  lastWarned = identity;
  const second = other === undefined
    ? ""
    : ` So does ${other}: if it marks missing data too, replace it with NaN.`;
  console.warn(
    `fewbits: ${field} holds ${suspect}, which looks like a fill value and sets the range of ` +
      `the ${kind} bound. If it marks missing data, pass { fillValue: ${suspect} }.${second}`,
  );
}

function isUsualFill(type: FloatType, value: number): boolean {
  const magnitude = Math.abs(value);
  const isNear = (usual: number): boolean => Math.abs(magnitude / usual - 1) < 1e-6;
  const isPowerOfTen = magnitude > 9e19 && isNear(10 ** Math.round(Math.log10(magnitude)));
  return isPowerOfTen || magnitude.toPrecision(3) === "9.97e+36" || USUAL_FILLS.some(isNear) ||
    USUAL_NEGATIVE_FILLS.some((fill) => value === type.round(fill));
}
