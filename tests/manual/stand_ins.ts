// Small made-up files under the names that the manual's examples give to the reader's own.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { convertModel, openModel } from "../../src/model/mod.ts";
import { makeDataset, wave } from "../dataset/support.ts";
import { checkpoint } from "../io/schemes/support.ts";
import { meanSquaresOf, writeImatrix } from "../model/made_up.ts";
import { writeTinyModel } from "../model/tiny_model.ts";

/** Fills `folder` with them, and with the sample data of the checkout at `root`. */
export async function writeStandIns(folder: string, root: string): Promise<void> {
  const at = (name: string): string => join(folder, name);
  for (const data of ["examples/data", "notebooks/data"]) {
    cpSync(join(root, data), at(data), { recursive: true });
  }
  await writeFields(at);
  await writeModels(at);
}

async function writeFields(at: (name: string) => string): Promise<void> {
  const [time, lat, lon] = [40, 12, 16];
  for (const name of ["in.nc", "ocean.nc"]) {
    await makeDataset(at(name), { time, lat, lon }, {
      sst: ["f32", "time lat lon", wave(time * lat * lon)],
      mask: ["f32", "lat lon", wave(lat * lon, Math.sign)],
    }, {});
  }
  await Deno.writeFile(at("wind.f32"), new Uint8Array(4 * 10 * 50 * 50));
  const sst = await Deno.readFile(at("examples/data/minilm_mlp.npy"));
  await Deno.writeFile(at("sst.npy.gz"), gzipSync(sst));
}

async function writeModels(at: (name: string) => string): Promise<void> {
  await writeTinyModel(at("qwen3"), "qwen3", { width: 32, layers: 1 });
  const llama = await writeTinyModel(at("llama"), "llama", { width: 256, layers: 1 });
  await convertModel(llama, at("model-f16.gguf"), { mix: "f16", device: "cpu" });
  const { tensors } = await openModel(llama);
  await writeImatrix(at("imatrix.gguf"), meanSquaresOf(new Map(tensors)));
  await Deno.writeTextFile(at("plan.json"), JSON.stringify({ "token_embd.weight": "q6_k" }));
  using gptq = checkpoint("autogptq_4_symmetric");
  cpSync(gptq.folder, at("llama-gptq"), { recursive: true });
}
