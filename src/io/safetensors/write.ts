// Writes safetensors one tensor at a time. The header comes first in the file but is known last,
// so room is left for it; the format allows a header to end in spaces.

import { Buffer } from "node:buffer";
import { bytesOf } from "../../base/arrays.ts";
import type { QuantizedTensor } from "../../tensors/types.ts";
import { elementSize, isElementType } from "../elements.ts";
import type { Output } from "../output.ts";
import { type NamedArray, scatterQuantized } from "./quant_arrays.ts";
import type { PendingTensor } from "../types.ts";

/** The most arrays that one quantized tensor becomes. */
const MAX_ARRAYS = 6;
/** The most that an array adds to the header, besides its tensor's name and shape. */
const ROW_BYTES = 140;
/** Readers that map the file want each array on a multiple of its element size. */
const ALIGNMENT = 8;

/** Writes the tensors and metadata. */
export async function writeSafetensors(
  output: Output,
  tensors: readonly PendingTensor[],
  { metadata }: { metadata: Record<string, string> },
): Promise<void> {
  const header = new Map<string, unknown>([["__metadata__", metadata]]);
  const room = headerRoom(tensors, metadata);
  let offset = 0;
  const append = async ({ name, type, shape, bytes }: NamedArray) => {
    if (header.has(name)) {
      throw new RangeError(
        `Cannot write "${output.path}": the name "${name}" is taken. Rename that tensor`,
      );
    }
    header.set(name, {
      dtype: type.toUpperCase(),
      shape,
      data_offsets: [offset, offset + bytes.byteLength],
    });
    await output.write(bytes, 8 + room + offset);
    offset += bytes.byteLength;
  };

  // The format allows no gaps, so arrays that would break the alignment go last, widest type first.
  const ragged: NamedArray[] = [];
  for (const tensor of tensors) {
    for (const array of await arraysOf(tensor)) {
      if (array.bytes.byteLength % ALIGNMENT === 0) await append(array);
      else ragged.push(array);
    }
  }
  const width = ({ type }: NamedArray) => isElementType(type) ? elementSize(type) : 2;
  for (const array of ragged.sort((a, b) => width(b) - width(a))) await append(array);

  const text = Buffer.alloc(room, " ");
  text.set(Buffer.from(JSON.stringify(Object.fromEntries(header))));
  await output.write(bytesOf(BigUint64Array.of(BigInt(room))), 0);
  await output.write(text);
}

/** Whether safetensors has this type itself. */
function isNative(type: string): boolean {
  return isElementType(type) || /^(bf16|f8_.*)$/.test(type);
}

function headerRoom(tensors: readonly PendingTensor[], metadata: Record<string, string>): number {
  const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
  const room = tensors.reduce(
    (sum, { name, shape, type }) =>
      sum + (isNative(type) ? 1 : MAX_ARRAYS) * (jsonBytes([name, shape]) + ROW_BYTES),
    jsonBytes({ __metadata__: metadata }),
  );
  return Math.ceil(room / ALIGNMENT) * ALIGNMENT;
}

async function arraysOf({ name, shape, type, load }: PendingTensor): Promise<NamedArray[]> {
  const tensor = await load();
  if (isNative(type)) return [{ name, shape, type, bytes: bytesOf(tensor.data) }];
  return await scatterQuantized(name, tensor as QuantizedTensor);
}
