// Turns a folder of datasets into a folder of results.

import { dirname, join, resolve, sep } from "node:path";
import { checkOptions } from "../base/options.ts";
import { pathOf } from "../io/contents.ts";
import { explainSystemError } from "../io/errors.ts";
import { assertNotInput } from "../io/output.ts";
import { checkedBounds } from "./bounds.ts";
import {
  checkedMode,
  COMPRESS_DATASET_OPTIONS,
  compressDataset,
  type CompressDatasetOptions,
} from "./compress.ts";
import { COPY_OPTIONS, type CopyOptions, type DatasetReport } from "./copy.ts";
import { decompressDataset } from "./decompress.ts";
import { isDataset, isPlainFolder } from "./reader.ts";

/** What became of one file of a folder. With no `output`, it is no dataset and was passed over. */
export interface FileResult {
  /** Its path. */
  input: string;
  /** The path of its result. */
  output?: string;
  /** Set if it was written. */
  report?: DatasetReport;
  /** Set if it failed. */
  error?: unknown;
}

/** The options for a folder, beside those for each of its datasets. */
export interface FolderOptions {
  /** The kind of each result. Default: `"nc"`. */
  to?: "nc" | "zarr";
  /** Called when a file is done. */
  onFile?: (result: FileResult) => void;
}

const FOLDER_OPTIONS = { to: true, onFile: true } as const;

/** A file with such a name should be a dataset, so it is an error if it is none. */
const DATASET_EXTENSION = /\.(nc4?|cdf|netcdf|h5|he5|hdf5|zarr)$/i;

/**
 * Compresses every dataset in a folder and its subfolders, to the same place under `output`. One
 * that fails has an `error` in its result, and does not stop the rest.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compressFolder } from "@fewbits/fewbits/dataset";
 *
 * const results = await compressFolder("examples/data", await Deno.makeTempDir(), { rel: 1e-3 });
 * assert.equal(results.filter(({ report }) => report).length, 1);
 * ```
 */
export async function compressFolder(
  input: string | URL,
  output: string | URL,
  options: CompressDatasetOptions & FolderOptions,
): Promise<FileResult[]> {
  const action = "compress a folder";
  checkOptions(action, options, { ...COMPRESS_DATASET_OPTIONS, ...FOLDER_OPTIONS });
  checkedBounds(action, options);
  checkedMode(action, options);
  return await eachDataset(pathOf(input), pathOf(output), options, compressDataset);
}

/**
 * The same as {@link compressFolder}, for `decompressDataset`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { decompressFolder } from "@fewbits/fewbits/dataset";
 *
 * const results = await decompressFolder("examples/data", await Deno.makeTempDir(), { to: "zarr" });
 * assert(results.some(({ output, report }) => report && output!.endsWith("coads.zarr")));
 * ```
 */
export async function decompressFolder(
  input: string | URL,
  output: string | URL,
  options: CopyOptions & FolderOptions = {},
): Promise<FileResult[]> {
  checkOptions("decompress a folder", options, { ...COPY_OPTIONS, ...FOLDER_OPTIONS });
  return await eachDataset(pathOf(input), pathOf(output), options, decompressDataset);
}

async function eachDataset(
  from: string,
  into: string,
  { to = "nc", onFile, ...options }: CopyOptions & FolderOptions,
  convert: (input: string, output: string, options: CopyOptions) => Promise<DatasetReport>,
): Promise<FileResult[]> {
  if (to !== "nc" && to !== "zarr") {
    throw new RangeError(`Cannot write "${into}": to must be "nc" or "zarr", not "${to}"`);
  }
  const earlierResults = await Deno.realPath(into).catch(() => undefined);
  const files = await Array.fromAsync(filesIn(from, "", earlierResults));
  if (!files.some(({ isWanted }) => isWanted)) {
    throw new RangeError(`Cannot read "${from}": it holds no NetCDF or HDF5 file or Zarr store`);
  }
  await makeFolder(into);
  await assertNotInput(into, [from]);

  const [source, target] = [await Deno.realPath(from) + sep, await Deno.realPath(into) + sep];
  // With the input inside the output, a subfolder's results can land on the input itself.
  const isAmongInputs = (name: string): boolean =>
    source.startsWith(target) && resolve(target, name).startsWith(source);

  const results: FileResult[] = [];
  for (const { name, isWanted } of files) {
    const result: FileResult = { input: join(from, name) };
    if (isWanted) {
      const output = join(into, `${name.replace(DATASET_EXTENSION, "")}.${to}`);
      const twin = results.find((other) => other.report && other.output === output);
      result.output = output;
      try {
        if (twin) throw new RangeError(`Cannot write "${output}": "${twin.input}" went there`);
        if (isAmongInputs(name)) {
          throw new TypeError(`Cannot write "${output}": it lies inside the input "${from}"`);
        }
        await makeFolder(dirname(output));
        result.report = await convert(result.input, output, options);
      } catch (error) {
        options.signal?.throwIfAborted();
        result.error = error;
      }
    }
    results.push(result);
    onFile?.(result);
  }
  return results;
}

/** The files and stores under `root`, in order, but for hidden ones and the folder `except`. */
async function* filesIn(
  root: string,
  folder: string,
  except?: string,
): AsyncGenerator<{ name: string; isWanted: boolean }> {
  const entries = await Array.fromAsync(Deno.readDir(join(root, folder))).catch((error) => {
    throw explainSystemError(`read "${join(root, folder)}"`, error);
  });
  for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
    if (entry.name.startsWith(".")) continue;
    const name = join(folder, entry.name);
    const path = join(root, name);
    const isNamed = DATASET_EXTENSION.test(name);
    // A link to a folder is not followed, since it may lead in a circle.
    if (isNamed || !entry.isDirectory || !await isPlainFolder(path)) {
      yield { name, isWanted: isNamed || await isDataset(path) };
    } else if (await Deno.realPath(path) !== except) yield* filesIn(root, name, except);
  }
}

function makeFolder(path: string): Promise<void> {
  return Deno.mkdir(path, { recursive: true }).catch((error) => {
    throw explainSystemError(`write "${path}"`, error);
  });
}
