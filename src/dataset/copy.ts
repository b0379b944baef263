// Copies a dataset to a new file a slab at a time, which is most of compressing and decompressing.

import type { OptionNames } from "../base/options.ts";
import { type Advance, PROGRESS_OPTIONS, type ProgressOptions } from "../base/progress.ts";
import type { CompressMode } from "../bounded/header.ts";
import type { Packing } from "../io/cf/conventions.ts";
import { cut, valuesIn, widthOf } from "../io/dataset/boxes.ts";
import type {
  Box,
  DatasetReader,
  DatasetWriter,
  Loss,
  Values,
  Variable,
} from "../io/dataset/types.ts";
import { viewAs } from "../io/elements.ts";
import { unsupported } from "../io/errors.ts";
import type { WriteOptions } from "../io/output.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray } from "../tensors/types.ts";
import { chunkShapes, slabsOf } from "./chunks.ts";
import type { ExactKind } from "./exact.ts";
import type { UsedBound } from "./loss.ts";
import type { Packer } from "./pack.ts";
import { openReader } from "./reader.ts";
import { withBound, withHistory } from "./record.ts";
import { select, type Selection, SELECTION_OPTIONS } from "./select.ts";
import { assertApart, targetOf } from "./targets.ts";

/** The options of all that writes a dataset. Progress counts values. */
export interface CopyOptions extends Selection, WriteOptions, ProgressOptions {
  /** The length of a chunk, by the name of a dimension. fewbits chooses along the others. */
  chunks?: Readonly<Record<string, number>>;
  /** Whether to leave out, with a warning, what a dataset cannot hold. Default: it is an error. */
  skipUnreadable?: boolean;
}

/** Their names. */
export const COPY_OPTIONS: OptionNames<CopyOptions> = {
  ...SELECTION_OPTIONS,
  ...PROGRESS_OPTIONS,
  overwrite: true,
  chunks: true,
  skipUnreadable: true,
};

/** What became of one variable. */
export interface VariableReport {
  /** Its path. */
  name: string;
  /** The bound in force, in physical units. Undefined if every value is exact. */
  bound?: UsedBound;
  /** Why no bound applies to it, if none can. */
  exact?: ExactKind;
  /** The largest error, in the terms of the `bound`: in physical units, or as a fraction. */
  worstError: number;
  /** The bytes of its values, uncompressed. */
  plainBytes: number;
  /** The bytes that they take in the output. */
  storedBytes: number;
}

/** What became of a dataset. */
export interface DatasetReport {
  /** Each variable, in the dataset's order. */
  variables: VariableReport[];
  /** The size of the output, with its metadata. */
  bytes: number;
}

/** How a variable may change. */
export interface Change {
  bound: UsedBound;
  loss: Loss;
  packing?: Packing;
  /** Set if it is to be packed, in place of the writer's rounding. */
  packer?: Packer;
}

/** A copy whose arguments have been checked, and that has read no values yet. */
export class Copy {
  private constructor(
    readonly whole: DatasetReader,
    readonly part: DatasetReader,
    private readonly chunks: ReadonlyMap<string, number[]>,
    private readonly output: string,
    private readonly options: CopyOptions,
  ) {}

  static async prepare(
    action: string,
    input: string,
    output: string,
    options: CopyOptions,
  ): Promise<Copy> {
    const target = targetOf(output);
    await target.assertWritable(output, options);
    const whole = await openReader(input);
    await assertApart(output, whole.sources);
    if (whole.unreadable.length > 0 && !options.skipUnreadable) {
      throw unsupported(
        input,
        `fewbits would lose ${whole.unreadable.join(", ")}. ` +
          "To go on regardless, pass { skipUnreadable: true }",
      );
    }
    for (const thing of whole.unreadable) console.warn(`fewbits leaves out ${thing}`);
    const part = select(action, whole, options);
    const dataset = { ...part.dataset, dimensions: whole.dataset.dimensions };
    const chunks = chunkShapes(action, dataset, target.chunkStyle, options.chunks);
    return new Copy(whole, part, chunks, output, options);
  }

  /** Writes the output. `deed` goes into its history. With no `mode`, Zarr gets standard codecs. */
  async run(
    deed: string,
    advance: Advance,
    changes: ReadonlyMap<string, Change> = new Map(),
    mode?: CompressMode,
  ): Promise<DatasetReport> {
    const { output, part: { dataset } } = this;
    const variables = dataset.variables.map((variable) => {
      const change = changes.get(variable.name);
      return change ? withBound(change.packer?.variable ?? variable, change.bound) : variable;
    });
    const outline = {
      dataset: withHistory({ ...dataset, variables }, deed),
      storage: new Map(variables.map(({ name }) => {
        const { loss, packer } = changes.get(name) ?? {};
        return [name, {
          chunkShape: this.chunks.get(name)!,
          mode,
          loss: packer ? undefined : loss,
        }];
      })),
    };
    const reports: VariableReport[] = [];
    await targetOf(output).write(output, outline, async (writer) => {
      for (const variable of dataset.variables) {
        reports.push(await this.#copy(variable, writer, advance, changes.get(variable.name)));
      }
    }, this.options);
    return { variables: reports, bytes: await sizeOf(output) };
  }

  async #copy(
    variable: Variable,
    writer: DatasetWriter,
    advance: Advance,
    change?: Change,
  ): Promise<VariableReport> {
    const { name, type, shape } = variable;
    const chunkShape = this.chunks.get(name)!;
    let [worstError, storedBytes] = [0, 0];
    for (const box of slabsOf(variable, chunkShape)) {
      const slab = { box, values: await this.part.read(variable, box) };
      for (const chunk of cut(box, chunkShape)) {
        const isAll = countOf(chunk.shape) === countOf(box.shape);
        const values = isAll ? slab.values : valuesIn(type, slab, chunk);
        const written = await writeChunk(writer, variable, chunk, values, change);
        storedBytes += written.storedBytes;
        worstError = Math.max(worstError, written.worstError);
        await advance(countOf(chunk.shape));
      }
    }
    const plainBytes = type === "string" ? storedBytes : countOf(shape) * widthOf(type);
    return { name, ...change && { bound: change.bound }, worstError, plainBytes, storedBytes };
  }
}

/** How many values the variables hold. */
export function countValues(variables: readonly Variable[]): number {
  return variables.reduce((sum, { shape }) => sum + countOf(shape), 0);
}

async function writeChunk(
  writer: DatasetWriter,
  variable: Variable,
  chunk: Box,
  values: Values,
  change?: Change,
): Promise<{ storedBytes: number; worstError: number }> {
  if (change?.packer) {
    const { values: packed, worstError } = change.packer.pack(values);
    const { storedBytes } = await writer.write(change.packer.variable, chunk, packed);
    return { storedBytes, worstError };
  }
  const { storedBytes, values: written } = await writer.write(variable, chunk, values);
  return { storedBytes, worstError: change ? errorOf(values, written, change) : 0 };
}

/** The largest error among stored values. Missing ones are exact, and so add nothing. */
function errorOf(before: Values, after: Values, { loss, bound, packing }: Change): number {
  const { scale = 1, offset = 0 } = packing ?? {};
  const [xs, ys] = [before, after]
    .map((values) => viewAs(values as Uint8Array<ArrayBuffer>, loss.type) as FloatArray);
  const isRelative = "pointwiseRel" in bound;
  let worst = 0;
  for (let i = 0; i < xs.length; i++) {
    const error = Math.abs((ys[i] - xs[i]) * scale / (isRelative ? xs[i] * scale + offset : 1));
    if (error > worst) worst = error;
  }
  return worst;
}

/** The size of a file, or of all the files in a folder. */
async function sizeOf(path: string): Promise<number> {
  const { isDirectory, size } = await Deno.stat(path);
  if (!isDirectory) return size;
  let sum = 0;
  for await (const { name } of Deno.readDir(path)) sum += await sizeOf(`${path}/${name}`);
  return sum;
}
