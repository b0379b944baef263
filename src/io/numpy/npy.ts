// NumPy's .npy files: a Python dict that describes one array, then its values.

import { basename, extname } from "node:path";
import type { Tensor } from "../../tensors/types.ts";
import { countOf } from "../../tensors/shape.ts";
import { elementSize, isElementType, isSizeList, swapBytes, toFloats } from "../elements.ts";
import { assertWithin, damaged, unreadable } from "../errors.ts";
import { type Input, openInput, readStart } from "../input.ts";
import { reverseAxes } from "../transpose.ts";
import type { Contents, TensorInfo } from "../types.ts";

const MAGIC = [0x93, ...new TextEncoder().encode("NUMPY")];
const HEADER_ALIGNMENT = 64;
/** NumPy's own limit. */
const MOST_AXES = 64;

interface Header {
  /** An element type, or else NumPy's own description. */
  type: string;
  bigEndian: boolean;
  fortranOrder: boolean;
  shape: number[];
  dataOffset: number;
}

/** Reads the array in a .npy file. */
export async function readNpy(path: string): Promise<Tensor> {
  return (await npyEntry(await openInput(path), path)).read();
}

/** Lists a .npy file's array under the file's own name. */
export async function listNpy(input: Input): Promise<Contents> {
  const name = basename(input.path, extname(input.path));
  return { kind: "npy", entries: [await npyEntry(input, name)], metadata: {} };
}

/** Reads the header of a .npy file or .npz member, and checks it against the size. */
export async function npyEntry(
  input: Input,
  name: string,
): Promise<TensorInfo & { read(): Promise<Tensor> }> {
  const { type, bigEndian, fortranOrder, shape, dataOffset } = await readHeader(input);
  if (!isElementType(type)) return unreadable(input.path, { name, shape, type });
  const length = countOf(shape) * elementSize(type);
  assertWithin(input.path, `an array of shape [${shape}]`, dataOffset + length, input.size);
  return {
    name,
    shape,
    type,
    async read() {
      const bytes = await input.read(dataOffset, length);
      if (bigEndian) swapBytes(bytes, type);
      const data = toFloats(bytes, type, name);
      return { data: fortranOrder ? reverseAxes(data, shape.toReversed()) : data, shape };
    },
  };
}

async function readHeader(input: Input): Promise<Header> {
  const start = await readStart(input, 12);
  if (MAGIC.some((byte, i) => start[i] !== byte)) {
    throw damaged(input.path, "it is not a .npy file");
  }
  assertWithin(input.path, "the header", 12, input.size);
  const view = new DataView(start.buffer);
  const version = start[MAGIC.length];
  if (version < 1 || version > 3) throw damaged(input.path, `.npy has no version ${version}`);
  const [offset, length] = version === 1
    ? [10, view.getUint16(8, true)]
    : [12, view.getUint32(8, true)];
  assertWithin(input.path, "the header", offset + length, input.size);
  const dict = new TextDecoder().decode(await input.read(offset, length));

  const descr = /["']descr["']\s*:\s*(?:["']([<>|=]?)([^"']+)["']|\[)/.exec(dict);
  const order = /["']fortran_order["']\s*:\s*(True|False)/.exec(dict);
  // Python 2 wrote lengths as 3L.
  const shape = /["']shape["']\s*:\s*\(([^)]*)\)/.exec(dict)?.[1].match(/[^\sL,]+|^$/g)
    ?.filter(Boolean).map(Number);
  if (!descr || !order || !isSizeList(shape)) {
    throw damaged(input.path, "its header gives no valid type, order and shape");
  }
  if (shape.length > MOST_AXES) {
    throw damaged(input.path, `it has ${shape.length} axes, and NumPy allows ${MOST_AXES}`);
  }
  return {
    type: typeName(descr[2] ?? "structured"),
    bigEndian: descr[1] === ">",
    fortranOrder: order[1] === "True",
    shape,
    dataOffset: offset + length,
  };
}

/** NumPy counts a type's bytes, where fewbits counts its bits. */
function typeName(code: string): string {
  const [, kind, bytes] = /^([fiuc])(\d+)$/.exec(code) ?? [];
  if (kind) return `${kind === "c" ? "complex" : kind}${8 * Number(bytes)}`;
  if (/^[SU]\d/.test(code)) return "text";
  return code === "b1" ? "bool" : code === "O" ? "object" : code;
}

/** The bytes that go before a tensor's values in a .npy file. */
export function npyHeader(type: "f16" | "f32" | "f64", shape: readonly number[]): Uint8Array {
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const dict = `{'descr': '<f${elementSize(type)}', 'fortran_order': False, ` +
    `'shape': (${tuple}), }`;
  const length = Math.ceil((10 + dict.length + 1) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT - 10;
  const text = new TextEncoder().encode(`${dict.padEnd(length - 1)}\n`);
  return Uint8Array.of(...MAGIC, 1, 0, length & 0xff, length >> 8, ...text);
}
