// Zarr's names for the number types.

import type { ElementType } from "../elements.ts";

/** The `data_type` of each. */
export const DATA_TYPES: Readonly<Record<ElementType, string>> = {
  f16: "float16",
  f32: "float32",
  f64: "float64",
  bool: "bool",
  i8: "int8",
  u8: "uint8",
  i16: "int16",
  u16: "uint16",
  i32: "int32",
  u32: "uint32",
  i64: "int64",
  u64: "uint64",
};

/** The number type that a `data_type` names, if it does. */
export function typeOfDataType(dataType: unknown): ElementType | undefined {
  return (Object.keys(DATA_TYPES) as ElementType[]).find((type) => DATA_TYPES[type] === dataType);
}
