// Reads a file by position, holding no handle between calls, and notices if it changes meanwhile.

import { dirname, isAbsolute, join, resolve } from "node:path";
import { assertWithin, damaged, explainSystemError } from "./errors.ts";

/** Some systems refuse a single read or write of 2 GiB. */
export const MAX_TRANSFER = 2 ** 28;

/** Bytes that can be read by position: a file, or a member of an archive. */
export interface Input {
  /** What to call it in an error. */
  path: string;
  size: number;
  /** The files that hold it: its own, and each shard that {@link openShard} has opened for it. */
  sources: string[];
  /** Reads exactly `length` bytes into a buffer of their own. */
  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
}

/** An input that is a file on disk. */
export interface InputFile extends Input {
  /** The absolute path, with links resolved. */
  location: string;
  /** Throws if the file is not as it was when it was opened. `read` checks this by itself. */
  assertUnchanged(): Promise<void>;
}

/** Looks up the file at `path`. */
export async function openInput(path: string): Promise<InputFile> {
  const explain = (error: unknown): never => {
    throw explainSystemError(`read "${path}"`, error);
  };
  const opened = await Deno.stat(path).catch((error) => {
    throw error instanceof Deno.errors.NotFound ? noSuchFile(path) : explain(error);
  });
  if (!opened.isFile) throw new TypeError(`Cannot read "${path}": it is not a regular file`);
  const location = await Deno.realPath(path);
  const { size } = opened;
  const assertSame = (current: Deno.FileInfo): void => {
    if (versionOf(current) === versionOf(opened)) return;
    throw damaged(path, "it was replaced, changed or truncated after it was opened. Open it again");
  };
  return {
    path,
    size,
    location,
    sources: [location],
    assertUnchanged: () => Deno.stat(location).then(assertSame, explain),
    async read(offset, length) {
      assertWithin(path, "its content", offset + length, size);
      using file = await Deno.open(location).catch(explain);
      await file.seek(offset, Deno.SeekMode.Start);
      const bytes = new Uint8Array(length);
      for (let filled = 0; filled < length;) {
        const count = await file.read(bytes.subarray(filled, filled + MAX_TRANSFER));
        if (count === null) {
          assertSame(await file.stat());
          assertWithin(path, "its content", offset + length, offset + filled);
        }
        filled += count ?? 0;
      }
      // Checked last, so that a change during the read is noticed too.
      assertSame(await file.stat());
      return bytes;
    },
  };
}

/** The error for a missing file. It says where a relative path led, and then any `advice`. */
export function noSuchFile(path: string, advice: string = ""): Error {
  const where = isAbsolute(path) ? "" : ` at "${resolve(path)}"`;
  const message = `Cannot read "${path}": no such file or directory${where}${advice}`;
  return Object.assign(new Deno.errors.NotFound(message), { code: "ENOENT" });
}

/** What differs once a file has been written to, or another has taken its name. */
function versionOf({ dev, ino, size, mtime, birthtime }: Deno.FileInfo): string {
  return [dev, ino, size, mtime?.getTime(), birthtime?.getTime()].join();
}

/** Looks up a `file` that `model` needs beside it. */
export async function openShard(model: Input, file: string): Promise<InputFile> {
  const path = join(dirname(model.path), file);
  if (!await exists(path)) {
    throw new Deno.errors.NotFound(`Cannot read "${model.path}": its shard "${file}" is missing`);
  }
  const shard = await openInput(path);
  model.sources.push(shard.location);
  return shard;
}

/** Reads the first `length` bytes, or all of a shorter input. */
export function readStart(input: Input, length: number): Promise<Uint8Array<ArrayBuffer>> {
  return input.read(0, Math.min(length, input.size));
}

/** Whether anything is at `path`. */
export function exists(path: string): Promise<boolean> {
  return Deno.stat(path).then(() => true, () => false);
}

/** Whether a path that should name a file in some folder could name one outside it. */
export function leavesFolder(path: string): boolean {
  return isAbsolute(path) || path.split(/[\\/]/).includes("..");
}
