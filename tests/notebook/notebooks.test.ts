// The committed notebooks, as files. scripts/notebooks/run.py runs them.

import assert from "node:assert/strict";
import { score } from "../../notebooks/language_model/measure.ts";
import { scratch } from "../io/support.ts";
import { deno, manifest } from "../package/support.ts";

const FOLDER = new URL("../../notebooks/", import.meta.url);
const NOTEBOOKS = [...Deno.readDirSync(FOLDER)].filter(({ name }) => /^\d.*\.ipynb$/.test(name))
  .map(({ name }) => ({ name, text: Deno.readTextFileSync(new URL(name, FOLDER)) }));

for (const { name, text } of NOTEBOOKS) {
  Deno.test(`${name} is small, and holds its outputs, pictures and adapter`, () => {
    assert(new Blob([text]).size < 1e6, "Run it with: deno task notebooks:run --save");
    const cells = JSON.parse(text).cells.filter((cell) => cell.cell_type === "code");
    for (const { outputs } of cells) assert.equal(outputs.at(-1)?.output_type, "execute_result");
    assert.match(text, /"image\/svg\+xml"/);
    assert.match(text, /\d s on \w|"name +software/);
  });
}

// deno.json leaves notebooks out of `deno fmt`, whose --check refuses any cell that does not end
// in a newline, though formatting adds none. So this formats copies, and compares.
Deno.test("the notebooks are formatted", async () => {
  using dir = scratch();
  const copies = NOTEBOOKS.map(({ name, text }) => dir.write(name, text));
  const flags = ["--no-config", `--line-width=${manifest.fmt.lineWidth}`];
  await deno(["fmt", ...flags, ...copies]);
  for (const { name, text } of NOTEBOOKS) {
    const isUnchanged = Deno.readTextFileSync(dir.path(name)) === text;
    assert(isUnchanged, `Format it with: deno fmt ${flags.join(" ")} notebooks/${name}`);
  }
});

Deno.test("a model's score is its perplexity, KL divergence and agreement", () => {
  const logitsOf = (...chances) => ({ data: Float32Array.from(chances, Math.log), shape: [3, 2] });
  const original = logitsOf(0.75, 0.25, 0.75, 0.25, 0.5, 0.5);
  const changed = logitsOf(0.75, 0.25, 0.25, 0.75, 0.9, 0.1);
  const { perplexity, kl, agreement } = score([0, 0, 1], original, changed);
  assert(Math.abs(perplexity - 4 / 3) < 1e-6);
  assert(Math.abs(kl - Math.log(3) / 4) < 1e-6);
  assert.equal(agreement, 0.5);
});
