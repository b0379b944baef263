// How safetensors holds a quantized tensor: its codes under its own name, each other plane under
// `name.plane`, and JSON that describes it under `name.quant_state.OWNER`. That is bitsandbytes'
// convention for nf4 and fp4, and fewbits follows it for its other formats.

import type { ResolvedFormat } from "../../formats/types.ts";
import type { QuantizedTensor } from "../../tensors/types.ts";
import { isSizeList, toFloats } from "../elements.ts";
import { damaged, unsupported } from "../errors.ts";
import type { Entry } from "../types.ts";

/** One row of a safetensors header. */
export interface StoredArray extends Entry {
  readBytes(): Promise<Uint8Array<ArrayBuffer>>;
}

/** The version of fewbits' own `quant_state`. */
export const STATE_VERSION = 1;

/** How many scales share one nested scale under `doubleQuant`. */
export const NESTED_BLOCK_SIZE = 256;

/** Per owner, the suffix under which it stores each plane of a tensor. */
export const PLANE_SUFFIXES = {
  bitsandbytes: { scales: "absmax", nestedScales: "nested_absmax" },
  fewbits: { scales: "scales", zeros: "zeros", shifts: "shifts", nestedScales: "nested_scales" },
} as const;

const STATE_NAME = /^(.*)\.quant_state\.(bitsandbytes(?=__(?:nf4|fp4)$)|fewbits$)/s;

/** What a `quant_state` says: everything but the arrays, and which planes there must be. */
interface State extends Pick<QuantizedTensor, "shape" | "nestedOffset"> {
  format: ResolvedFormat;
  planes: string[];
}

/** Replaces the arrays that make up each quantized tensor with one entry. */
export async function gatherQuantized(
  path: string,
  arrays: ReadonlyMap<string, StoredArray>,
): Promise<Entry[]> {
  const entries = new Map<string, Entry>(arrays);
  for (const stateArray of arrays.values()) {
    const [, name, owner] = STATE_NAME.exec(stateArray.name) ?? [];
    if (!owner) continue;
    const take = (arrayName: string): StoredArray => {
      const array = arrays.get(arrayName);
      if (!array) {
        throw damaged(
          path,
          `quantized tensor "${name}" lacks "${arrayName}". ` +
            "If this is one shard of a model, open its folder",
        );
      }
      if (arrayName !== name) entries.delete(arrayName);
      return array;
    };
    const { planes, ...state } = await readState(path, take(stateArray.name), owner);
    const suffixes: Record<string, string> = PLANE_SUFFIXES[owner as keyof typeof PLANE_SUFFIXES];
    const planeArrays = planes.map((plane) => [plane, take(`${name}.${suffixes[plane]}`)] as const);
    const codes = take(name);
    // These tables are fixed by the format.
    entries.delete(`${name}.quant_map`);
    entries.delete(`${name}.nested_quant_map`);
    entries.set(name, {
      name,
      shape: state.shape,
      type: state.format.name,
      async read() {
        const tensor = { ...structuredClone(state), data: await codes.readBytes() };
        for (const [plane, array] of planeArrays) {
          Object.assign(tensor, { [plane]: await readPlane(array) });
        }
        return tensor;
      },
    });
  }
  return [...entries.values()];
}

async function readPlane({ name, type, readBytes }: StoredArray): Promise<ArrayBufferView> {
  const bytes = await readBytes();
  return type === "f32" || type === "f16" ? toFloats(bytes, type, name) : bytes;
}

async function readState(path: string, array: StoredArray, owner: string): Promise<State> {
  const json = await new Response(await array.readBytes()).json().catch(() => undefined);
  if (!isSizeList(json?.shape)) throw damaged(path, `"${array.name}" is not a valid description`);
  if (owner === "fewbits") {
    const { version, ...state } = json;
    if (version > STATE_VERSION) {
      throw unsupported(path, `"${array.name}" has version ${version}. Update fewbits`);
    }
    if (typeof state.format?.name === "string" && Array.isArray(state.planes)) return state;
    throw damaged(path, `"${array.name}" is not a valid description`);
  }
  const doubleQuant = "nested_offset" in json;
  if (doubleQuant && json.nested_blocksize !== NESTED_BLOCK_SIZE) {
    throw unsupported(
      path,
      `"${array.name}" nests its scales in blocks of ${json.nested_blocksize}`,
    );
  }
  return {
    format: { name: json.quant_type, blockSize: json.blocksize, doubleQuant },
    shape: json.shape,
    planes: doubleQuant ? ["scales", "nestedScales"] : ["scales"],
    ...doubleQuant && { nestedOffset: json.nested_offset },
  };
}
