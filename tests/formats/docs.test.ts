// Keeps the tables of docs/formats.md in step with the code.

import assert from "node:assert/strict";
import { describeFormat, formatNames, gemv, quantize } from "../../mod.ts";
import { openTensors, saveTensors } from "../../src/io/mod.ts";
import { scratch } from "../io/support.ts";
import { matrix } from "../support/checks.ts";

const page = Deno.readTextFileSync(new URL("../../docs/formats.md", import.meta.url));

/** The other cells of each format's row, in the first table under a heading. */
function tableUnder(heading) {
  const [table] = /^(\|.*\n)+/m.exec(page.slice(page.indexOf(`## ${heading}`)));
  return Object.fromEntries(
    table.trim().split("\n").slice(2).flatMap((line) => {
      const [names, ...cells] = line.split("|").slice(1, -1).map((cell) => cell.trim());
      return names.match(/\w+/g).map((name) => [name, cells]);
    }),
  );
}

const works = (promise) => promise.then(() => "yes", () => "no");

Deno.test("docs/formats.md says what is quantized, multiplied, written and read", async () => {
  using files = scratch();
  const weights = matrix(2, 256),
    options = { device: "cpu", importance: matrix(1, 256).data.fill(1) };
  const scaled = {
    format: { name: "scaled", codes: "int8", blockSize: "row" },
    shape: weights.shape,
    data: new Uint8Array(512),
    scales: new Float32Array(2),
  };
  const found = {};
  for (const format of [...formatNames, { name: "codebook", values: [0, 1] }, scaled.format]) {
    const { format: { name }, needsImportance } = describeFormat(format);
    const tensor = await quantize(weights, format, options).catch(() => scaled);
    const stores = async (path) => {
      await saveTensors(path, tensor);
      await (await openTensors(path)).read();
    };
    found[name] = [
      tensor === scaled ? "no" : needsImportance ? "with importance" : "yes",
      await works(gemv(tensor, options.importance, { device: "cpu" })),
      await works(stores(files.path(`${name}.gguf`))),
      await works(stores(files.path(`${name}.safetensors`))),
    ];
  }
  assert.deepEqual(tableUnder("Every format"), found);
});

Deno.test("docs/formats.md has the size of each of ggml's blocks", () => {
  const documented = Object.entries(tableUnder("ggml's formats"))
    .map(([name, cells]) => [name, cells.slice(0, 3).map(Number)]);
  const actual = formatNames.map(describeFormat).filter(({ ggml }) => ggml)
    .map(({ format, blockSize, ggml, bitsPerWeight }) => [
      format.name,
      [blockSize, ggml.blockBytes, Math.round(1000 * bitsPerWeight) / 1000],
    ]);
  assert.deepEqual(Object.fromEntries(documented), Object.fromEntries(actual));
});
