// Writes NetCDF-4 that any reader opens with no plugin. Chunks go to the file as they come, and all
// that describes them follows at its end.

import { roundDown } from "../../../base/integers.ts";
import { countOf } from "../../../tensors/shape.ts";
import { blankValues, copyShared, widthOf } from "../../dataset/boxes.ts";
import type {
  Box,
  Dataset,
  DatasetWriter,
  Outline,
  Storage,
  Values,
  Variable,
  Written,
} from "../../dataset/types.ts";
import { fillWith } from "../../elements.ts";
import { Arena } from "../../hdf5/write/arena.ts";
import { pack } from "../../hdf5/write/bytes.ts";
import { type StoredValues, superblock } from "../../hdf5/write/objects.ts";
import { type Output, type WriteOptions, writeWhole } from "../../output.ts";
import { deflaterFor, QUICK, shuffled } from "./deflate.ts";
import { withoutReservedNames } from "./reserved.ts";
import { rounded } from "./round.ts";
import { assertNamesFit, fillOf, isUnlimited, placeStructure } from "./structure.ts";
import { widened, widenedValues } from "./widen.ts";

/** The index of a variable's chunks takes over 2 kB, so a smaller variable is stored plain. */
const LEAST_TO_DEFLATE = 2048;

/** How much of a variable is deflated both ways, to see whether shuffling helps. */
const SAMPLE_BYTES = 2 ** 18;

/** Lets `fill` write the values of a dataset, which appears at `path` only once it is whole. */
export async function writeNetcdf(
  path: string,
  { dataset, storage }: Outline,
  fill: (writer: DatasetWriter) => Promise<void>,
  options: WriteOptions,
): Promise<void> {
  assertNamesFit(path, dataset);
  await writeWhole(path, options, async (output) => {
    const writer = new NetcdfWriter(output, withoutReservedNames(widened(dataset)), storage);
    await fill(writer);
    await writer.finish();
  });
}

class NetcdfWriter implements DatasetWriter {
  readonly #variables: ReadonlyMap<string, Variable>;
  readonly #stored = new Map<string, StoredValues>();
  #end = superblock(0, 0).length;

  constructor(
    private readonly output: Output,
    private readonly dataset: Dataset,
    private readonly storage: Outline["storage"],
  ) {
    this.#variables = new Map(dataset.variables.map((variable) => [variable.name, variable]));
    const growing = new Set(dataset.dimensions.filter(isUnlimited).map(({ name }) => name));
    for (const variable of dataset.variables) {
      const canGrow = variable.dimensions.some((name) => growing.has(name));
      this.#stored.set(variable.name, storedAs(variable, storage.get(variable.name)!, canGrow));
    }
  }

  async write({ name, type }: Variable, chunk: Box, values: Values): Promise<Written> {
    const [variable, stored] = [this.#variables.get(name)!, this.#stored.get(name)!];
    const { loss, mode } = this.storage.get(name)!;
    if (loss && !Array.isArray(values)) values = rounded(values, loss);
    const whole = withMargin(variable, chunk, widenedValues(type, values), stored.chunkShape);
    const start = this.#end;
    let bytes: Uint8Array;
    if (Array.isArray(whole)) {
      const heap = Arena.build(start, (arena) => whole.map((text) => arena.sequence(pack(text))));
      await this.#append(heap.bytes);
      bytes = pack(heap.result);
    } else if (stored.chunkShape) {
      const { level, deflate } = await deflaterFor(mode);
      const valueBytes = widthOf(variable.type);
      stored.isShuffled ??= loss !== undefined || doesShuffleHelp(whole, valueBytes);
      stored.deflateLevel = level;
      bytes = deflate(stored.isShuffled ? shuffled(whole, valueBytes) : whole);
    } else bytes = whole;
    stored.chunks.push({ start: chunk.start, address: this.#end, size: bytes.length });
    await this.#append(bytes);
    return { storedBytes: this.#end - start, values };
  }

  async finish(): Promise<void> {
    const { bytes, result: root } = Arena.build(
      this.#end,
      (arena) => placeStructure(arena, this.dataset, this.#stored),
    );
    await this.#append(bytes);
    await this.output.write(superblock(root, this.#end), 0);
  }

  async #append(bytes: Uint8Array): Promise<void> {
    await this.output.write(bytes, this.#end);
    this.#end += bytes.length;
  }
}

/** How a variable will lie in the file, before any of it is written. */
function storedAs(
  { type, shape }: Variable,
  { chunkShape }: Storage,
  canGrow: boolean,
): StoredValues {
  const isOneChunk = shape.every((length, axis) => length <= chunkShape[axis]);
  const isSmall = countOf(shape) * widthOf(type) < LEAST_TO_DEFLATE;
  return isOneChunk && isSmall && !canGrow ? { chunks: [] } : { chunks: [], chunkShape };
}

/** HDF5 stores a chunk whole, even past the variable's end, where later records may come. */
function withMargin(variable: Variable, box: Box, values: Values, shape = box.shape): Values {
  if (countOf(shape) === countOf(box.shape)) return values;
  const whole = blankValues(variable.type, shape);
  const fill = fillOf(variable);
  if (fill && !Array.isArray(whole)) fillWith(whole, fill);
  copyShared(variable.type, { box, values }, { box: { start: box.start, shape }, values: whole });
  return whole;
}

/** It does not where whole values repeat, as along the rows of a grid's latitudes. */
function doesShuffleHelp(bytes: Uint8Array, valueBytes: number): boolean {
  const start = roundDown(Math.max(bytes.length - SAMPLE_BYTES, 0) / 2, valueBytes);
  const sample = bytes.subarray(start, start + SAMPLE_BYTES);
  return QUICK.deflate(shuffled(sample, valueBytes)).length <= QUICK.deflate(sample).length;
}
