// Chooses a writer by the output's extension.

import { extname } from "node:path";
import { bytesOf } from "../base/arrays.ts";
import { watchBorrowed } from "../tensors/source.ts";
import { npyHeader } from "./numpy/npy.ts";
import { type Output, type WriteOptions, writeWhole } from "./output.ts";
import { writeSafetensors } from "./safetensors/write.ts";
import type { GgufPairs, PendingTensor } from "./types.ts";

/** What a file records besides its tensors. */
export interface Annotations {
  metadata: Record<string, string>;
  /** The metadata of the GGUF file that the tensors come from. */
  ggufPairs?: GgufPairs;
}

type Writer = (
  output: Output,
  tensors: readonly PendingTensor[],
  annotations: Annotations,
) => Promise<void>;

const WRITERS = {
  npy: writeNpy,
  safetensors: writeSafetensors,
  gguf: async (...args) => (await import("./gguf/write.ts")).writeGguf(...args),
} satisfies Record<string, Writer>;

/** The kinds of file that can be written. */
export type OutputKind = keyof typeof WRITERS;

/** The kind of file that `path` asks for, which must be among the `allowed`. */
export function outputKind(
  path: string,
  allowed: readonly OutputKind[] = ["npy", "safetensors", "gguf"],
): OutputKind {
  const kind = allowed.find((each) => `.${each}` === extname(path).toLowerCase());
  if (kind) return kind;
  const extensions = allowed.map((each) => `.${each}`).join(" or ");
  throw new TypeError(`Cannot write "${path}": its name must end in ${extensions}`);
}

/** Writes the tensors to `path`, whole or not at all. */
export async function writeTensors(
  path: string,
  tensors: readonly PendingTensor[],
  annotations: Annotations,
  options: WriteOptions,
): Promise<void> {
  const write: Writer = WRITERS[outputKind(path)];
  for (const { name } of tensors) assertUnicode(path, name);
  for (const text of Object.entries(annotations.metadata).flat()) assertUnicode(path, text);
  const operands = tensors.map(({ operand }) => operand);
  const produce = (output: Output): Promise<void> =>
    watchBorrowed(`write "${path}"`, operands, () => write(output, tensors, annotations));
  await writeWhole(path, options, produce);
}

/** A string that was cut inside a character would be changed in GGUF, and ruin a safetensors file. */
function assertUnicode(path: string, text: string): void {
  if (text.isWellFormed()) return;
  throw new TypeError(
    `Cannot write "${path}": ${JSON.stringify(text)} has an unpaired surrogate, which is no text`,
  );
}

async function writeNpy(
  output: Output,
  tensors: readonly PendingTensor[],
  { metadata }: Annotations,
): Promise<void> {
  const refuse = (cause: string) =>
    new TypeError(`Cannot write "${output.path}": ${cause}. Write a .safetensors file instead`);
  if (tensors.length !== 1) throw refuse(`.npy holds one tensor, not ${tensors.length}`);
  if (Object.keys(metadata).length > 0) throw refuse(".npy has no metadata");
  const [{ type, shape, load }] = tensors;
  if (type !== "f16" && type !== "f32" && type !== "f64") throw refuse(`.npy has no type ${type}`);
  await output.write(npyHeader(type, shape));
  await output.write(bytesOf((await load()).data));
}
