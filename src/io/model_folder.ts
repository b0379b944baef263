// Finds a model's weights, and the files that lie beside them, on disk or on the Hub.

import { basename, dirname, join, posix } from "node:path";
import { chooseWeights } from "./choose_weights.ts";
import { openRepository } from "./hub/download_model.ts";
import type { HubOptions } from "./hub/options.ts";
import { exists, noSuchFile, openInput } from "./input.ts";
import { assertDownloaded } from "./signature.ts";

/** The folder, on disk or on the Hub, that holds a model's weights. */
export interface ModelFolder {
  /** The name of the file that holds the weights, or their index. */
  weights: string;
  /** A small file beside the weights, such as `config.json`, or nothing if there is none. */
  read(file: string): Promise<Uint8Array | undefined>;
}

/** The local path of a file, of a folder's weights, or of those of an `hf:` name. */
export async function locate(source: string, options: HubOptions): Promise<string> {
  const { model, file } = parseHubName(source);
  if (model) {
    const repository = await openRepository(model, { ...options, file });
    return await repository.download(file, options.onProgress);
  }
  const info = await Deno.stat(source).catch(() => undefined);
  if (!info && /^\w[\w.-]*\/\w[\w-]*(\.\d[\w.-]*)?$/.test(source)) {
    throw noSuchFile(source, `. For a Hugging Face model, write "hf:${source}"`);
  }
  if (!info?.isDirectory) return source;
  const files = await Array.fromAsync(Deno.readDir(source), ({ name }) => name);
  return join(source, chooseWeights(`read "${source}"`, files));
}

/** Opens the folder of whatever {@link locate} finds, without downloading the weights. */
export async function openModelFolder(
  source: string,
  options: HubOptions = {},
): Promise<ModelFolder> {
  const { model, file } = parseHubName(source);
  if (!model) {
    const { path } = await openInput(await locate(source, options));
    return {
      weights: basename(path),
      async read(name) {
        const beside = join(dirname(path), name);
        return await exists(beside) ? await readWhole(beside) : undefined;
      },
    };
  }
  const repository = await openRepository(model, { ...options, file });
  const weights = file ?? await repository.weights();
  return {
    weights: posix.basename(weights),
    async read(name) {
      const beside = posix.join(posix.dirname(weights), name);
      if (!await repository.has(beside)) return undefined;
      return await readWhole(await repository.download(beside));
    },
  };
}

function parseHubName(source: string): { model?: string; file?: string } {
  const [, model, file] = /^hf:(?:\/\/)?([^/]+(?:\/[^/]+)?)(?:\/(.+))?$/.exec(source) ?? [];
  return { model, file };
}

async function readWhole(path: string): Promise<Uint8Array> {
  const input = await openInput(path);
  const bytes = await input.read(0, input.size);
  assertDownloaded(path, new TextDecoder().decode(bytes.subarray(0, 100)));
  return bytes;
}
