// The dataset functions for a notebook: with a progress bar, the stop button, and results that show
// themselves.

import * as plain from "../dataset/mod.ts";
import { textOf } from "../io/cf/variable.ts";
import { pathOf } from "../io/contents.ts";
import type { TensorComparison } from "../model/compare_files.ts";
import { shortNumber } from "./charts/style.ts";
import { underBar, withProgress } from "./progress.ts";
import { countText, shapeText, shownAs } from "./shown.ts";
import { stoppable } from "./stop.ts";

/**
 * As `inspectDataset` of `@fewbits/fewbits/dataset`. In a cell, the dataset shows its variables and
 * attributes.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { inspectDataset } from "@fewbits/fewbits/notebook";
 *
 * assert.equal((await inspectDataset("notebooks/data/coads.nc")).variables.length, 6);
 * ```
 */
export async function inspectDataset(source: string | URL): Promise<plain.DatasetInfo> {
  const info = await plain.inspectDataset(source);
  return shownAs(info, () => [
    [
      pathOf(source),
      info.variables.map(({ name, type, dimensions, shape, attributes, bound, storedBytes }) => ({
        variable: name,
        longName: textOf(attributes.get("long_name")),
        units: textOf(attributes.get("units")),
        type,
        dimensions: dimensions.join(", "),
        shape: shapeText(shape),
        storedBytes,
        ...boundText(bound) && { bound: boundText(bound) },
      })),
    ],
    ...info.groups.map(({ name, attributes }) =>
      [
        `Attributes of /${name}`,
        [...attributes].map(([attribute, value]) => ({ attribute, value: textOf(value) })),
      ] as const
    ),
    ["Unreadable", info.unreadable.map((what) => ({ what }))],
  ]);
}

/**
 * As `compressDataset` of `@fewbits/fewbits/dataset`. In a cell, the report shows each variable's
 * bound, worst error and ratio.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compressDataset } from "@fewbits/fewbits/notebook";
 *
 * const output = `${await Deno.makeTempDir()}/small.nc`;
 * const { variables } = await compressDataset("notebooks/data/coads.nc", output, { abs: 0.5 });
 * assert(variables.every(({ worstError }) => worstError <= 0.5));
 * ```
 */
export async function compressDataset(
  input: string | URL,
  output: string | URL,
  options: plain.CompressDatasetOptions,
): Promise<plain.DatasetReport> {
  const report = await underBar(
    "Compressing",
    options,
    (live) => plain.compressDataset(input, output, live),
  );
  return shownAs(report, () => [[
    `${pathOf(output)}: ${countText(report.bytes)} bytes`,
    report.variables.map(({ name, bound, exact, worstError, plainBytes, storedBytes }) => ({
      variable: name,
      bound: boundText(bound) || (exact ? `exact (${exact})` : "exact"),
      worstError,
      storedBytes,
      ratio: plainBytes / storedBytes,
    })),
  ]]);
}

/**
 * As `compareDatasets` of `@fewbits/fewbits/dataset`. In a cell, the list shows each variable's
 * errors.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compareDatasets } from "@fewbits/fewbits/notebook";
 *
 * const path = "notebooks/data/coads.nc";
 * const [{ comparison }] = await compareDatasets(path, path, { variables: ["SST"] });
 * assert.equal(comparison?.maxAbs, 0);
 * ```
 */
export async function compareDatasets(
  reference: string | URL,
  approximation: string | URL,
  options: plain.CompareDatasetsOptions = {},
): Promise<TensorComparison[]> {
  const results = await withProgress(
    "Comparing",
    (onProgress) =>
      plain.compareDatasets(reference, approximation, stoppable({ ...options, onProgress })),
    { device: "cpu", onProgress: options.onProgress },
  );
  return shownAs(results, () => [[
    `${pathOf(approximation)} against ${pathOf(reference)}`,
    results.map(({ name, comparison, note }) => {
      const { maxAbs, rmse, psnr, masked } = comparison ?? {};
      return { variable: name, maxAbs, rmse, psnr, masked, ...note && { note } };
    }),
  ]]);
}

/** As in `abs 0.05`. Empty if there is no bound. */
function boundText(bound: plain.VariableInfo["bound"] = {}): string {
  return Object.entries(bound).filter(([, value]) => value !== undefined)
    .map(([kind, value]) => `${kind} ${shortNumber(value)}`).join(", ");
}
