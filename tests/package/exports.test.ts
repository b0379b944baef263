// The public surface is listed in exports.txt, so that a change to it is deliberate.

import assert from "node:assert/strict";
import { deno, entryOf, manifest } from "./support.ts";

/** A line for each export of an entry point: its path, its name and its kind. */
async function exportsOf(entry) {
  const { nodes } = JSON.parse(await deno(["doc", "--json", entryOf(entry)]));
  const [{ symbols = [] }] = Object.values(nodes);
  return symbols.filter(({ declarations: [{ declarationKind }] }) => declarationKind === "export")
    .map(({ name, declarations: [{ kind }] }) => `${entry} ${name} ${kind}`);
}

Deno.test("the entry points export the values and types in exports.txt, and no others", async () => {
  const actual = new Set((await Promise.all(Object.keys(manifest.exports).map(exportsOf))).flat());
  const text = await Deno.readTextFile(new URL("exports.txt", import.meta.url));
  const listed = new Set(text.trim().split("\n"));
  assert.deepEqual(
    { unlisted: [...actual.difference(listed)], gone: [...listed.difference(actual)] },
    { unlisted: [], gone: [] },
  );
});
