// The arrays of one quantized layer, each checked as it is taken.

import { show } from "../../tensors/shape.ts";
import { damaged } from "../errors.ts";
import type { StoredArray } from "../safetensors/quant_state.ts";

/** The arrays that lie beside a layer's codes, by the last part of their names. */
export class LayerArrays {
  /** All of their names but the last part, such as `model.layers.0.mlp.up_proj`. */
  readonly module: string;
  /** The last part of the name of the codes. */
  readonly codesName: string;
  /** The full names of those that were taken. */
  readonly taken: Set<string> = new Set();

  constructor(
    readonly path: string,
    readonly codes: StoredArray,
    private readonly all: ReadonlyMap<string, StoredArray>,
  ) {
    [this.module, this.codesName] = splitName(codes.name);
  }

  /** An array, if it is there, without taking it. */
  find(name: string): StoredArray | undefined {
    return this.all.get(`${this.module}.${name}`);
  }

  /** An array that must be there, with one of these types and, axes of one aside, this shape. */
  take(name: string, types: readonly string[], shape?: readonly number[]): StoredArray {
    const array = this.find(name);
    if (!array) {
      throw this.fault(`lacks "${name}". If this is one shard of a model, open its folder`);
    }
    if (!types.includes(array.type)) {
      throw this.fault(`has "${name}" as ${array.type}, not as ${types.join(" or ")}`);
    }
    if (shape && `${squeezed(shape)}` !== `${squeezed(array.shape)}`) {
      throw this.fault(
        `disagrees with its config: "${name}" is ${show(array.shape)}, not ${show(shape)}`,
      );
    }
    this.taken.add(array.name);
    return array;
  }

  /** The error for what is wrong with the layer. */
  fault(cause: string): Error {
    return damaged(this.path, `its quantized layer "${this.module}" ${cause}`);
  }
}

/** An array's name, as its module's and the last part. */
export function splitName(name: string): [module: string, last: string] {
  const dot = name.lastIndexOf(".");
  return [name.slice(0, Math.max(dot, 0)), name.slice(dot + 1)];
}

function squeezed(shape: readonly number[]): number[] {
  return shape.filter((length) => length !== 1);
}
