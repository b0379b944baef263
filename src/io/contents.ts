// Finds the file that a source names, and hands it to the reader for its kind.

import { fileURLToPath } from "node:url";
import type { OptionNames } from "../base/options.ts";
import { CheckpointFiles } from "./checkpoint_files.ts";
import { unsupported } from "./errors.ts";
import { withGlobalScales } from "./gguf/global_scales.ts";
import { type DownloadModelOptions, HUB_OPTIONS } from "./hub/options.ts";
import { type InputFile, openInput } from "./input.ts";
import { locate, openModelFolder } from "./model_folder.ts";
import { listNpy } from "./numpy/npy.ts";
import { listRaw, type RawOptions } from "./raw/read.ts";
import { listSafetensors, listShardedSafetensors } from "./safetensors/read.ts";
import { gatherLayers } from "./schemes/gather.ts";
import { identify } from "./signature.ts";
import { transposed } from "./transpose.ts";
import type { Contents, Entry, FileKind } from "./types.ts";

/** How to open a source. The options for downloads apply to `hf:` names. */
export interface OpenOptions extends RawOptions, Omit<DownloadModelOptions, "file"> {
  /**
   * The matrices to transpose as they are read: all, or those whose name matches. GPT-2 stores
   * its linear layers transposed, and needs `/c_(attn|proj|fc)\.weight/`. Default: none.
   */
  transpose?: boolean | RegExp;
  /** Whether to list a quantized checkpoint's arrays as they are stored, not its layers. Default false. */
  rawArrays?: boolean;
}

/** Their names. */
export const OPEN_OPTIONS: OptionNames<OpenOptions> = {
  ...HUB_OPTIONS,
  shape: true,
  type: true,
  byteOrder: true,
  transpose: true,
  rawArrays: true,
};

/** The contents of a source, and the files that they are read from. */
export interface Listing extends Contents {
  sources: readonly string[];
}

/** A reader that needs a package loads it when it is first used. */
const READERS: Record<Exclude<FileKind, "raw">, (input: InputFile) => Promise<Contents>> = {
  npy: listNpy,
  safetensors: listSafetensors,
  gguf: async (input) => (await import("./gguf/read.ts")).listGguf(input),
  npz: async (input) => (await import("./numpy/npz.ts")).listNpz(input),
  netcdf: async (input) => (await import("./netcdf/read.ts")).listNetcdf(input),
  hdf5: async (input) => (await import("./hdf5/read.ts")).listHdf5(input),
};

/** A path, given one or a `file:` URL. */
export function pathOf(source: string | URL): string {
  return source instanceof URL ? fileURLToPath(source) : source;
}

/** Lists a file, a model's folder or an `hf:` name. Throws if its weights cannot be made out. */
export async function listContents(source: string, options: OpenOptions): Promise<Listing> {
  const contents = await listDespiteObstacle(source, options);
  if (contents.obstacle) throw contents.obstacle;
  return contents;
}

/** The same, but a checkpoint whose layers cannot be gathered is listed as its raw arrays. */
export async function listDespiteObstacle(source: string, options: OpenOptions): Promise<Listing> {
  const input = await openInput(await locate(source, options));
  const stored = await listFile(input, options);
  const gathered = options.rawArrays ? stored : await withLayers(source, stored, options)
    .catch((obstacle) => {
      options.signal?.throwIfAborted();
      return { ...stored, obstacle };
    });
  const contents: Listing = { ...gathered, sources: input.sources };
  const { transpose } = options;
  if (!transpose) return contents;
  const isChosen = ({ name, shape }: Entry) =>
    shape.length === 2 && (transpose === true || name.search(transpose) >= 0);
  const { entries, rawArrays = [] } = contents;
  if (![...entries, ...rawArrays].some(isChosen)) {
    const which = transpose === true ? "" : ` whose name matches ${transpose}`;
    throw new RangeError(`Cannot transpose "${source}": it has no matrix${which}`);
  }
  const asAsked = (entry: Entry) => isChosen(entry) ? transposed(entry) : entry;
  return { ...contents, entries: entries.map(asAsked), rawArrays: rawArrays.map(asAsked) };
}

async function withLayers(
  source: string,
  stored: Contents,
  options: OpenOptions,
): Promise<Contents> {
  if (stored.kind === "gguf") return withGlobalScales(source, stored);
  if (stored.kind !== "safetensors") return stored;
  const openFiles = async () => new CheckpointFiles(source, await openModelFolder(source, options));
  return await gatherLayers(source, stored, openFiles);
}

async function listFile(input: InputFile, options: RawOptions): Promise<Contents> {
  const kind = await identify(input);
  if (options.shape || options.type) {
    try {
      return listRaw(input, options);
    } catch (error) {
      if (!kind) throw error;
      throw new TypeError(
        `Cannot read "${input.path}" as raw values: it is a ${kind} file. Give no shape or type`,
      );
    }
  }
  if (kind) return await READERS[kind](input);
  if (/\.json$/i.test(input.path)) return await listShardedSafetensors(input);
  throw unsupported(
    input.path,
    "it does not start like a safetensors, GGUF, .npy, .npz, NetCDF or HDF5 file. " +
      "If it holds raw values, give their shape and type",
  );
}
