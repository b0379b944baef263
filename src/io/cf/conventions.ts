// The CF conventions, which NetCDF and HDF5 share: stored values become a field, masked and unpacked.

import { lengthOf } from "../../base/arrays.ts";
import type { FloatArray, QuantizedTensor } from "../../tensors/types.ts";
import { castTo, type ElementType, toFloats, viewAs } from "../elements.ts";
import type { Field } from "../types.ts";
import { isMissing, missingOf, viewedType } from "./missing.ts";
import { type CfVariable, numbersOf, warnUnused } from "./variable.ts";

/** value = stored·scale + offset */
export interface Packing {
  scale: number;
  offset: number;
}

/**
 * Applies a variable's attributes to its little-endian bytes. Missing values all become one
 * `fillValue`. They become NaN if the variable has no fill, or is packed.
 */
export function decodeVariable(
  bytes: Uint8Array<ArrayBuffer>,
  type: ElementType,
  variable: CfVariable,
): Field {
  const { name, shape } = variable;
  const viewed = viewedType(variable, type);
  const missing = missingOf(variable, type);
  const stored = viewAs(bytes, viewed);
  const data = toFloats(bytes, viewed, name, (value) => isMissing(missing, value));
  const mask = (mark: number): void => {
    for (let i = 0, end = lengthOf(data); i < end; i++) {
      if (isMissing(missing, stored[i])) data[i] = mark;
    }
  };

  const packing = packingOf(variable);
  if (packing) {
    mask(NaN);
    return { data: unpack(data, packing, variable), shape };
  }
  const { declared, implied, validRange } = missing;
  const fills = new Set(declared);
  if (implied !== undefined && stored.includes(implied)) fills.add(implied);
  const [fillValue] = Array.from(fills, Number);
  // Rounded to a double, the fill of 64-bit integers may be the same as a valid one.
  const twin = fills.size > 0 ? castTo(viewed, fillValue) : NaN;
  if (!isMissing(missing, twin) && Number(twin) === fillValue && stored.includes(twin)) {
    mask(NaN);
    return { data, shape };
  }
  if (fills.size > 1 || validRange) mask(fillValue ?? NaN);
  return fills.size > 0 ? { data, shape, fillValue } : { data, shape };
}

/** Throws if a tensor has missing values, whose fill a format would take for a number. */
export function assertUnmasked(action: string, tensor: Field | QuantizedTensor): void {
  const { data, fillValue } = tensor as Field;
  if (fillValue === undefined || !data.includes(fillValue)) return;
  throw new RangeError(
    `Cannot ${action}: it has missing values (${fillValue}), which only compress can keep`,
  );
}

/** Undefined if the variable is not packed, or if its attributes do not say how. */
export function packingOf(variable: CfVariable): Packing | undefined {
  const numberIn = (name: string, absent: number): number => {
    if (!variable.attributes.has(name)) return absent;
    const values = numbersOf(variable.attributes.get(name));
    const value = values.length === 1 ? Number(values[0]) : NaN;
    if (Number.isNaN(value)) {
      warnUnused(variable, name, "it is not a number, so nothing is unpacked");
    }
    return value;
  };
  const [scale, offset] = [numberIn("scale_factor", 1), numberIn("add_offset", 0)];
  if (Number.isNaN(scale) || Number.isNaN(offset)) return undefined;
  return scale === 1 && offset === 0 ? undefined : { scale, offset };
}

/** Each step is in f32 if all its operands fit f32, so that it rounds as netCDF4's does. */
export function unpack(
  data: FloatArray,
  { scale, offset }: Packing,
  { attributes }: CfVariable,
): FloatArray {
  const isSingle = (name: string): boolean => (attributes.get(name)?.type ?? "f32") === "f32";
  const isProductSingle = !(data instanceof Float64Array) && isSingle("scale_factor");
  const Floats = isProductSingle && isSingle("add_offset") ? Float32Array : Float64Array;
  const unpacked = new Floats(lengthOf(data));
  for (let i = 0, end = lengthOf(data); i < end; i++) {
    unpacked[i] = (isProductSingle ? Math.fround(data[i] * scale) : data[i] * scale) + offset;
  }
  return unpacked;
}
