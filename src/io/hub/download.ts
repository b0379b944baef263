// Downloads models from the Hugging Face Hub into the cache that its own clients share.

import { dirname, join, posix } from "node:path";
import process from "node:process";
import {
  getHFHubCachePath,
  getRepoFolderName,
  listFiles,
  modelInfo,
} from "npm:@huggingface/hub@2.17.11";
import type { ProgressOptions } from "../../base/progress.ts";
import { damaged, explainSystemError, messageOf } from "../errors.ts";
import { exists, leavesFolder, openInput } from "../input.ts";
import { writeWhole } from "../output.ts";
import { readWeightMap } from "../safetensors/read.ts";
import { splitPaths } from "../gguf/split_names.ts";
import { chooseWeights, USUAL_WEIGHTS } from "../choose_weights.ts";
import type { DownloadModelOptions } from "./options.ts";

const COMMIT = /^[0-9a-f]{40}$/;

/** One commit of a repository, as the Hub describes it. */
interface Listing {
  commit: string;
  sizes: Map<string, number>;
}

/** Returns the local path of a model's file, fetching it and its shards unless they are cached. */
export async function download(model: string, options: DownloadModelOptions): Promise<string> {
  const { revision = "main", cacheDir = getHFHubCachePath() } = options;
  const repository = join(cacheDir, getRepoFolderName({ name: model, type: "model" }));
  const reference = join(repository, "refs", revision);
  const snapshot = (commit: string) => join(repository, "snapshots", commit);
  // Where a model's weights have an unusual name, this file remembers it.
  const choice = (commit: string) => join(repository, "fewbits", commit);

  const known = COMMIT.test(revision) ? revision : await readLine(reference);
  if (known) {
    const given = options.file ?? await readLine(choice(known));
    for (const file of given ? [given] : USUAL_WEIGHTS) {
      if (await isComplete(snapshot(known), file)) return join(snapshot(known), file);
    }
  }

  const hub = new Hub(model, options);
  // Staying on the cached commit keeps a model's files consistent with each other.
  const { commit, sizes } = await hub.list(known || revision);
  const folder = snapshot(commit);
  const file = options.file ?? chooseWeights(`download "${model}"`, [...sizes.keys()]);
  if (isIndex(file)) await hub.fetchMissing({ commit, sizes }, [file], folder);
  await hub.fetchMissing({ commit, sizes }, await partsOf(folder, file), folder);
  if (!known) await writeLine(reference, commit);
  if (!options.file && !USUAL_WEIGHTS.includes(file)) await writeLine(choice(commit), file);
  return join(folder, file);
}

function readLine(path: string): Promise<string> {
  return Deno.readTextFile(path).catch(() => "");
}

function writeLine(path: string, text: string): Promise<void> {
  return writeNew(path, {}, [new TextEncoder().encode(text)]);
}

function isIndex(file: string): boolean {
  return file.endsWith(".safetensors.index.json");
}

/** The files that hold the tensors of `file`. An index must be in `folder` already. */
async function partsOf(folder: string, file: string): Promise<string[]> {
  if (!isIndex(file)) return splitPaths(file) ?? [file];
  const shards = Object.values(await readWeightMap(await openInput(join(folder, file))));
  return [...new Set(shards)].map((shard) => posix.join(posix.dirname(file), shard));
}

async function isComplete(folder: string, file: string): Promise<boolean> {
  if (!await exists(join(folder, file))) return false;
  const parts = await partsOf(folder, file);
  return (await Promise.all(parts.map((part) => exists(join(folder, part))))).every(Boolean);
}

async function writeNew(
  path: string,
  { signal }: ProgressOptions,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<void> {
  await Deno.mkdir(dirname(path), { recursive: true }).catch((error) => {
    throw explainSystemError(`write "${path}"`, error);
  });
  // Another process may be fetching the same bytes.
  await writeWhole(path, { overwrite: true, signal }, async (output) => {
    for await (const chunk of chunks) await output.write(chunk);
  });
}

/** The requests for one model. */
class Hub {
  readonly #model: string;
  readonly #options: DownloadModelOptions;
  readonly #url: string;
  readonly #token: string | undefined;

  constructor(model: string, options: DownloadModelOptions) {
    this.#model = model;
    this.#options = options;
    this.#url = (options.hubUrl ?? process.env.HF_ENDPOINT ?? "https://huggingface.co")
      .replace(/\/$/, "");
    this.#token = options.accessToken ?? (process.env.HF_TOKEN || undefined);
  }

  async list(revision: string): Promise<Listing> {
    try {
      return await this.#requestListing(revision);
    } catch (error) {
      // A proxy or a mirror may answer with anything, such as a page to sign in on.
      if (!(error instanceof TypeError || error instanceof SyntaxError)) throw error;
      throw this.#failure(`${this.#url} does not answer as the Hub does`, error);
    }
  }

  async #requestListing(revision: string): Promise<Listing> {
    const request = { hubUrl: this.#url, accessToken: this.#token, fetch: this.#fetch };
    const { sha } = await modelInfo({
      ...request,
      name: this.#model,
      revision,
      additionalFields: ["sha"],
    });
    if (!COMMIT.test(sha)) throw damaged(this.#model, "the Hub names no commit for it");
    const files = await Array.fromAsync(
      listFiles({ ...request, repo: this.#model, revision: sha, recursive: true }),
    );
    const plain = files.filter(({ type }) => type === "file");
    const stray = plain.find(({ path }) => leavesFolder(path));
    if (stray) throw this.#failure(`its file "${stray.path}" is outside its repository`);
    return { commit: sha, sizes: new Map(plain.map(({ path, size }) => [path, size])) };
  }

  async fetchMissing({ commit, sizes }: Listing, files: string[], folder: string): Promise<void> {
    const missing = [];
    for (const file of files) {
      if (!sizes.has(file)) {
        throw new Deno.errors.NotFound(
          `Cannot download "${this.#model}": it has no file "${file}"`,
        );
      }
      if (!await exists(join(folder, file))) missing.push(file);
    }
    const total = missing.reduce((sum, file) => sum + sizes.get(file)!, 0);
    let done = 0;
    for (const file of missing) {
      const chunks = this.#stream(commit, file, sizes.get(file)!, (count) => {
        done += count;
        this.#options.onProgress?.({ done, total });
      });
      await writeNew(join(folder, file), this.#options, chunks);
    }
  }

  async *#stream(
    commit: string,
    file: string,
    size: number,
    onBytes: (count: number) => void,
  ): AsyncGenerator<Uint8Array> {
    const path = file.split("/").map(encodeURIComponent).join("/");
    const response = await this.#fetch(`${this.#url}/${this.#model}/resolve/${commit}/${path}`, {
      headers: this.#token ? { Authorization: `Bearer ${this.#token}` } : {},
    });
    let received = 0;
    try {
      for await (const chunk of response.body!) {
        yield chunk;
        received += chunk.length;
        onBytes(chunk.length);
      }
    } catch (error) {
      throw this.#failure(`the connection broke (${messageOf(error)}). Try again`, error);
    }
    if (received !== size) {
      throw this.#failure(`"${file}" came with ${received} of its ${size} bytes`);
    }
  }

  readonly #fetch: typeof fetch = async (url, init) => {
    const response = await fetch(url, { ...init, signal: this.#options.signal }).catch((error) => {
      throw this.#failure(`it is not in the cache, and ${this.#url} cannot be reached`, error);
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const isRefusal = [401, 403, 404].includes(response.status);
    throw this.#failure(
      `the Hub answered ${response.status}. ` +
        (isRefusal ? "Check the name, and set HF_TOKEN for a private or gated model" : "Try again"),
    );
  };

  #failure(reason: string, cause?: unknown): Error {
    this.#options.signal?.throwIfAborted();
    return new Error(`Cannot download "${this.#model}": ${reason}`, { cause });
  }
}
