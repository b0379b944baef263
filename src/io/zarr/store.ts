// A store as a folder: what counts as one, and how one is put in place whole.

import { dirname, join, resolve } from "node:path";
import { explainSystemError } from "../errors.ts";
import { exists } from "../input.ts";
import {
  alreadyExists,
  assertFolderExists,
  followLinks,
  partialFileIn,
  type WriteOptions,
} from "../output.ts";

/** A store being written. Its keys are paths within it, with `/` between their parts. */
export interface StoreOutput {
  /** Makes the folder of a group or an array. Its parent's must have been made. */
  makeNode(key: string): Promise<void>;
  set(key: string, bytes: Uint8Array): Promise<void>;
}

/** Whether `path` is a folder with a Zarr group or array, of version 2 or 3, at its top. */
export async function isZarrStore(path: string): Promise<boolean> {
  const files = ["zarr.json", ".zgroup", ".zarray"].map((name) => exists(join(path, name)));
  return (await Promise.all(files)).includes(true);
}

/** Throws unless {@link writeStore} may write `path`, so that long work can fail before it starts. */
export async function assertStoreWritable(path: string, options: WriteOptions): Promise<void> {
  if (!await exists(resolve(path))) return await assertFolderExists(path);
  if (!await isZarrStore(path)) {
    throw new TypeError(`Cannot write "${path}": it exists, and is not a Zarr store`);
  }
  if (!options.overwrite) throw alreadyExists(path);
}

/** Lets `produce` fill a store that appears at `path` only once it is complete and on disk. */
export async function writeStore(
  path: string,
  options: WriteOptions,
  produce: (output: StoreOutput) => Promise<void>,
): Promise<void> {
  await assertStoreWritable(path, options);
  const explain = (error: unknown): never => {
    throw explainSystemError(`write "${path}"`, error);
  };
  const target = await followLinks(resolve(path));
  using temporary = partialFileIn(dirname(target));
  using replaced = partialFileIn(dirname(target));
  await produce({
    // Where the file system ignores case, this fails for names that differ only in it.
    makeNode: (key) => Deno.mkdir(join(temporary.path, key)).catch(explain),
    async set(key, bytes) {
      options.signal?.throwIfAborted();
      await writeDurably(join(temporary.path, key), bytes).catch(explain);
    },
  });
  options.signal?.throwIfAborted();
  await assertStoreWritable(path, options);
  try {
    swapIn(temporary.path, target, await exists(target) ? replaced.path : undefined);
  } catch (error) {
    explain(error);
  }
}

async function writeDurably(path: string, bytes: Uint8Array): Promise<void> {
  await Deno.mkdir(dirname(path), { recursive: true });
  using file = await Deno.open(path, { write: true, createNew: true });
  for (let done = 0; done < bytes.byteLength;) done += await file.write(bytes.subarray(done));
  await file.sync();
}

/** No rename replaces a folder, so the old one moves `aside`. No listener can run in between. */
function swapIn(folder: string, target: string, aside: string | undefined): void {
  if (aside) Deno.renameSync(target, aside);
  try {
    Deno.renameSync(folder, target);
  } catch (error) {
    if (aside) Deno.renameSync(aside, target);
    throw error;
  }
}
