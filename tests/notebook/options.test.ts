// Misspelt options, and control characters, in the functions of files and notebooks.

import assert from "node:assert/strict";
import * as io from "../../src/io/mod.ts";
import * as notebook from "../../src/notebook/mod.ts";
import { fixture, scratch } from "../io/support.ts";
import { gaussian } from "../support/inputs.ts";
import { warningsOf } from "../support/warnings.ts";

const device = "cpu";
const matrix = { data: gaussian(64), shape: [2, 32] };
const rows = [{
  tensor: "a",
  format: "q4_0",
  family: "ggml",
  bitsPerWeight: 4.5,
  sqnr: 20,
  gigabytesPerSecond: 1,
  ceiling: 2,
  mode: "fast",
  bitsPerValue: 3,
  psnr: 40,
  kind: "abs",
  bound: 1,
  outliersAt8: 0.5,
}];

Deno.test("each function warns of a misspelt option, and of no option of its own", async () => {
  using dir = scratch();
  const npy = fixture("version1.npy");
  const formats = ["q8_0"];
  const calls = [
    (typo) => io.openTensors(npy, { revision: "main", ...typo }),
    (typo) => io.readTensor(npy, { name: "version1", ...typo }),
    (typo) => io.saveTensors(dir.path("a.npy"), matrix, { overwrite: true, ...typo }),
    (typo) => io.quantizeModel(npy, dir.path("a.gguf"), "f16", { device, ...typo }),
    (typo) => assert.rejects(io.downloadModel("a b", { file: "a", ...typo }), /named like/),
    (typo) => notebook.planBudget(npy, { bytes: 999, formats, effort: "best", device, ...typo }),
    async (typo) =>
      (await notebook.planBudget(npy, { bytes: 999, device })).replan({ bytes: 99, ...typo }),
    (typo) => new notebook.Chart({ data: [], layout: {} }, typo),
    (typo) => notebook.plotAccuracy(rows, { y: "sqnr", ...typo }),
    (typo) => notebook.plotBandwidth(rows, typo),
    (typo) => notebook.plotCodebooks(matrix, { nf4: "nf4" }, typo),
    (typo) => notebook.plotErrors(matrix, { matrix }, { unit: "K", ...typo }),
    (typo) => notebook.plotField(matrix, matrix, { resolution: 2, ...typo }),
    (typo) => notebook.plotLayers(rows, { value: "psnr", ...typo }),
    (typo) => notebook.plotLines(rows, { x: "bound", y: "psnr", ...typo }),
    (typo) => notebook.plotOutliers(rows, typo),
    (typo) => notebook.plotRateDistortion(rows, typo),
    (typo) => notebook.withProgress("Waiting", () => Promise.resolve(), typo),
    (typo) => notebook.sweepBounds(matrix, { abs: [1], modes: ["fast"], device, ...typo }),
    (typo) => notebook.sweepFormats(matrix, { formats, activations: matrix, device, ...typo }),
    (typo) => notebook.sweepFormats(npy, { formats, byTensor: true, device, ...typo }),
    (typo) => assert.rejects(notebook.sweepSpeed({ shape: [0, 0], ...typo }), /shape must be/),
  ];
  for (const [index, call] of calls.entries()) {
    const warnings = await warningsOf(() => call({ [`typo${index}`]: true }));
    assert.equal(warnings.length, 1, `${call}: ${warnings}`);
    assert.match(warnings[0], new RegExp(`unknown option "typo${index}"`));
  }
});

Deno.test("options that are not an object are an error", async () => {
  await assert.rejects(io.readTensor(fixture("classic.nc"), "masked"), /must be an object/);
  assert.throws(() => notebook.plotLayers(rows, "psnr"), /must be an object/);
});

Deno.test("a table's CSV spells out control characters", () => {
  const table = notebook.tableOf([{ "a\x07": "b\x1b\n", bits: 4 }, { "a\x07": "c", bits: 8 }]);
  assert.equal(table.filter("d.bits < 8").toCSV(), "a\\x07,bits\nb\\x1b\\x0a,4\n");
});
