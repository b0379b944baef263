// Zarr pads a chunk that reaches past the array's end. The codec leaves that padding out.

import { countOf, positionOf } from "../../../tensors/shape.ts";
import { copyShared, valuesIn, wholeBox } from "../../dataset/boxes.ts";
import { elementSize, fillWith } from "../../elements.ts";
import type { Settings } from "./settings.ts";

type Bytes = Uint8Array<ArrayBuffer>;

/** The values of a box at a chunk's origin, and the one value that fills the rest of the chunk. */
export interface Trimmed {
  shape: readonly number[];
  values: Bytes;
  padding: Uint8Array;
}

/** The least box that holds every value that differs from the chunk's last. */
export function trim({ type, shape }: Settings, chunk: Bytes): Trimmed {
  const size = elementSize(type);
  const padding = chunk.subarray(-size);
  const rowBytes = shape.at(-1)! * size;
  let kept = shape.map(() => 0);
  for (let start = 0; start < chunk.length; start += rowBytes) {
    let last = start + rowBytes - 1;
    while (last >= start && chunk[last] === padding[last % size]) last--;
    if (last < start) continue;
    kept = positionOf(shape, Math.floor(last / size))
      .map((index, axis) => Math.max(kept[axis], index + 1));
  }
  const values = countOf(kept) === countOf(shape)
    ? chunk
    : valuesIn(type, { box: wholeBox(shape), values: chunk }, wholeBox(kept)) as Bytes;
  return { shape: kept, values, padding };
}

/** The whole chunk. */
export function pad({ type, shape }: Pick<Settings, "type" | "shape">, trimmed: Trimmed): Bytes {
  if (countOf(trimmed.shape) === countOf(shape)) return trimmed.values;
  const size = elementSize(type);
  const chunk = new Uint8Array(countOf(shape) * size);
  fillWith(chunk, trimmed.padding.subarray(0, size));
  copyShared(
    type,
    { box: wholeBox(trimmed.shape), values: trimmed.values },
    { box: wholeBox(shape), values: chunk },
  );
  return chunk;
}
