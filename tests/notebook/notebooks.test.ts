// The committed notebooks, as files. scripts/notebooks/run.py runs them.

import assert from "node:assert/strict";
import { markedWith, validRun } from "../../notebooks/error_bounds/field.ts";
import { verdictOf } from "../../notebooks/speed/verdict.ts";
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

Deno.test("the table of steps takes valid values, wherever the mask lies", () => {
  const data = Float32Array.of(1, 2, 3, -9, -9, 4, NaN, 5, 6);
  const field = { data, shape: [9], fillValue: -9 };
  assert.deepEqual([...validRun(field, 2)], [5, 6]);
  assert.deepEqual([...validRun(field, 10)], [1, 2, 3]);
  assert.deepEqual([...markedWith(field, 0).data], [1, 2, 3, 0, 0, 4, 0, 5, 6]);
});

Deno.test("the conclusion on speed follows the run", () => {
  const verdict = (q4, q8, shareOfCeiling) =>
    verdictOf([
      { format: "q4_0", bitsPerWeight: 4.5, microseconds: q4, shareOfCeiling },
      { format: "q8_0", bitsPerWeight: 8.5, microseconds: q8, shareOfCeiling },
      { format: "f16", bitsPerWeight: 16, microseconds: 30, shareOfCeiling },
    ], [{ format: "q4_0", plainMs: 3, replayedMs: 2 }]);
  assert.match(verdict(10, 20, 0.9), /^\*\*Yes.*`q4_0`, runs at 3\.0 .* is memory.*3\.0 ms/s);
  assert.match(verdict(40, 20, 0.1), /^\*\*In some.*1 of the 2.*`q8_0`/);
  assert.match(verdict(40, 50, 0.1), /^\*\*No.* is decoding/);
});
