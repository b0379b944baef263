// The errors that every reader shares.

import { withCode } from "../base/errors.ts";
import type { TensorInfo } from "./types.ts";

/** The error for a file that breaks its own format. */
export function damaged(path: string, cause: string, original?: unknown): Error {
  const error = new Deno.errors.InvalidData(`Cannot read "${path}": ${cause}`, { cause: original });
  return withCode(error, "DAMAGED_FILE");
}

/** The error for a valid file, or a tensor in one, that fewbits has no reader for. */
export function unsupported(path: string, cause: string): Error {
  const error = new Deno.errors.NotSupported(`Cannot read "${path}": ${cause}`);
  return withCode(error, "UNSUPPORTED_FILE");
}

/** Whether an error is one of those two. */
export function isAboutFile(error: unknown): boolean {
  return error instanceof Deno.errors.InvalidData || error instanceof Deno.errors.NotSupported;
}

/** The error for a tensor that is listed but has a type that cannot be read. */
export function unsupportedType(path: string, name: string, type: string): Error {
  return unsupported(path, `tensor "${name}" has the unsupported type ${type}`);
}

/** The entry for a tensor of an unsupported type: it is listed, and reading it fails. */
export function unreadable(
  path: string,
  { name, shape, type }: TensorInfo,
): TensorInfo & { read(): Promise<never> } {
  return { name, shape, type, read: () => Promise.reject(unsupportedType(path, name, type)) };
}

/** Throws unless a file of `size` bytes reaches `end`, where its header says that `what` ends. */
export function assertWithin(path: string, what: string, end: number, size: number): void {
  if (end <= size) return;
  throw damaged(
    path,
    `${what} needs ${end} bytes but the file has ${size}, so it is truncated or its header is ` +
      "damaged. Download or copy it again",
  );
}

/** Puts an error of the file system in the project's words, keeping its class. */
export function explainSystemError(action: string, error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const cause = error.message.replace(/ \(os error \d+\).*/s, "");
  error.message = `Cannot ${action}: ${cause.charAt(0).toLowerCase()}${cause.slice(1)}`;
  return error;
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
