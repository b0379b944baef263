// The float formats: each value rounded on its own, to nearest with ties to even.

import { lengthOf } from "../base/arrays.ts";
import type { FloatTraits } from "./traits.ts";

const scratch = new DataView(new ArrayBuffer(4));

function toBfloat(value: number): number {
  scratch.setFloat32(0, value);
  const bits = scratch.getUint32(0);
  return Number.isNaN(value) ? 0x7fc0 : (bits + 0x7fff + (bits >>> 16 & 1)) >>> 16;
}

function fromBfloat(bits: number): number {
  scratch.setUint32(0, bits << 16);
  return scratch.getFloat32(0);
}

/** What tells one float format from another. */
export interface FloatFormat {
  name: string;
  ggmlType?: number;
  valueBytes: number;
  get(view: DataView, at: number): number;
  set(view: DataView, at: number, value: number): void;
}

/** The traits of such a format. */
export function floatFormat({ name, ggmlType, valueBytes, get, set }: FloatFormat): FloatTraits {
  return {
    kind: "blocks",
    format: { name },
    family: "float",
    shader: name,
    ggmlType,
    blockSize: 1,
    blockBytes: valueBytes,
    groupSize: 32,
    hasOffset: false,
    decode(bytes, values) {
      const view = new DataView(bytes.buffer, bytes.byteOffset);
      for (let i = 0, end = lengthOf(values); i < end; i++) values[i] = get(view, valueBytes * i);
    },
    encode(values, bytes) {
      const view = new DataView(bytes.buffer, bytes.byteOffset);
      for (let i = 0, end = lengthOf(values); i < end; i++) set(view, valueBytes * i, values[i]);
    },
  };
}

/** IEEE single precision. */
export const f32: FloatTraits = floatFormat({
  name: "f32",
  ggmlType: 0,
  valueBytes: 4,
  get: (view, at) => view.getFloat32(at, true),
  set: (view, at, value) => view.setFloat32(at, value, true),
});

/** IEEE half precision. */
export const f16: FloatTraits = floatFormat({
  name: "f16",
  ggmlType: 1,
  valueBytes: 2,
  get: (view, at) => view.getFloat16(at, true),
  set: (view, at, value) => view.setFloat16(at, value, true),
});

/** The upper half of an f32. */
export const bf16: FloatTraits = floatFormat({
  name: "bf16",
  ggmlType: 30,
  valueBytes: 2,
  get: (view, at) => fromBfloat(view.getUint16(at, true)),
  set: (view, at, value) => view.setUint16(at, toBfloat(value), true),
});
