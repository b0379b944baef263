// Writes a file whole or not at all: under a temporary name beside it, then moved into place.

import { dirname, isAbsolute, join } from "node:path";
import type { OptionNames } from "../base/options.ts";
import { explainSystemError } from "./errors.ts";
import { exists, MAX_TRANSFER } from "./input.ts";

/** The options of everything that writes a file. */
export interface WriteOptions {
  /** Whether to replace a file that is already there. Default: false. */
  overwrite?: boolean;
  /** Stops the call, which then leaves nothing behind. */
  signal?: AbortSignal;
}

/** The names of the {@link WriteOptions}. */
export const WRITE_OPTIONS: OptionNames<WriteOptions> = { overwrite: true, signal: true };

/** A file being written. */
export interface Output {
  /** Where the file will appear. */
  path: string;
  /** The folder that it is written in, past any symbolic link. */
  folder: string;
  /** Writes all of `bytes` at `offset`, or else after the previous write. */
  write(bytes: Uint8Array, offset?: number): Promise<void>;
}

/** Throws unless {@link writeWhole} may write `path`, so that long work can fail before it starts. */
export async function assertWritable(path: string, { overwrite }: WriteOptions): Promise<void> {
  const existing = await Deno.stat(path).catch((error) => {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw explainSystemError(`write "${path}"`, error);
  });
  if (existing && !existing.isFile) {
    throw new TypeError(`Cannot write "${path}": it is not a regular file`);
  }
  if (existing && !overwrite) throw alreadyExists(path);
  await assertFolderExists(path);
}

/** Throws unless the folder that `path` would be written in is there. */
export async function assertFolderExists(path: string): Promise<void> {
  if (await exists(dirname(await followLinks(path)))) return;
  throw new Deno.errors.NotFound(`Cannot write "${path}": its folder does not exist`);
}

/**
 * Throws if writing `path` would replace one of the files that the call reads. Files are told apart
 * by their inodes, so no link or other spelling of a name gets past.
 */
export async function assertNotInput(path: string, inputs: readonly string[]): Promise<void> {
  const output = await identityOf(path);
  if (output === undefined) return;
  for (const input of inputs) {
    if (await identityOf(input) !== output) continue;
    throw new TypeError(
      `Cannot write "${path}": it is the same file as the input "${input}". Choose another name`,
    );
  }
}

/** Lets `produce` fill a file that appears at `path` only once it is complete and on disk. */
export async function writeWhole(
  path: string,
  options: WriteOptions,
  produce: (output: Output) => Promise<void>,
): Promise<void> {
  await assertWritable(path, options);
  const explain = (error: unknown): never => {
    throw explainSystemError(`write "${path}"`, error);
  };
  const target = await followLinks(path);
  const mode = await Deno.stat(target).then(({ mode }) => mode ?? undefined, () => undefined);
  const folder = await Deno.realPath(dirname(target)).catch(explain);
  using temporary = partialFileIn(folder);
  {
    using file = await Deno.open(temporary.path, { write: true, createNew: true, mode })
      .catch(explain);
    await produce({
      path,
      folder,
      async write(bytes, offset) {
        if (offset !== undefined) await file.seek(offset, Deno.SeekMode.Start);
        for (let done = 0; done < bytes.byteLength;) {
          options.signal?.throwIfAborted();
          done += await file.write(bytes.subarray(done, done + MAX_TRANSFER)).catch(explain);
        }
      },
    });
    await file.sync().catch(explain);
  }
  options.signal?.throwIfAborted();
  if (!options.overwrite) {
    // Unlike a rename, a link fails if the name was taken meanwhile. FAT and exFAT have no links.
    if (await Deno.link(temporary.path, target).then(() => true, () => false)) return;
    if (await exists(target)) throw alreadyExists(path);
  }
  await Deno.rename(temporary.path, target).catch(explain);
}

/** The same for every name of one file, and undefined if there is no such file. */
async function identityOf(path: string): Promise<string | undefined> {
  const info = await Deno.stat(path).catch(() => undefined);
  return info && (info.ino ? `${info.dev}:${info.ino}` : await Deno.realPath(path));
}

/** Where a chain of symbolic links ends. Unlike `realPath`, it needs no file to be there yet. */
export async function followLinks(path: string): Promise<string> {
  const next = await Deno.readLink(path).catch(() => undefined);
  if (next === undefined) return path;
  return await followLinks(isAbsolute(next) ? next : `${dirname(path)}/${next}`);
}

/** A fresh name in `folder`, for a file that is removed after use. */
export function partialFileIn(folder: string): { path: string } & Disposable {
  return removedAfterUse(join(folder, `.fewbits-${crypto.randomUUID()}.partial`));
}

/** Removes the file or folder at `path` on disposal, or when the process exits first. */
export function removedAfterUse(path: string): { path: string } & Disposable {
  const remove = () => {
    removeEventListener("unload", remove);
    try {
      Deno.removeSync(path, { recursive: true });
    } catch {
      // It was moved into place, or never made.
    }
  };
  addEventListener("unload", remove);
  return { path, [Symbol.dispose]: remove };
}

/** The error for a result that would replace another unasked. */
export function alreadyExists(path: string): Error {
  return new Deno.errors.AlreadyExists(
    `Cannot write "${path}": it already exists. To replace it, pass { overwrite: true }`,
  );
}
