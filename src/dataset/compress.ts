// Compresses a whole dataset, with a bound for each variable.

import { basename } from "node:path";
import { checkOptions, type OptionNames } from "../base/options.ts";
import { Task } from "../base/progress.ts";
import { type Asked, BOUND_OPTIONS } from "../bounded/bound.ts";
import type { CompressMode } from "../bounded/header.ts";
import { MODES } from "../bounded/modes.ts";
import { pathOf } from "../io/contents.ts";
import type { DeviceOptions } from "../tensors/placement.ts";
import { boundsByName, checkedBounds, type DatasetBounds } from "./bounds.ts";
import {
  type Change,
  Copy,
  COPY_OPTIONS,
  type CopyOptions,
  countValues,
  type DatasetReport,
} from "./copy.ts";
import { lossOf, needsSurvey } from "./loss.ts";
import { Meaning } from "./meaning.ts";
import { packerOf } from "./pack.ts";
import { survey } from "./survey.ts";

/** Options of {@link compressDataset}. */
export interface CompressDatasetOptions extends DatasetBounds, CopyOptions, DeviceOptions {
  /** The mode of `compress`, for .zarr. For .nc, how hard deflate tries. Default: `"small"`. */
  mode?: CompressMode;
  /**
   * Whether to store floats as 8-bit or 16-bit integers with a `scale_factor` and an `add_offset`.
   * It changes their stored type, and makes a .nc smaller under a loose bound. Default: false.
   */
  pack?: boolean;
}

/** Their names. */
export const COMPRESS_DATASET_OPTIONS: OptionNames<CompressDatasetOptions> = {
  ...BOUND_OPTIONS,
  ...COPY_OPTIONS,
  bounds: true,
  mode: true,
  pack: true,
  device: true,
};

/**
 * Compresses a NetCDF or HDF5 file or a Zarr store, and keeps all of it but precision. An `output`
 * that ends in .nc opens in any NetCDF reader. One that ends in .zarr is smaller, and needs the
 * fewbits codec. It appears whole or not at all.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compressDataset } from "@fewbits/fewbits/dataset";
 *
 * const output = `${await Deno.makeTempDir()}/coads.zarr`;
 * const { variables } = await compressDataset("examples/data/coads.nc", output, {
 *   rel: 1e-3,
 *   bounds: { SST: { abs: 0.05 } },
 * });
 * assert(variables.find(({ name }) => name === "SST")!.worstError <= 0.05);
 * ```
 */
export async function compressDataset(
  input: string | URL,
  output: string | URL,
  options: CompressDatasetOptions,
): Promise<DatasetReport> {
  const action = `compress "${pathOf(input)}"`;
  checkOptions("compress a dataset", options, COMPRESS_DATASET_OPTIONS);
  const mode = checkedMode(action, options);
  const deed = `compress ${basename(pathOf(input))} ${boundsText(action, options)}`;
  const copy = await Copy.prepare(action, pathOf(input), pathOf(output), options);
  const { dataset: { variables }, isNetcdf } = copy.part;
  const bounds = boundsByName(action, copy.whole.dataset, options);

  const bounded = variables.flatMap((variable) => {
    const asked = bounds.get(variable.name)!;
    if (typeof asked === "string") return [];
    const meaning = new Meaning(variable, isNetcdf, options.fillValue, variable.fileFill);
    return [{ variable, asked, meaning, isSurveyed: options.pack || needsSurvey(asked, meaning) }];
  });
  const surveyed = bounded.filter(({ isSurveyed }) => isSurveyed).map(({ variable }) => variable);
  const task = new Task(options);
  const advance = task.meter(countValues([...surveyed, ...variables]));

  const changes = new Map<string, Change>();
  for (const { variable, asked, meaning, isSurveyed } of bounded) {
    const range = isSurveyed ? await survey(copy.part, variable, meaning, advance) : undefined;
    const found = lossOf(asked, meaning, range);
    if (!found) continue;
    const packer = options.pack && "abs" in found.bound
      ? packerOf(variable, meaning, found.bound.abs, range!)
      : undefined;
    changes.set(variable.name, { ...found, packing: meaning.packing, packer });
  }
  const report = await copy.run(deed, advance, changes, mode);
  task.finish();
  for (const variable of report.variables) {
    const bound = bounds.get(variable.name);
    if (typeof bound === "string") variable.exact = bound;
  }
  return report;
}

/** The mode among the options. */
export function checkedMode(
  action: string,
  { mode = "small" }: CompressDatasetOptions,
): CompressMode {
  if (Object.hasOwn(MODES, mode)) return mode;
  const modes = Object.keys(MODES).join(", ");
  throw new RangeError(`Cannot ${action}: there is no mode "${mode}". Choose from ${modes}`);
}

/** As in `rel=0.001 sst:abs=0.05`. */
function boundsText(action: string, options: DatasetBounds): string {
  const { usual, named } = checkedBounds(action, options);
  const text = ({ kind, value }: Asked): string => `${kind}=${value}`;
  return [text(usual), ...named.map(([name, bound]) => `${name}:${text(bound)}`)].join(" ");
}
