// The CF conventions, which NetCDF and HDF5 share: missing values, packing and coordinates.

import { basename } from "node:path/posix";
import { lengthOf } from "../../base/arrays.ts";
import type { FloatArray, QuantizedTensor } from "../../tensors/types.ts";
import { elementSize, type ElementType, toFloats } from "../elements.ts";
import type { Field, TensorInfo } from "../types.ts";

/** One attribute of a variable. */
export interface Attribute {
  value: unknown;
  /** Whether it is stored as a 32-bit float. */
  isFloat32: boolean;
}

/** A variable, as far as the conventions care. */
export interface Variable extends TensorInfo {
  attributes: Record<string, Attribute | undefined>;
  /** Whether NetCDF wrote it, which has a fill for variables that declare none. */
  isNetcdf: boolean;
}

/** NetCDF's default fills. Those of bytes are left out, as every byte may be meant. */
const NETCDF_FILLS: Partial<Record<ElementType, number>> = {
  i16: -32767,
  u16: 65535,
  i32: -2147483647,
  u32: 4294967295,
  i64: Number(-9223372036854775806n),
  u64: Number(18446744073709551614n),
  f32: 9.969209968386869e36,
  f64: 9.969209968386869e36,
};

/**
 * Applies a variable's attributes to its little-endian bytes. Missing values all become one
 * `fillValue`, or NaN in a packed variable, whose fill has no meaning once it is scaled.
 */
export function decodeVariable(
  bytes: Uint8Array<ArrayBuffer>,
  storedType: ElementType,
  { name, shape, attributes, isNetcdf }: Variable,
): Field {
  const unsigned = /^true$/i.test(String(attributes._Unsigned?.value)) && storedType[0] === "i";
  const type = unsigned ? storedType.replace("i", "u") as ElementType : storedType;
  const fills = [...numbers(attributes._FillValue), ...numbers(attributes.missing_value)]
    .filter((fill) => !Number.isNaN(fill))
    .map((fill) => unsigned && fill < 0 ? fill + 256 ** elementSize(type) : fill)
    .map(type === "f32" ? Math.fround : type === "f16" ? Math.f16round : Number);
  const implied = isNetcdf && !unsigned && !attributes._FillValue ? NETCDF_FILLS[type] : undefined;
  const data = toFloats(bytes, type, name, implied ? [...fills, implied] : fills);
  if (implied && data.includes(implied)) fills.push(implied);

  const [scale = 1] = numbers(attributes.scale_factor);
  const [offset = 0] = numbers(attributes.add_offset);
  if (scale !== 1 || offset !== 0) {
    const isSingle = !(data instanceof Float64Array) &&
      [attributes.scale_factor, attributes.add_offset].every((each) => each?.isFloat32 ?? true);
    const unpacked: FloatArray = new (isSingle ? Float32Array : Float64Array)(lengthOf(data));
    for (let i = 0, end = lengthOf(data); i < end; i++) {
      unpacked[i] = fills.includes(data[i]) ? NaN : data[i] * scale + offset;
    }
    return { data: unpacked, shape };
  }

  if (fills.length === 0) return { data, shape };
  const [fillValue] = fills;
  if (fills.some((fill) => fill !== fillValue)) {
    for (let i = 0, end = lengthOf(data); i < end; i++) {
      if (fills.includes(data[i])) data[i] = fillValue;
    }
  }
  return { data, shape, fillValue };
}

/** Whether one of the file's `variables` refers to `name` for its coordinates or cell bounds. */
export function isNamedAsCoordinate(name: string, variables: readonly Variable[]): boolean {
  return variables.some(({ attributes: { coordinates, bounds, grid_mapping } }) =>
    [coordinates, bounds, grid_mapping].some((names) =>
      String(names?.value ?? "").split(/\s+/).includes(basename(name))
    )
  );
}

/** Throws if a tensor has missing values, whose fill a format would take for a number. */
export function assertUnmasked(action: string, tensor: Field | QuantizedTensor): void {
  const { data, fillValue } = tensor as Field;
  if (fillValue === undefined || !data.includes(fillValue)) return;
  throw new RangeError(
    `Cannot ${action}: it has missing values (${fillValue}), which only compress can keep`,
  );
}

/** An attribute may be one number, several, or a number written as text. */
function numbers(attribute: Attribute | undefined): number[] {
  return [attribute?.value ?? []].flat()
    .map((value) => typeof value === "string" ? parseFloat(value) : Number(value));
}
