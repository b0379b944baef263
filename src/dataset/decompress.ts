// Restores a dataset, or a part of one, in a form that needs no codec of ours.

import { basename } from "node:path";
import { checkOptions } from "../base/options.ts";
import { Task } from "../base/progress.ts";
import { pathOf } from "../io/contents.ts";
import { Copy, COPY_OPTIONS, type CopyOptions, countValues, type DatasetReport } from "./copy.ts";

/**
 * Copies a dataset without any further loss: to .nc, or to .zarr with Zarr's standard codecs. For
 * some `variables` or a `region`, it reads only the chunks that it needs.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { decompressDataset } from "@fewbits/fewbits/dataset";
 *
 * const output = `${await Deno.makeTempDir()}/january.nc`;
 * const { variables } = await decompressDataset("examples/data/coads.nc", output, {
 *   variables: ["SST"],
 *   region: { TIME: [0, 1] },
 * });
 * assert.deepEqual(variables.map(({ name }) => name), ["COADSX", "COADSY", "TIME", "SST"]);
 * ```
 */
export async function decompressDataset(
  input: string | URL,
  output: string | URL,
  options: CopyOptions = {},
): Promise<DatasetReport> {
  checkOptions("decompress a dataset", options, COPY_OPTIONS);
  const path = pathOf(input);
  const copy = await Copy.prepare(`decompress "${path}"`, path, pathOf(output), options);
  const spans = Object.entries(options.region ?? {})
    .map(([name, [start, end = ""]]) => `${name}=${start}:${end}`);
  const task = new Task(options);
  const advance = task.meter(countValues(copy.part.dataset.variables));
  const report = await copy.run(["decompress", basename(path), ...spans].join(" "), advance);
  task.finish();
  return report;
}
