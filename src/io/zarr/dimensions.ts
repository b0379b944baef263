// Zarr only names each array's axes. This finds the dimensions that they share.

import { basename, join } from "node:path/posix";
import type { Dimension } from "../dataset/types.ts";
import { parentOf } from "./notes.ts";

/** One axis of an array. */
export interface Axis {
  /** Undefined if the array does not name it. */
  name?: string;
  length: number;
  /** The path of its dimension when fewbits wrote the store. */
  noted?: string;
}

/** The dimensions of a store. Give it the arrays of a group before those of its subgroups. */
export class Dimensions {
  readonly #byPath: Map<string, Dimension>;
  /** Those that an array has. The noted length of any other may be from before an append. */
  readonly #used = new Set<string>();

  constructor(noted: readonly Dimension[]) {
    this.#byPath = new Map(noted.map((dimension) => [dimension.name, dimension]));
  }

  /** All so far. */
  get list(): Dimension[] {
    return [...this.#byPath.values()];
  }

  /** The path of each axis's dimension, for an array in `group`. */
  pathsOf(group: string, axes: readonly Axis[]): string[] {
    const paths: string[] = [];
    for (const axis of axes) {
      const { length } = axis;
      const name = this.#candidates(group, axis).find((path) =>
        (!this.#used.has(path) || this.#has(path, length)) && (axis.name || !paths.includes(path))
      )!;
      this.#byPath.set(name, {
        name,
        length,
        unlimited: this.#byPath.get(name)?.unlimited ?? false,
      });
      this.#used.add(name);
      paths.push(name);
    }
    return paths;
  }

  #has(path: string, length: number): boolean {
    return this.#byPath.get(path)?.length === length;
  }

  /** The paths that an axis may have, the best first, and without end. */
  *#candidates(group: string, { name, length, noted }: Axis): Generator<string> {
    if (name) {
      if (noted !== undefined && basename(noted) === name) yield noted;
      // A dimension of the same name in a nearer group hides those further up.
      let owner = group;
      while (owner !== "" && !this.#byPath.has(join(owner, name))) owner = parentOf(owner);
      if (this.#has(join(owner, name), length)) yield join(owner, name);
      yield join(group, name);
    }
    for (let n = 0;; n++) yield join(group, `${name || "phony_dim"}_${n}`);
  }
}
