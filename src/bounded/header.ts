// The header of a stream: all that decoding needs besides the packets. docs/stream.md specifies it.

import { F16, F32, F64 } from "../tensors/float_types.ts";
import { countOf, MOST_VALUES } from "../tensors/shape.ts";
import { type BitReader, BitWriter, Malformed } from "./bits.ts";
import { type Asked, BOUND_KINDS } from "./bound.ts";
import type { Coder } from "./coder.ts";
import { FastCoder } from "./fast/coder.ts";
import { canBeNanHole, type GridSpec } from "./grid.ts";
import { SmallCoder } from "./small/coder.ts";

/** `"small"` gives the fewest bytes; `"fast"` runs at the speed of memory. */
export type CompressMode = "fast" | "small";

/** The modes, in the order that numbers them in a stream. */
export const MODE_NAMES: readonly CompressMode[] = ["fast", "small"];
/** The types, in the order that numbers them in a stream. */
const TYPES = [F16, F32, F64];
/** The most axes that a field may have, as in NumPy. */
export const MOST_AXES = 64;

/** The flags, which say what else follows. */
const MODELLED = 1;
const NAN_PAYLOAD = 2;

/** What a stream says about itself. */
export interface Header {
  shape: readonly number[];
  /** The mode as the caller gave it, which need not name the coder. */
  mode: CompressMode;
  /** The bound as the caller gave it. */
  asked: Asked;
  grid: GridSpec;
  coder: Coder;
}

/** The words of a header. */
export function writeHeader({ shape, mode, asked, grid, coder }: Header): Uint32Array {
  const writer = new BitWriter();
  writer.natural(TYPES.indexOf(grid.type));
  writer.natural(MODE_NAMES.indexOf(mode));
  writer.natural(BOUND_KINDS.indexOf(asked.kind));
  writer.double(asked.value);
  writer.double(grid.bound);
  for (const optional of [grid.floor, grid.fillValue]) {
    writer.bits(Number(optional !== undefined), 1);
    if (optional !== undefined) writer.double(optional);
  }
  for (const number of [shape.length, ...shape]) writer.natural(number);
  const modelled = coder instanceof SmallCoder;
  writer.natural((modelled ? MODELLED : 0) | (grid.nanPayload ? NAN_PAYLOAD : 0));
  if (grid.nanPayload) writer.natural(grid.nanPayload);
  coder.write(writer);
  return writer.words();
}

/** Reads what {@link writeHeader} wrote. Throws `Malformed` if no field could have it. */
export function readHeader(reader: BitReader): Header {
  const oneOf = <T>(what: string, choices: readonly T[]): T =>
    choices[reader.within(what, 0, choices.length - 1)];
  const type = oneOf("the type", TYPES);
  const mode = oneOf("the mode", MODE_NAMES);
  const asked = { kind: oneOf("the kind of bound", BOUND_KINDS), value: reader.double() };
  const bound = reader.double();
  const [floor, fillValue] = [0, 1].map(() => reader.bits(1) ? reader.double() : undefined);
  const isValue = (value: number): boolean => Number.isFinite(type.round(value));
  if (!(bound >= 0 && (floor ?? 1) > 0 && isValue(floor ?? 1) && isValue(fillValue ?? 0))) {
    throw new Malformed("its bound or its fill value is impossible");
  }
  const length = reader.within("the number of axes", 0, MOST_AXES);
  const shape = Array.from({ length }, () => reader.natural());
  const count = countOf(shape);
  if (!(count <= MOST_VALUES)) {
    throw new Malformed(`its header claims ${count} values, an impossible size`);
  }
  const flags = reader.within("the set of flags", 0, MODELLED | NAN_PAYLOAD);
  const nanPayload = flags & NAN_PAYLOAD
    ? reader.within("the payload of NaN", 1, 2 ** type.mantissaBits - 1)
    : 0;
  if (!canBeNanHole(type, type.quietNan ^ BigInt(nanPayload))) {
    throw new Malformed("its NaN is impossible");
  }
  const coder = flags & MODELLED ? SmallCoder.read(reader, type, shape) : new FastCoder(count);
  return { shape, mode, asked, grid: { type, bound, floor, fillValue, nanPayload }, coder };
}
