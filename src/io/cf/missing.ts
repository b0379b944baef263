// Which stored values of a variable are missing: its fills, and those outside its valid range.

import { castTo, elementSize, type ElementType, type StoredValue } from "../elements.ts";
import { type CfVariable, numbersOf, textOf, warnUnused } from "./variable.ts";

/** The marks of missing values, in the type that a variable's bytes are viewed as. */
export interface Missing {
  /** The `_FillValue`, then each `missing_value`. NaN needs no mark, and is left out. */
  declared: StoredValue[];
  /** NetCDF's default fill, if it applies. */
  implied?: StoredValue;
  /** The least and the greatest valid value, if the variable sets either. */
  validRange?: [least: StoredValue, greatest: StoredValue];
}

/** What NetCDF stores where nothing was written, unless the variable has a `_FillValue`. */
export const NETCDF_FILLS: Partial<Record<ElementType, StoredValue>> = {
  i8: -127,
  u8: 255,
  i16: -32767,
  u16: 65535,
  i32: -2147483647,
  u32: 4294967295,
  i64: -9223372036854775806n,
  u64: 18446744073709551614n,
  f32: 9.969209968386869e36,
  f64: 9.969209968386869e36,
};

/** The type to view a variable's bytes as. NetCDF classic has unsigned types only by attribute. */
export function viewedType({ attributes }: CfVariable, type: ElementType): ElementType {
  const isUnsigned = textOf(attributes.get("_Unsigned")).toLowerCase() === "true";
  return isUnsigned ? type.replace(/^i/, "u") as ElementType : type;
}

/** The marks of a variable that is stored as `type`. */
export function missingOf(variable: CfVariable, type: ElementType): Missing {
  const { attributes, isNetcdf } = variable;
  const viewed = viewedType(variable, type);
  const declared = ["_FillValue", "missing_value"]
    .flatMap((name) => numbersOf(attributes.get(name)))
    .flatMap((fill) => fillAs(type, viewed, fill) ?? []);
  // A byte has no value to spare, so its default fill counts as data.
  const hasDefault = isNetcdf && !attributes.has("_FillValue") && elementSize(type) > 1;
  const fill = hasDefault ? NETCDF_FILLS[type] : undefined;
  const implied = fill && castTo(viewed, fill);
  return { declared, implied, validRange: validRangeOf(variable, type, viewed) };
}

/** Whether a stored value is missing. */
export function isMissing({ declared, implied, validRange }: Missing, value: StoredValue): boolean {
  return value === implied || declared.includes(value) ||
    validRange !== undefined && (value < validRange[0] || value > validRange[1]);
}

/** A fill as it is found among the values, or undefined if it cannot be one of them. */
function fillAs(
  type: ElementType,
  viewed: ElementType,
  fill: StoredValue,
): StoredValue | undefined {
  if (!holds(type, fill) && !holds(viewed, fill)) {
    // Files often give the fill of f32 values as a double, such as 1e20, and mean the nearest f32.
    const rounded = castTo(type, fill);
    return type.startsWith("f") && Number.isFinite(rounded) ? rounded : undefined;
  }
  return castTo(viewed, fill);
}

/**
 * A limit applies to stored values, before unpacking. One that their type cannot hold is commonly
 * meant for unpacked ones, so it is not used.
 */
function validRangeOf(
  variable: CfVariable,
  type: ElementType,
  viewed: ElementType,
): Missing["validRange"] {
  const limits = (name: string, count: number): StoredValue[] | undefined => {
    const attribute = variable.attributes.get(name);
    if (!attribute) return undefined;
    const values = attribute.type === "text" ? [] : attribute.values;
    if (values.length === count && values.every((value) => holds(type, value))) {
      return values.map((value) => castTo(viewed, value));
    }
    warnUnused(variable, name, `it is not ${count === 1 ? "one value" : "two values"} of ${type}`);
  };
  const [least, greatest] = limits("valid_range", 2) ??
    [limits("valid_min", 1)?.[0], limits("valid_max", 1)?.[0]];
  if (least === undefined && greatest === undefined) return undefined;
  return [least ?? -Infinity, greatest ?? Infinity];
}

/** Whether `value` is exactly a value of `type`. */
export function holds(type: ElementType, value: StoredValue): boolean {
  // Only loose equality compares a number with a bigint.
  return castTo(type, value) == value;
}
