// The layers that scripts/interop/make_scheme_fixtures.py had their owners' libraries pack.

import { listContents } from "../../../src/io/contents.ts";
import { writeTensors } from "../../../src/io/writers.ts";
import { fixture, scratch } from "../support.ts";

export const LAYER = "model.layers.0.mlp.up_proj";
export const WEIGHT = `${LAYER}.weight`;

export const CASES = JSON.parse(Deno.readTextFileSync(fixture("schemes/cases.json")));

/** A folder with one of them, and its config with any `changes`. */
export function checkpoint(name, changes = {}) {
  const files = scratch();
  const [[key, config]] = Object.entries(CASES[name].config);
  files.copy(`schemes/${name}.safetensors`, "model.safetensors");
  files.write("config.json", JSON.stringify({ [key]: { ...config, ...changes } }));
  return files;
}

/** Rewrites a folder's weights. `change` gets a Map from names to `{ type, shape, data }`. */
export async function editArrays(folder, change) {
  const arrays = new Map();
  const { entries } = await listContents(folder, { rawArrays: true });
  for (const { name, type, shape, readBytes } of entries) {
    arrays.set(name, { type, shape, data: await readBytes() });
  }
  await change(arrays);
  const tensors = [...arrays].map(([name, array]) => ({ name, ...array, load: () => array }));
  await writeTensors(`${folder}/model.safetensors`, tensors, { metadata: {} }, { overwrite: true });
}
