// The HDF5 library, compiled to WebAssembly: its files, its memory and its errors.

import h5wasm, { type File } from "npm:h5wasm@0.10.3/node";
import { damaged, messageOf, unsupported } from "../errors.ts";

/** The library's own functions, below h5wasm's classes. */
export const library = await h5wasm.ready;
// Otherwise a failed read prints a trace and returns whatever was in memory.
library.activate_throwing_error_handler();

/**
 * An error thrown through the library leaves its file open there for good, with the old content
 * cached under its inode. By inode, these are the size and time of each such file when it failed.
 */
const stuckFiles = new Map<string, string>();

/** Opens the file at `location` for as long as `use` runs. Errors name its `path`, and `part`. */
export function withFile<Result>(
  { path, location }: { path: string; location: string },
  use: (file: File) => Result,
  part = "it",
): Result {
  const { dev, ino, size, mtime } = Deno.statSync(location);
  const [inode, version] = [`${dev}:${ino}`, `${size}:${mtime?.getTime()}`];
  if ((stuckFiles.get(inode) ?? version) !== version) {
    throw unsupported(
      path,
      "HDF5 still holds the damaged file that it replaced. Open a copy, or restart the program",
    );
  }
  let file: File | undefined;
  try {
    file = new h5wasm.File(location, "r");
    return use(file);
  } catch (error) {
    const explained = explain(path, part, error);
    if (file && explained !== error) stuckFiles.set(inode, version);
    throw explained;
  } finally {
    file?.close();
  }
}

/** Memory that the library can write to. */
export interface Heap extends Disposable {
  pointer: bigint;
  /** A view, which lasts until the next call of the library: its memory moves as it grows. */
  bytes(): Uint8Array<ArrayBuffer>;
}

/** Uninitialized memory of `length` bytes, or undefined if the library's 2 GB have no room. */
export function allocate(length: number): Heap | undefined {
  const pointer = length < 2 ** 31 ? library._malloc(Math.max(length, 1)) : 0;
  if (!pointer) return undefined;
  return {
    pointer: BigInt(pointer),
    bytes: () => new Uint8Array(library.HEAPU8.buffer as ArrayBuffer, pointer, length),
    [Symbol.dispose]: () => library._free(pointer),
  };
}

/** HDF5 reports a stack of errors, of which the innermost names the cause. */
function explain(path: string, part: string, error: unknown): unknown {
  // The library passes that stack through a temporary file, which it may not be allowed to write.
  if (error instanceof Deno.errors.NotCapable && error.message.includes("tmpfile_")) {
    return damaged(
      path,
      `${part} is truncated or damaged. With --allow-write, HDF5 says how`,
      error,
    );
  }
  const cause = [...messageOf(error).matchAll(/#\d+: .*?\(\): (.*)/g)].at(-1)?.[1];
  return cause ? damaged(path, `${part} is truncated or damaged (HDF5: ${cause})`, error) : error;
}
