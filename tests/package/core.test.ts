// What mod.ts asks of the program that imports it.

import assert from "node:assert/strict";
import { scratch } from "../io/support.ts";
import { deno, entryOf } from "./support.ts";

Deno.test("the core imports only the package's own files, even lazily", async () => {
  const { modules } = JSON.parse(await deno(["info", "--json", entryOf(".")]));
  assert(modules.length > 50);
  assert.deepEqual(modules.filter(({ specifier }) => !specifier.startsWith("file:")), []);
});

Deno.test("the core runs with an empty cache, no npm, no permission and no Deno global", async () => {
  using dir = scratch();
  const program = dir.write(
    "program.js",
    `delete globalThis.Deno;
    const { compress, decompress, gemv, quantize } = await import("fewbits");
    const ones = new Float32Array(32).fill(1);
    const product = await gemv(await quantize({ data: ones, shape: [1, 32] }, "q4_0"), ones);
    const field = await decompress(await compress(ones, { abs: 0, mode: "fast" }));
    console.log(product.data[0], field.data[0]);`,
  );
  const config = dir.write("deno.json", JSON.stringify({ imports: { fewbits: entryOf(".") } }));
  // The audit lists every request, so one whose refusal is caught still shows.
  const env = { DENO_DIR: dir.path("cache"), DENO_AUDIT_PERMISSIONS: dir.path("audit") };
  const flags = ["--no-npm", "--no-remote", "--no-prompt", "--config", config];
  assert.equal(await deno(["run", ...flags, program], env), "32 1\n");
  assert.equal(Deno.readTextFileSync(dir.path("audit")), "");
});
