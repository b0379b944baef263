// The committed notebooks, as files. scripts/notebooks/run.py runs them.

import assert from "node:assert/strict";
import { score } from "../../notebooks/gpt2/measure.ts";

const FOLDER = new URL("../../notebooks/", import.meta.url);

for (const { name } of Deno.readDirSync(FOLDER)) {
  if (!/^\d.*\.ipynb$/.test(name)) continue;
  Deno.test(`${name} is small, and holds its outputs, pictures and adapter`, () => {
    const text = Deno.readTextFileSync(new URL(name, FOLDER));
    assert(new Blob([text]).size < 1e6, "Run it with: deno task notebooks:run --save");
    const cells = JSON.parse(text).cells.filter((cell) => cell.cell_type === "code");
    for (const { outputs } of cells) assert.equal(outputs.at(-1)?.output_type, "execute_result");
    assert.match(text, /"image\/svg\+xml"/);
    assert.match(text, /\d s on \w|"name +software/);
  });
}

Deno.test("a model's score is its perplexity, KL divergence and agreement", () => {
  const logitsOf = (...chances) => ({ data: Float32Array.from(chances, Math.log), shape: [3, 2] });
  const original = logitsOf(0.75, 0.25, 0.75, 0.25, 0.5, 0.5);
  const changed = logitsOf(0.75, 0.25, 0.25, 0.75, 0.9, 0.1);
  const { perplexity, kl, agreement } = score([0, 0, 1], original, changed);
  assert(Math.abs(perplexity - 4 / 3) < 1e-6);
  assert(Math.abs(kl - Math.log(3) / 4) < 1e-6);
  assert.equal(agreement, 0.5);
});
