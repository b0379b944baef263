// Reads parts of a file by position, holding no handle between calls.

import { dirname, isAbsolute, join } from "node:path";
import { assertWithin, explainSystemError } from "./errors.ts";

/** Some systems refuse a single read or write of 2 GiB. */
export const MAX_TRANSFER = 2 ** 28;

/** Bytes that can be read by position: a file, or a member of an archive. */
export interface Input {
  /** What to call it in an error. */
  path: string;
  size: number;
  /** Reads exactly `length` bytes into a buffer of their own. */
  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
}

/** Looks up the file at `path`. */
export async function openInput(path: string): Promise<Input> {
  const explain = (error: unknown): never => {
    throw explainSystemError(`read "${path}"`, error);
  };
  const { size, isFile } = await Deno.stat(path).catch(explain);
  if (!isFile) throw new TypeError(`Cannot read "${path}": it is not a regular file`);
  const location = await Deno.realPath(path);
  return {
    path,
    size,
    async read(offset, length) {
      assertWithin(path, "its content", offset + length, size);
      using file = await Deno.open(location).catch(explain);
      await file.seek(offset, Deno.SeekMode.Start);
      const bytes = new Uint8Array(length);
      for (let filled = 0; filled < length;) {
        const count = await file.read(bytes.subarray(filled, filled + MAX_TRANSFER));
        if (count === null) assertWithin(path, "its content", offset + length, offset + filled);
        filled += count ?? 0;
      }
      return bytes;
    },
  };
}

/** Looks up a `file` that `model` needs beside it. */
export async function openShard(model: Input, file: string): Promise<Input> {
  const path = join(dirname(model.path), file);
  if (await exists(path)) return await openInput(path);
  throw new Deno.errors.NotFound(`Cannot read "${model.path}": its shard "${file}" is missing`);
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
