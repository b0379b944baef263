// Writes the made-up model that the examples in doc comments run.
//
//   deno run --allow-all scripts/models/make_example.ts

import { convertModel } from "../../src/model/mod.ts";
import { writeTinyModel } from "../../tests/model/tiny_model.ts";

const output = new URL("../../examples/data/tiny_llama.gguf", import.meta.url);
const folder = await Deno.makeTempDir();
const source = await writeTinyModel(`${folder}/tiny_llama`, "llama", { width: 32, layers: 1 });
await convertModel(source, output, { mix: "f16", device: "cpu", overwrite: true });
await Deno.remove(folder, { recursive: true });
