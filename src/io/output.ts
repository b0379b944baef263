// Writes a file whole or not at all: under a temporary name beside it, then moved into place.

import { dirname, join } from "node:path";
import { explainSystemError } from "./errors.ts";
import { exists, MAX_TRANSFER } from "./input.ts";

/** The options of everything that writes a file. */
export interface WriteOptions {
  /** Whether to replace a file that is already there. Default: false. */
  overwrite?: boolean;
  /** Stops the call, which then leaves nothing behind. */
  signal?: AbortSignal;
}

/** A file being written. */
export interface Output {
  /** Where the file will appear. */
  path: string;
  /** Writes all of `bytes` at `offset`, or else after the previous write. */
  write(bytes: Uint8Array, offset?: number): Promise<void>;
}

/** Throws unless {@link writeWhole} may write `path`, so that long work can fail before it starts. */
export async function assertWritable(path: string, { overwrite }: WriteOptions): Promise<void> {
  const existing = await Deno.stat(path).catch(() => undefined);
  if (existing && !existing.isFile) {
    throw new TypeError(`Cannot write "${path}": it is not a regular file`);
  }
  if (existing && !overwrite) throw alreadyExists(path);
  if (!await exists(dirname(path))) {
    throw new Deno.errors.NotFound(`Cannot write "${path}": its folder does not exist`);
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
  const target = await Deno.realPath(path).catch(() => path);
  const mode = await Deno.stat(target).then(({ mode }) => mode ?? undefined, () => undefined);
  using temporary = temporaryPathIn(dirname(target));
  {
    using file = await Deno.open(temporary.path, { write: true, createNew: true, mode })
      .catch(explain);
    await produce({
      path,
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

/** A fresh name whose file is removed on disposal, or when the process exits first. */
function temporaryPathIn(folder: string): { path: string } & Disposable {
  const path = join(folder, `.fewbits-${crypto.randomUUID()}.partial`);
  const remove = () => {
    removeEventListener("unload", remove);
    try {
      Deno.removeSync(path);
    } catch {
      // It was moved into place, or never made.
    }
  };
  addEventListener("unload", remove);
  return { path, [Symbol.dispose]: remove };
}

function alreadyExists(path: string): Error {
  return new Deno.errors.AlreadyExists(
    `Cannot write "${path}": it already exists. To replace it, pass { overwrite: true }`,
  );
}
