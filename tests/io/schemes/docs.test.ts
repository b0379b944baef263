import assert from "node:assert/strict";
import { describeFormat, formatNames } from "../../../mod.ts";
import { listContents } from "../../../src/io/contents.ts";
import { SCHEMES } from "../../../src/io/schemes/table.ts";
import { Repacker } from "../../../src/model/repack.ts";
import { CASES, checkpoint } from "./support.ts";

const GGML_FORMATS = formatNames.filter((name) => describeFormat(name).ggml);

/** The rows of the table of schemes, each cell as the set of its `names`. */
function documented() {
  const page = Deno.readTextFileSync(new URL("../../../docs/files.md", import.meta.url));
  const [table] = /^\| scheme (.+\n)+/m.exec(page);
  return table.trim().split("\n").slice(2).map((line) =>
    line.split("|").slice(1, -1).map((cell) => new Set(cell.match(/[\w-]+/g)))
  );
}

Deno.test("docs/files.md has the schemes, and what their layers are read and repacked as", async () => {
  const rows = new Map(SCHEMES.map(({ name, methods }) => [
    name,
    [[name], methods, [], [], []].map((names) => new Set(names)),
  ]));
  for (const name of Object.keys(CASES)) {
    using files = checkpoint(name);
    const { entries: [entry] } = await listContents(files.folder, {});
    const [[scheme, kind], tensor] = [entry.type.split(":"), await entry.read()];
    const [, , kinds, formats, targets] = rows.get(scheme);
    kinds.add(kind);
    formats.add(tensor.format.name);
    for (const format of GGML_FORMATS) {
      if (await new Repacker(true).repack(entry, tensor, format)) targets.add(format);
    }
  }
  assert.deepEqual(documented(), [...rows.values()]);
});
