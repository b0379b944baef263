// Reads boxes of one array, a chunk at a time.

import { hasErrorCode } from "../../base/errors.ts";
import { countOf, show } from "../../tensors/shape.ts";
import { blankValues, copyShared, cut, widthOf } from "../dataset/boxes.ts";
import type { Box, Values } from "../dataset/types.ts";
import { damaged, messageOf, unsupported } from "../errors.ts";
import type { ArrayFormat } from "./array_format.ts";
import type { ZarrArray } from "./library.ts";

/** An opened array, as a variable. */
export class ArrayReader {
  readonly shape: readonly number[];
  readonly chunkShape: readonly number[];

  constructor(
    /** The store's path and the variable's name, for errors. */
    private readonly label: { path: string; name: string },
    private readonly array: ZarrArray,
    readonly format: ArrayFormat,
  ) {
    const characters = format.characters ? [format.characters] : [];
    this.shape = [...array.shape, ...characters];
    this.chunkShape = [...array.chunks.map((length) => Math.max(length, 1)), ...characters];
  }

  /** The values of a box. */
  async read(box: Box): Promise<Values> {
    const { chunkShape, format: { type } } = this;
    const values = blankValues(type, box.shape);
    for (const { start } of cut(box, chunkShape)) {
      const place = start.map((first, axis) => Math.floor(first / chunkShape[axis]));
      const chunk = {
        box: { start: place.map((index, axis) => index * chunkShape[axis]), shape: chunkShape },
        values: await this.#chunkAt(place).catch((error) => {
          throw this.#explain(place, error);
        }),
      };
      copyShared(type, chunk, { box, values });
    }
    return values;
  }

  async #chunkAt(place: number[]): Promise<Values> {
    const { array, chunkShape, format: { type, characters = 1 } } = this;
    const { data, shape, stride } = await array.getChunk(place.slice(0, array.shape.length));
    const { buffer, byteOffset, byteLength } = data as Uint8Array<ArrayBuffer>;
    const values = type === "string"
      ? Array.from(data as Iterable<string>)
      : new Uint8Array(buffer, byteOffset, byteLength);
    const wanted = countOf(chunkShape) * widthOf(type);
    if (values.length !== wanted) throw new Error(`its length is ${values.length}, not ${wanted}`);
    return inRowMajorOrder(values, shape, stride, widthOf(type) * characters);
  }

  #explain(place: number[], error: unknown): Error {
    const { path, name } = this.label;
    // zarrita wraps what a codec throws, and the WebAssembly ones have no words for it.
    const inner = error instanceof Error && error.cause || error;
    const cause = messageOf(inner).replace(/^Cannot [^:]*: /, "");
    const chunk = `chunk ${show(place)} of variable "${name}"`;
    if (hasErrorCode(inner, "UNSUPPORTED_FILE")) return unsupported(path, `in ${chunk}, ${cause}`);
    return damaged(path, `${chunk} is damaged or unreadable: ${cause}`, error);
  }
}

/** Undoes a transposition. Each value is `width` items long. */
function inRowMajorOrder(values: Values, shape: number[], stride: number[], width: number): Values {
  if (stride.every((step, axis) => step === countOf(shape.slice(axis + 1)))) return values;
  const ordered = values.slice();
  let target = 0;
  const copy = (axis: number, source: number): void => {
    if (axis === shape.length) {
      for (let i = 0; i < width; i++) ordered[target++] = values[source * width + i];
    } else {
      for (let i = 0; i < shape[axis]; i++) copy(axis + 1, source + i * stride[axis]);
    }
  };
  copy(0, 0);
  return ordered;
}
