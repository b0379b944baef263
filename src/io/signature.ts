// Tells from a file's first bytes what it is, since extensions such as .nc and .bin do not.

import { Buffer } from "node:buffer";
import { damaged, unsupported } from "./errors.ts";
import { findSuperblock } from "./hdf5/superblock.ts";
import { type Input, readStart } from "./input.ts";
import type { FileKind } from "./types.ts";

type Signed = Exclude<FileKind, "raw">;
type Signature = [kind: Signed, offset: number, text: string];

const SIGNATURES: Signature[] = [
  ["npy", 0, "\x93NUMPY"],
  ["gguf", 0, "GGUF"],
  ["npz", 0, "PK\x03\x04"],
  ["npz", 0, "PK\x05\x06"],
  ...[..."\x01\x02\x05"].map((version): Signature => ["netcdf", 0, `CDF${version}`]),
  // The top of a 64-bit length, then JSON, which may start with white space.
  ...[..."{ \t\r\n"].map((first): Signature => ["safetensors", 5, `\0\0\0${first}`]),
];

/** The kind of a file, if it has a signature. Throws for a Git LFS pointer or a web page. */
export async function identify(input: Input): Promise<Signed | undefined> {
  const start = Buffer.from(await readStart(input, 4096)).toString("latin1");
  if (start === "") throw damaged(input.path, "it is empty");
  const kind = SIGNATURES.find(([, offset, text]) => start.startsWith(text, offset))?.[0];
  if (kind) return kind;
  // HDF5 may follow a user block, which holds anything at all.
  if (await findSuperblock(input)) return "hdf5";
  assertDownloaded(input.path, start);
}

/** Throws if a file that starts so is what a download leaves in place of the one that was meant. */
export function assertDownloaded(path: string, start: string): void {
  if (start.startsWith("version https://git-lfs")) {
    throw damaged(path, 'it is a Git LFS pointer. Fetch the data with "git lfs pull"');
  }
  if (/^\s*<(!doctype html|html)/i.test(start)) {
    throw damaged(path, "it is a web page. Download the file that the page links to");
  }
}

/** Throws unless a file, such as one shard of a model, is of the given kind. */
export async function assertKind(input: Input, kind: Signed): Promise<void> {
  if (await identify(input) !== kind) throw unsupported(input.path, `it is not a ${kind} file`);
}
