// The import graph of src/: it points one way, has no cycle, and keeps the core self-contained.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";

/** From the bottom up. A folder imports from the layers below it. */
const LAYERS = [
  ["base"],
  ["gpu"],
  ["formats"],
  ["tensors"],
  ["quantize", "matmul", "bounded", "metrics"],
  ["io"],
  ["model", "dataset"],
  ["notebook", "cli"],
];
/** The layers below this one are the core, which runs in a browser. */
const FIRST_OUTSIDE_CORE = LAYERS.findIndex((layer) => layer.includes("io"));
const FACES = LAYERS.length - 1;

const COMMENT = /\/\*\*[^]*?\*\/|(?<=^|\s)\/\/.*/gm;
const IMPORT = /(?:\bfrom |^import |\bimport\(\s*)"([^"\n]+)"(?=[;,)]| with)/gm;

// The entry point for files also exports `quantizeModel`, so it ranks with the models.
const folderOf = (path) => path === "src/io/mod.ts" ? "model" : path.split("/")[1];
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));

/** Each file's code, and what it imports, for values or for types, at once or lazily. */
function graphOf(sources) {
  return new Map(
    Object.entries(sources).map(([path, text]) => {
      const code = text.replace(COMMENT, "");
      const named = Array.from(code.matchAll(IMPORT), ([, name]) => name);
      const { files = [], packages = [] } = Object.groupBy(
        named,
        (name) => /^(\.|@fewbits\/)/.test(name) ? "files" : "packages",
      );
      const resolve = (name) => name.startsWith(".") ? posix.join(path, "..", name) : name;
      return [path, { code, packages, files: files.map(resolve) }];
    }),
  );
}

function* layerFaults(graph) {
  for (const [path, { code, packages, files }] of graph) {
    const layer = layerOf(path);
    if (layer < 0) yield `${path} is in no layer`;
    for (const file of files) {
      const crosses = layer === FACES && layerOf(file) === FACES &&
        folderOf(file) !== folderOf(path);
      if (!file.startsWith("src/") || layerOf(file) > layer || crosses) {
        yield `${path} imports ${file}`;
      }
    }
    if (layer >= FIRST_OUTSIDE_CORE) continue;
    for (const name of packages) yield `${path} is in the core and imports ${name}`;
    for (const [api] of code.matchAll(/(?<!")\bDeno\??\.\w+/g)) {
      yield `${path} is in the core and uses ${api}`;
    }
  }
}

/** One cycle for each import that closes one, in a graph from each name to those it imports. */
function cyclesIn(imports) {
  const [finished, cycles] = [new Set(), []];
  function visit(name, trail) {
    if (trail.includes(name)) cycles.push([...trail.slice(trail.indexOf(name)), name].join(" → "));
    else if (!finished.has(name)) {
      for (const next of new Set(imports.get(name))) visit(next, [...trail, name]);
      finished.add(name);
    }
  }
  for (const name of imports.keys()) visit(name, []);
  return cycles;
}

function fileCycles(graph) {
  return cyclesIn(new Map(Array.from(graph, ([path, { files }]) => [path, files])));
}

/** Between the folders of one layer, which may import each other in one direction. */
function folderCycles(graph) {
  const imports = new Map(LAYERS.flat().map((folder) => [folder, []]));
  for (const [path, { files }] of graph) {
    const peers = files.filter((file) => layerOf(file) === layerOf(path)).map(folderOf);
    imports.get(folderOf(path))?.push(...peers.filter((folder) => folder !== folderOf(path)));
  }
  return cyclesIn(imports);
}

function faultsIn(sources) {
  const graph = graphOf(sources);
  return [...layerFaults(graph), ...fileCycles(graph), ...folderCycles(graph)];
}

Deno.test("imports point down the layers, in no cycle, and the core needs nothing else", () => {
  const src = join(import.meta.dirname, "../../src");
  const sources = readdirSync(src, { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => [`src/${path.replaceAll("\\", "/")}`, readFileSync(join(src, path), "utf8")]);
  assert(sources.length > 100);
  assert.deepEqual(faultsIn(Object.fromEntries(sources)), []);
});

Deno.test("each kind of wrong import is found", () => {
  const faults = faultsIn({
    "src/gpu/up.ts": 'import type { A } from "../formats/a.ts";',
    "src/io/root.ts": 'export * from "../../mod.ts";\nimport "@fewbits/fewbits";',
    "src/cli/across.ts": 'await import("../notebook/mod.ts");',
    "src/base/node.ts": 'import {\n  a,\n} from "node:fs";\nDeno.exit(); // Not Deno.env.',
    "src/matmul/a.ts": 'import type { B } from "./b.ts";',
    "src/matmul/b.ts": 'import "./a.ts";\nimport "../quantize/c.ts";',
    "src/quantize/d.ts": 'import "../matmul/e.ts";',
    "src/stray/a.ts": "",
  });
  assert.deepEqual(faults, [
    "src/gpu/up.ts imports src/formats/a.ts",
    "src/io/root.ts imports mod.ts",
    "src/io/root.ts imports @fewbits/fewbits",
    "src/cli/across.ts imports src/notebook/mod.ts",
    "src/base/node.ts is in the core and imports node:fs",
    "src/base/node.ts is in the core and uses Deno.exit",
    "src/stray/a.ts is in no layer",
    "src/matmul/a.ts → src/matmul/b.ts → src/matmul/a.ts",
    "quantize → matmul → quantize",
  ]);
});
