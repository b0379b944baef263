// A user's own models and datasets in a notebook.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import * as dataset from "../../src/dataset/mod.ts";
import * as notebook from "../../src/notebook/mod.ts";
import { scratch } from "../io/support.ts";
import { warningsOf } from "../support/warnings.ts";
import { DISPLAY, MARKUP } from "./support.ts";

const COADS = "notebooks/data/coads.nc";
const MODEL = "examples/data/tiny_llama.gguf";
const CORNER = { TIME: [0, 1], COADSY: [40, 44], COADSX: [80, 84] };
const device = "cpu";

const textOf = (value) => value[DISPLAY]()["text/plain"];

Deno.test("a field brings its file's fill value, name, unit and coordinates to a map", async () => {
  const field = await notebook.readField(COADS, "WSPD", { region: CORNER });
  assert.deepEqual([field.fillValue, field.shape], [Math.fround(-1e34), [1, 4, 4]]);
  const { data, layout } = (await notebook.plotField(field, field, { resolution: 2 })).figure;
  assert.deepEqual([data[0].x, data[0].y], [[182, 186], [-8, -4]]);
  assert.deepEqual(
    [layout, layout.yaxis, layout.coloraxis.colorbar].map(({ title }) => title.text),
    ["WIND SPEED", "COADSY (degrees_north)", "Value (M/S)"],
  );
});

Deno.test("a field needs no name if it is its file's only one", async () => {
  assert.equal((await notebook.readField("notebooks/data/ocean_temperature.nc")).unit, "°C");
  assert.equal((await notebook.readField("examples/data/coads_sst.npy")).name, "coads_sst.npy");
  await assert.rejects(notebook.readField(COADS), /Name one of "SST", "WSPD", "SLP"/);
});

Deno.test("a sweep warns once of an undeclared fill", async () => {
  const field = Float32Array.of(1, 2, 3, 4, 1e33);
  assert.equal((await warningsOf(() => notebook.sweepBounds(field, { device }))).length, 1);
});

Deno.test("the error for a missing file says where it was looked for", async () => {
  const { readField, inspectDataset, openModel, sweepFormats } = notebook;
  for (const open of [readField, inspectDataset, openModel, sweepFormats]) {
    for (const path of ["absent.nc", "owner/absent"]) {
      await assert.rejects(
        open(path),
        (error) => error instanceof Deno.errors.NotFound && error.message.includes(resolve(path)),
      );
    }
  }
});

Deno.test("a dataset, its report and its comparison show themselves, and stay plain data", async () => {
  using dir = scratch();
  const output = dir.path("small.zarr");
  const report = await notebook.compressDataset(COADS, output, { abs: 2, region: CORNER, device });
  assert.match(textOf(report), /COADSX +exact \(coordinate\).*SST +abs 2 /s);
  const info = await notebook.inspectDataset(output);
  assert.match(textOf(info), /WSPD +WIND SPEED +M\/S +f32 .* 1 × 4 × 4 .* abs 2/);
  assert.deepEqual(structuredClone(info), await dataset.inspectDataset(output));
  assert.match(textOf(await notebook.compareDatasets(output, output)), /SST +0 +0 /);

  info.groups[0].attributes.set(MARKUP, { type: "text", values: [MARKUP] });
  info.groups[0].name = MARKUP;
  const html = info[DISPLAY]()["text/html"];
  assert.doesNotMatch(html, /<a |<\/script>/);
  assert.equal(html.match(/&#60;a href/g).length, 3);
});

Deno.test("a model, its conversion and its evaluation show themselves", async () => {
  using dir = scratch();
  const output = dir.path("a&b.gguf");
  assert.match(textOf(await notebook.openModel(MODEL)), /llama, [\d,]+ weights.*blk\.\*\.attn_q/s);
  const report = await notebook.convertModel(MODEL, output, { mix: "q8_0", device });
  assert.match(textOf(report), /[\d,]+ bytes.*attn_q\.weight .* q8_0/s);
  const evaluation = await notebook.evaluateModel(output, MODEL, { tokens: 64, device });
  assert(evaluation.klDivergence > 0);
  assert.match(evaluation[DISPLAY]()["text/html"], /a&#38;b\.gguf.*KL divergence/);
});
