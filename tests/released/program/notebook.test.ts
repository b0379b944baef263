// A user of release 0.1.0's studies and charts.

import assert from "node:assert/strict";
import { defaultDevice, prequantize } from "@fewbits/fewbits";
import { openTensors, quantizeModel, saveTensors } from "@fewbits/fewbits/io";
import * as notebook from "@fewbits/fewbits/notebook";
import { folder, watched, wave } from "./support.ts";

const device = "cpu";
const formats = ["q4_0", "q8_0"];
const title = "A title";

function assertColumns(table: notebook.Table, names: string): void {
  assert(table instanceof notebook.Table);
  assert.deepEqual(names.split(" ").filter((name) => !table.columnNames().includes(name)), []);
}

function assertShows(chart: notebook.Chart, ...texts: string[]): void {
  assert(chart instanceof notebook.Chart && chart.figure.data.length > 0);
  for (const text of [title, ...texts]) assert(JSON.stringify(chart.figure).includes(text), text);
}

Deno.test("0.1.0: formats are swept on a tensor", async () => {
  const inputs = { importance: wave(64).data.map(Math.abs), activations: wave(3, 64) };
  const table = await watched((watch) =>
    notebook.sweepFormats(wave(4, 64), { formats, effort: "best", device, ...inputs, ...watch })
  );
  assertColumns(table, "format family bitsPerWeight sqnr maxAbs outputSqnr pareto");
  assert.deepEqual(table.array("bitsPerWeight"), [4.5, 8.5]);
  assertShows(notebook.plotAccuracy(table, { title, y: "outputSqnr" }), "q8_0");
});

Deno.test("0.1.0: a model is swept, and quantized to a budget", async () => {
  using dir = folder();
  const path = dir.path("model.safetensors");
  await saveTensors(path, { "h.0.weight": wave(64, 4), "h.1.weight": wave(64, 4) });
  const columns = wave(64).data.map(Math.abs);
  const importance = { "h.0.weight": columns, "h.1.weight": columns };
  const options = { formats, device, transpose: true } as const;
  const swept = await notebook.sweepFormats(path, { ...options, byTensor: true, tensors: /h\.1/ });
  assert.deepEqual(swept.array("tensor"), ["h.1.weight", "h.1.weight"]);

  const budget: notebook.BudgetPlan = await notebook.planBudget(
    await openTensors(path, { transpose: true }),
    { formats, device, bitsPerWeight: 6.5, effort: "best", importance },
  );
  assertColumns(budget, "tensor format bitsPerWeight bytes sqnr error");
  assert.deepEqual(budget.spent, { bytes: 416, bitsPerWeight: 6.5 });
  assert.equal(budget.replan({ bytes: 300 }).spent.bitsPerWeight, 4.5);
  const { tensors } = await quantizeModel(path, dir.path("out.safetensors"), budget.plan, {
    transpose: true,
    device,
  });
  assert.deepEqual(tensors.map(({ type }) => type).sort(), formats);
  assertShows(notebook.plotLayers(budget, { title, value: "bytes", valueTitle: "Size" }), "Size");
});

Deno.test("0.1.0: bounds are swept, and their errors drawn", async () => {
  const field = wave(2, 8, 16);
  for (const kind of ["abs", "rel", "psnr", "pointwiseRel"]) {
    const options: notebook.SweepBoundsOptions = { modes: ["fast"], radii: [4], fillValue: -9 };
    const table = await notebook.sweepBounds(field, { [kind]: [0.1, 0.01], device, ...options });
    assertColumns(table, "kind bound mode bitsPerValue ratio psnr maxAbs allowed outliersAt4");
    assert.deepEqual(table.array("kind"), [kind, kind]);
    assertShows(notebook.plotRateDistortion(table, { title }), "fast");
    assertShows(notebook.plotOutliers(table, { title }));
  }
  const coarse = await prequantize(field, { abs: 0.1, device });
  const options = { title, unit: "kelvin", fillValue: -9 };
  assertShows(await notebook.plotErrors(field, { coarse }, options), "coarse", "kelvin");
  const map = await notebook.plotField(field, coarse, { ...options, slice: [1], resolution: 4 });
  assertShows(map, "kelvin");
  assertShows(await notebook.plotCodebooks(wave(4, 64), { normal: "nf4" }, { title }), "normal");
});

Deno.test("0.1.0: speed is swept where the GPU has timestamps", async () => {
  const device = await defaultDevice();
  const sweep = notebook.sweepSpeed({ formats, shape: [32, 32], warmUpMs: 0, passMs: 1, device });
  if (device === "cpu" || !device.features.has("timestamp-query")) {
    return await assert.rejects(sweep, /Cannot /);
  }
  const table = await sweep;
  assertColumns(table, "format bitsPerWeight microseconds gigabytesPerSecond shareOfCeiling");
  assertShows(notebook.plotBandwidth(table, { title }), "q8_0");
});

Deno.test("0.1.0: any rows become a table and a chart, which is saved", async () => {
  const table = notebook.tableOf([{ a: 2, b: 4, by: "one" }, { a: 1, b: 3, by: "one" }]);
  assert.equal(`${table.orderby("a").select("a", "b")}`, "a  b\n1  3\n2  4");
  const axes = { x: "a", y: "b", xTitle: "Across", yTitle: "Upwards", log: "xy" } as const;
  const lines = notebook.plotLines(table, { ...axes, series: "by", title });
  assertShows(lines, "Across", "Upwards", "one");

  using dir = folder();
  const figure: notebook.Figure = { data: lines.figure.data, layout: {}, config: {} };
  const chart = new notebook.Chart(figure, { title });
  await chart.save(dir.path("chart.svg"), { overwrite: true });
  assert.match(await Deno.readTextFile(dir.path("chart.svg")), /^<svg.*A title/s);
  assert.match(await chart.toSVG(), /^<svg/);
  assert.match(await chart.toHTML(), /<title>A title</);
});

Deno.test("0.1.0: a user's own study reports its progress", async () => {
  const done: number[] = [];
  const result = await notebook.withProgress(title, (report) => {
    report({ done: 3, total: 3 });
    return Promise.resolve("result");
  }, { device, onProgress: (progress) => done.push(progress.done) });
  assert.deepEqual([result, done], ["result", [3]]);
});
