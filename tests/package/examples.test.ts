// `deno task test` runs the examples in doc comments. This sees that they are there to be run.

import assert from "node:assert/strict";
import { deno, entryOf, manifest } from "./support.ts";

Deno.test("every public function and class has an example that runs and asserts", async () => {
  const entries = Object.keys(manifest.exports).map(entryOf);
  const { nodes } = JSON.parse(await deno(["doc", "--json", ...entries]));
  const lacking = [];
  for (const entry of entries) {
    for (const name of Object.keys(await import(entry))) {
      const { declarations } = nodes[entry].symbols.find((symbol) => symbol.name === name);
      const examples = declarations.flatMap(({ jsDoc }) => jsDoc?.tags ?? [])
        .filter(({ kind }) => kind === "example");
      if (!examples.some(({ doc }) => /^```ts\n.*\bassert[.(]/ms.test(doc))) lacking.push(name);
    }
  }
  assert.deepEqual(lacking, []);
});
