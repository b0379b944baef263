// Stores floats as narrow integers with a scale and an offset, as the CF conventions allow.

import type { Attribute } from "../io/cf/variable.ts";
import type { Values, Variable } from "../io/dataset/types.ts";
import { castTo, elementSize, type ElementType, packAs } from "../io/elements.ts";
import type { Meaning } from "./meaning.ts";
import type { Extent } from "./survey.ts";

/** A variable as it is written, and the way there from the input's values. */
export interface Packer {
  variable: Variable;
  pack(values: Values): { values: Values; worstError: number };
}

/**
 * Undefined where packing would lose more than precision, or gain nothing: if the variable is no
 * plain float, has a valid range, an infinity or a `fileFill`, or needs more than 16 bits.
 */
export function packerOf(
  variable: Variable,
  meaning: Meaning,
  abs: number,
  { min, max, hasInfinity }: Extent,
): Packer | undefined {
  const { type: floats, packing } = meaning;
  const hasLimits = ["valid_range", "valid_min", "valid_max"].some((name) =>
    variable.attributes.has(name)
  );
  if (floats !== "f32" && floats !== "f64" || packing) return undefined;
  if (hasLimits || hasInfinity || variable.fileFill !== undefined) return undefined;
  // The scale, the product and the sum are each rounded, by up to half a last place.
  const rounding = 4 * (Math.max(-min, max) + abs) * 2 ** (floats === "f32" ? -24 : -53);
  const scale = Number(castTo(floats, 2 * (abs - rounding)));
  const offset = Number(castTo(floats, min / 2 + max / 2));
  const reach = Math.max(max - offset, offset - min) / scale;
  // The least integer is the fill, and the next is left out since it is NetCDF's default one.
  const leastOf = (type: ElementType): number => -(2 ** (8 * elementSize(type) - 1));
  const type = (["i8", "i16"] as const).find((each) => Math.round(reach) <= -2 - leastOf(each));
  if (!type || !(scale > 0 && scale < Infinity && reach >= 0)) return undefined;

  const fill = leastOf(type);
  const single = (type: ElementType, value: number): Attribute => ({ type, values: [value] });
  const attributes = new Map(variable.attributes).set("_FillValue", single(type, fill))
    .set("scale_factor", single(floats, scale)).set("add_offset", single(floats, offset));
  if (attributes.has("missing_value")) attributes.set("missing_value", single(type, fill));
  return {
    variable: { ...variable, type, attributes },
    pack(values) {
      const data = meaning.masked(values);
      let worstError = 0;
      const packed = packAs(type, data.length, (i) => {
        if (Number.isNaN(data[i])) return fill;
        const level = Math.round((data[i] - offset) / scale);
        worstError = Math.max(worstError, Math.abs(level * scale + offset - data[i]));
        return level;
      });
      return { values: packed, worstError };
    },
  };
}
