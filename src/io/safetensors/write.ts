// Writes safetensors one tensor at a time. The header comes first in the file but is known last,
// so room is left for it; the format allows a header to end in spaces.

import { Buffer } from "node:buffer";
import { bytesOf } from "../../base/arrays.ts";
import type { QuantizedTensor } from "../../tensors/types.ts";
import type { Output } from "../output.ts";
import { Spill } from "../spill.ts";
import type { PendingTensor, TensorInfo } from "../types.ts";
import { DTYPE_BITS, MAX_HEADER_BYTES } from "./dtypes.ts";
import { type NamedArray, scatterQuantized } from "./quant_arrays.ts";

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
  const append = async ({ name, type, shape }: TensorInfo, bytes: Uint8Array) => {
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
  const ragged: (TensorInfo & { read(): Promise<Uint8Array> })[] = [];
  using spill = new Spill(output);
  for (const tensor of tensors) {
    for (const { bytes, ...info } of await arraysOf(tensor)) {
      if (bytes.byteLength % ALIGNMENT === 0) await append(info, bytes);
      else ragged.push({ ...info, read: await spill.keep(bytes) });
    }
  }
  ragged.sort((a, b) => DTYPE_BITS.get(b.type)! - DTYPE_BITS.get(a.type)!);
  for (const array of ragged) await append(array, await array.read());

  const json = Buffer.from(JSON.stringify(Object.fromEntries(header)));
  if (json.length > room) {
    throw new RangeError(
      `Cannot write "${output.path}": safetensors allows a header of 100 MB, and its names and ` +
        "metadata take more. Write several files",
    );
  }
  await output.write(bytesOf(BigUint64Array.of(BigInt(room))), 0);
  await output.write(json);
  await output.write(Buffer.alloc(room - json.length, " "));
}

function headerRoom(tensors: readonly PendingTensor[], metadata: Record<string, string>): number {
  const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
  const room = tensors.reduce(
    (sum, { name, shape, type }) =>
      sum + (DTYPE_BITS.has(type) ? 1 : MAX_ARRAYS) * (jsonBytes([name, shape]) + ROW_BYTES),
    jsonBytes({ __metadata__: metadata }),
  );
  return Math.min(Math.ceil(room / ALIGNMENT) * ALIGNMENT, MAX_HEADER_BYTES);
}

async function arraysOf({ name, shape, type, load }: PendingTensor): Promise<NamedArray[]> {
  const tensor = await load();
  if (DTYPE_BITS.has(type)) return [{ name, shape, type, bytes: bytesOf(tensor.data) }];
  return await scatterQuantized(name, tensor as QuantizedTensor);
}
