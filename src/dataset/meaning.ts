// What the stored numbers of a variable stand for.

import { type Packing, packingOf, unpack } from "../io/cf/conventions.ts";
import { type Missing, missingOf, viewedType } from "../io/cf/missing.ts";
import type { CfVariable } from "../io/cf/variable.ts";
import type { Values, Variable } from "../io/dataset/types.ts";
import { castTo, type ElementType, floatTypeOf, viewAs } from "../io/elements.ts";
import type { FloatArray } from "../tensors/types.ts";
import { looseLimitsOf } from "./limits.ts";

/** The CF conventions of one variable of numbers, read once for all its slabs. */
export class Meaning {
  readonly variable: CfVariable;
  /** The type to view its bytes as. */
  readonly type: ElementType;
  readonly missing: Missing;
  readonly packing?: Packing;

  /** Each of the `fills` marks missing values too, if the variable's type has it. */
  constructor(variable: Variable, isNetcdf: boolean, ...fills: (number | undefined)[]) {
    const stored = variable.type as ElementType;
    this.variable = { ...variable, isNetcdf };
    this.type = viewedType(this.variable, stored);
    this.packing = packingOf(this.variable);

    const loose = looseLimitsOf(this.variable, stored, this.packing);
    const attributes = new Map([...variable.attributes].filter(([name]) => !loose.has(name)));
    this.missing = missingOf({ ...this.variable, attributes }, stored);
    for (const [least, greatest] of loose.values()) {
      const [low, high] = this.missing.validRange?.map(Number) ?? [least, greatest];
      this.missing.validRange = [Math.max(low, least), Math.min(high, greatest)];
    }
    for (const given of fills.filter((fill) => fill !== undefined)) {
      const fill = castTo(this.type, given);
      if (this.isFloat || Number(fill) === given) this.missing.declared.push(fill);
    }
  }

  /** Whether it is stored as floats. */
  get isFloat(): boolean {
    return this.type.startsWith("f");
  }

  /** The stored numbers, with NaN for the missing ones. 64-bit integers are rounded to doubles. */
  masked(values: Values): FloatArray {
    const stored = viewAs(values as Uint8Array<ArrayBuffer>, this.type) as FloatArray;
    const Floats = floatTypeOf(this.type) === "f64" ? Float64Array : Float32Array;
    const data = /^[iu]64/.test(this.type) ? Float64Array.from(stored, Number) : new Floats(stored);
    const { declared, implied, validRange } = this.missing;
    for (const fill of new Set([...declared, implied ?? []].flat())) {
      for (let i = 0; i < data.length; i++) if (stored[i] === fill) data[i] = NaN;
    }
    if (!validRange) return data;
    const [least, greatest] = validRange;
    for (let i = 0; i < data.length; i++) {
      if (stored[i] < least || stored[i] > greatest) data[i] = NaN;
    }
    return data;
  }

  /** The values in physical units, with NaN for the missing ones. */
  physical(values: Values): FloatArray {
    const data = this.masked(values);
    return this.packing ? unpack(data, this.packing, this.variable) : data;
  }
}
