// Writes a model as a GGUF, from quantized tensors that may arrive in any order.

import { statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { bytesOf } from "../base/arrays.ts";
import { type GgufOutline, outlineGguf } from "../io/gguf/write.ts";
import { type WriteOptions, writeWhole } from "../io/output.ts";
import type { TensorInfo } from "../io/types.ts";
import type { Plan, StoredModel } from "./types.ts";

/** Tensors by name, each in the type that the plan gives it. */
export type ArrivingTensors = AsyncIterable<readonly [string, { data: ArrayBufferView }]>;

/** The model's tensors, with the types that they have under a plan. */
export function plannedTensors({ tensors }: StoredModel, plan: Plan): TensorInfo[] {
  return [...tensors.values()].map(({ name, shape, type }) => (
    { name, shape, type: plan.get(name) ?? type }
  ));
}

/** The exact size of the file that {@link writeModel} makes. */
export function fileBytes(model: StoredModel, plan: Plan): number {
  return outlineOf(model.source, model, plan).size;
}

/** Writes each tensor as it arrives, then copies those that did not. Returns the file's size. */
export async function writeModel(
  path: string,
  model: StoredModel,
  plan: Plan,
  arriving: ArrivingTensors,
  options: WriteOptions,
): Promise<number> {
  const { header, offsets, size } = outlineOf(path, model, plan);
  await assertRoom(path, size);
  const waiting = new Map(model.tensors.keys().map((name, index) => [name, index]));
  await writeWhole(path, options, async (output) => {
    const place = async (name: string, bytes: Uint8Array): Promise<void> => {
      const index = waiting.get(name)!;
      const room = (offsets[index + 1] ?? size) - offsets[index];
      await output.write(bytes, offsets[index]);
      await output.write(new Uint8Array(room - bytes.byteLength));
      waiting.delete(name);
    };
    await output.write(header);
    for await (const [name, { data }] of arriving) await place(name, bytesOf(data));
    for (const name of waiting.keys()) {
      const { type, read, readBytes } = model.tensors.get(name)!;
      if ((plan.get(name) ?? type) !== type) {
        throw new Error(`Cannot write "${path}": tensor "${name}" was never quantized`);
      }
      await place(name, await readBytes?.() ?? bytesOf((await read()).data));
    }
  });
  return size;
}

function outlineOf(path: string, model: StoredModel, plan: Plan): GgufOutline {
  return outlineGguf(path, plannedTensors(model, plan), model.pairs);
}

/** Throws if the disk of `path` is known to have fewer than `bytes` free. */
export async function assertRoom(path: string, bytes: number): Promise<void> {
  // Asking takes a permission of its own, which writing does not need.
  if (Deno.permissions.querySync({ name: "sys", kind: "statfs" }).state !== "granted") return;
  const { bavail, bsize, blocks } = await statfs(dirname(path));
  // Some virtual file systems report no size at all.
  if (blocks === 0 || bavail * bsize >= bytes) return;
  const [needed, free] = [bytes, bavail * bsize].map((count) => (count / 1e6).toFixed(1));
  throw new RangeError(
    `Cannot write "${path}": it needs ${needed} MB, and the disk has ${free} MB`,
  );
}
