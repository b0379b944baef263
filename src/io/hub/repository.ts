// One model in the cache that Hugging Face's own clients share, filled from the Hub on demand.
// @huggingface/hub's downloadFileToCacheDir will not do: it prints to standard output, checks no
// hash, and gives two processes the same partial file.

import { dirname, join, posix } from "node:path";
import { getRepoFolderName } from "npm:@huggingface/hub@2.17.11";
import type { ProgressOptions } from "../../base/progress.ts";
import { chooseWeights, USUAL_WEIGHTS } from "../choose_weights.ts";
import { explainSystemError } from "../errors.ts";
import { splitPaths } from "../gguf/split_names.ts";
import { exists, openInput } from "../input.ts";
import { writeWhole } from "../output.ts";
import { readWeightMap } from "../safetensors/read.ts";
import type { DownloadModelOptions } from "./options.ts";
import { COMMIT, type Listing, listRemote, streamRemote } from "./remote.ts";
import { type Caller, failure } from "./requests.ts";
import { type HubSettings, readLine } from "./settings.ts";

type OnProgress = ProgressOptions["onProgress"];

/** A revision of a model. It stays on the cached commit, so that its files belong together. */
export class Repository {
  readonly #caller: Caller;
  readonly #revision: string;
  readonly #folder: string;
  #listing?: Promise<Listing>;

  constructor(
    model: string,
    settings: HubSettings,
    { revision = "main", signal }: DownloadModelOptions = {},
  ) {
    this.#caller = { model, settings, signal };
    this.#revision = revision;
    this.#folder = join(settings.cacheDir, getRepoFolderName({ name: model, type: "model" }));
  }

  /** The name of the file that holds the weights, or their index. */
  async weights(): Promise<string> {
    const commit = await this.#cachedCommit();
    if (commit) {
      const chosen = await readLine(this.#choicePath(commit));
      for (const file of chosen ? [chosen] : USUAL_WEIGHTS) {
        if (await isComplete(this.#snapshot(commit), file)) return file;
      }
    }
    const { files } = await this.#list();
    return chooseWeights(`download "${this.#caller.model}"`, [...files.keys()]);
  }

  /** The local path of a file, or else of the weights, with every shard. */
  async download(file?: string, onProgress?: OnProgress): Promise<string> {
    if (file !== undefined) return await this.#download(file, onProgress);
    const weights = await this.weights();
    const path = await this.#download(weights, onProgress);
    if (this.#listing && !USUAL_WEIGHTS.includes(weights)) {
      await this.#writeLine(this.#choicePath((await this.#listing).commit), weights);
    }
    return path;
  }

  /** Whether the model has this file. Offline, it has what the cache has. */
  async has(file: string): Promise<boolean> {
    const absencePath = (commit: string) => join(this.#folder, ".no_exist", commit, file);
    const cached = await this.#cachedCommit();
    if (cached) {
      if (await exists(join(this.#snapshot(cached), file))) return true;
      if (this.#caller.settings.isOffline || await exists(absencePath(cached))) return false;
    }
    const { commit, files } = await this.#list();
    if (!files.has(file)) await this.#writeLine(absencePath(commit), "");
    return files.has(file);
  }

  async #download(file: string, onProgress: OnProgress): Promise<string> {
    const cached = await this.#cachedCommit();
    if (cached && await isComplete(this.#snapshot(cached), file)) {
      return join(this.#snapshot(cached), file);
    }
    const { commit } = await this.#list();
    const snapshot = this.#snapshot(commit);
    if (isIndex(file)) await this.#fetchMissing([file], onProgress);
    await this.#fetchMissing(await filesOf(snapshot, file), onProgress);
    if (!cached) await this.#writeLine(this.#referencePath(), commit);
    return join(snapshot, file);
  }

  #snapshot(commit: string): string {
    return join(this.#folder, "snapshots", commit);
  }

  #referencePath(): string {
    return join(this.#folder, "refs", this.#revision);
  }

  /** Where the name of the weights is kept, if it is an unusual one. */
  #choicePath(commit: string): string {
    return join(this.#folder, "fewbits", commit);
  }

  async #cachedCommit(): Promise<string | undefined> {
    return COMMIT.test(this.#revision) ? this.#revision : await readLine(this.#referencePath());
  }

  #list(): Promise<Listing> {
    if (this.#caller.settings.isOffline) {
      throw failure(this.#caller, "it is not in the cache. Unset HF_HUB_OFFLINE to download it");
    }
    return this.#listing ??= this.#cachedCommit()
      .then((commit) => listRemote(this.#caller, commit ?? this.#revision));
  }

  async #fetchMissing(names: string[], onProgress: OnProgress): Promise<void> {
    const { commit, files } = await this.#list();
    const missing = [];
    for (const name of names) {
      const file = files.get(name);
      if (!file) {
        throw new Deno.errors.NotFound(
          `Cannot download "${this.#caller.model}": it has no file "${name}"`,
        );
      }
      if (!await exists(join(this.#snapshot(commit), name))) missing.push(file);
    }
    const total = missing.reduce((sum, { size }) => sum + size, 0);
    let done = 0;
    for (const file of missing) {
      const chunks = streamRemote(this.#caller, commit, file);
      await this.#write(join(this.#snapshot(commit), file.path), chunks, (count) => {
        done += count;
        onProgress?.({ done, total });
      });
    }
  }

  #writeLine(path: string, text: string): Promise<void> {
    return this.#write(path, [new TextEncoder().encode(text)]);
  }

  async #write(
    path: string,
    chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    onBytes?: (count: number) => void,
  ): Promise<void> {
    await Deno.mkdir(dirname(path), { recursive: true }).catch((error) => {
      throw explainSystemError(`write "${path}"`, error);
    });
    // Another process may be fetching the same bytes.
    await writeWhole(path, { overwrite: true, signal: this.#caller.signal }, async (output) => {
      for await (const chunk of chunks) {
        await output.write(chunk);
        onBytes?.(chunk.length);
      }
    });
  }
}

function isIndex(file: string): boolean {
  return file.endsWith(".safetensors.index.json");
}

/** The files that hold the tensors of `file`. An index must be in `folder` already. */
async function filesOf(folder: string, file: string): Promise<string[]> {
  if (!isIndex(file)) return splitPaths(file) ?? [file];
  const shards = Object.values(await readWeightMap(await openInput(join(folder, file))));
  return [...new Set(shards)].map((shard) => posix.join(posix.dirname(file), shard));
}

async function isComplete(folder: string, file: string): Promise<boolean> {
  if (!await exists(join(folder, file))) return false;
  const files = await filesOf(folder, file);
  return (await Promise.all(files.map((each) => exists(join(folder, each))))).every(Boolean);
}
