// A Hugging Face model by name.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { leavesFolder } from "../input.ts";
import { type DownloadModelOptions, HUB_OPTIONS } from "./options.ts";
import type { Repository } from "./repository.ts";
import { hubSettings } from "./settings.ts";

const OPTIONS: OptionNames<DownloadModelOptions> = { ...HUB_OPTIONS, file: true };

/**
 * Downloads a model's weights, with every shard, and returns their path on disk. What is already
 * in the cache needs no network.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { downloadModel } from "@fewbits/fewbits/io";
 *
 * // A cache as an earlier call leaves it, so that this one asks the Hub for nothing.
 * const [cacheDir, revision] = [await Deno.makeTempDir(), "1".repeat(40)];
 * const snapshot = `${cacheDir}/models--owner--name/snapshots/${revision}`;
 * await Deno.mkdir(snapshot, { recursive: true });
 * await Deno.writeTextFile(`${snapshot}/config.json`, '{ "n_layer": 12 }');
 *
 * const path = await downloadModel("owner/name", { file: "config.json", revision, cacheDir });
 * assert.equal(JSON.parse(await Deno.readTextFile(path)).n_layer, 12);
 * ```
 */
export async function downloadModel(
  model: string,
  options: DownloadModelOptions = {},
): Promise<string> {
  checkOptions("download a model", options, OPTIONS);
  const repository = await openRepository(model, options);
  return await repository.download(options.file, options.onProgress);
}

/** A model's repository. The package for the Hub loads only here. */
export async function openRepository(
  model: string,
  options: DownloadModelOptions,
): Promise<Repository> {
  if (!/^(\w[\w.-]*\/)?\w[\w.-]*$/.test(model)) {
    throw new TypeError(`Cannot download "${model}": a model is named like "owner/name"`);
  }
  for (const path of [options.file, options.revision]) {
    if (path && leavesFolder(path)) {
      throw new TypeError(`Cannot download "${model}": "${path}" is outside its repository`);
    }
  }
  const { Repository } = await import("./repository.ts");
  return new Repository(model, await hubSettings(options), options);
}
