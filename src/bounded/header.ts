// The header of a stream: all that decoding needs besides the packets. docs/stream.md specifies it.

import { F16, F32, F64 } from "../tensors/float_types.ts";
import { countOf, MOST_VALUES } from "../tensors/shape.ts";
import { type BitReader, BitWriter, Malformed } from "./bits.ts";
import { type Asked, BOUND_KINDS } from "./bound.ts";
import type { Coder } from "./coder.ts";
import { FastCoder } from "./fast/coder.ts";
import { canBeNanHole, Grid, type GridSpec } from "./grid.ts";
import { type Lattice, readLattice, writeLattice } from "./lattice/lattice.ts";
import { SmallCoder } from "./small/coder.ts";
import { SmoothCoder } from "./smooth/coder.ts";
import { FINER } from "./smooth/settings.ts";

/**
 * `"small"` suits tight bounds and rough fields, and `"smooth"` loose bounds and smooth fields.
 * `"best"` takes whichever gives fewer bytes. `"fast"` runs at the speed of memory.
 */
export type CompressMode = "fast" | "small" | "smooth" | "best";

/** The modes, in the order that numbers them in a stream. */
export const MODE_NAMES: readonly CompressMode[] = ["fast", "small", "smooth", "best"];
/** The types, in the order that numbers them in a stream. */
const TYPES = [F16, F32, F64];
/** The most axes that a field may have, as in NumPy. */
export const MOST_AXES = 64;

/** The flags, which say what else follows. */
const MODELLED = 1;
const NAN_PAYLOAD = 2;
const RANGE = 4;
const WAVELET = 8;
const LATTICE = 16;

/** For each version of the stream, from 1, the highest mode and set of flags that it can have. */
const VERSIONS = [
  { mode: 1, flags: MODELLED | NAN_PAYLOAD },
  { mode: 3, flags: MODELLED | NAN_PAYLOAD | RANGE | WAVELET | LATTICE },
];
/** The latest version that this code reads. */
export const LATEST_VERSION = VERSIONS.length;

/** What a stream says about itself. */
export interface Header {
  shape: readonly number[];
  /** The mode as the caller gave it, which need not name the coder. */
  mode: CompressMode;
  /** The bound as the caller gave it. */
  asked: Asked;
  grid: GridSpec;
  coder: Coder;
  /** If there is one, it takes the place of the grid's cells, and the coder has its indexes. */
  lattice?: Lattice;
}

/** The earliest version of the stream that can hold `header`, so that the most readers open it. */
export function versionOf(header: Header): number {
  const [mode, flags] = [MODE_NAMES.indexOf(header.mode), flagsOf(header)];
  return VERSIONS.findIndex((most) => mode <= most.mode && flags <= most.flags) + 1;
}

function flagsOf({ grid, coder, lattice }: Header): number {
  return (coder instanceof SmallCoder ? MODELLED : 0) | (grid.nanPayload ? NAN_PAYLOAD : 0) |
    (grid.range ? RANGE : 0) | (coder instanceof SmoothCoder ? WAVELET : 0) |
    (lattice ? LATTICE : 0);
}

/** Makes up for the shorter codes of some kinds of bound, so that none costs more than `abs: 0`. */
function paddingFor({ kind }: Asked): number {
  return [4, 2, 2, 0][BOUND_KINDS.indexOf(kind)];
}

/** The words of a header. */
export function writeHeader(header: Header): Uint32Array {
  const { shape, mode, asked, grid, coder, lattice } = header;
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
  writer.natural(flagsOf(header));
  if (grid.nanPayload) writer.natural(grid.nanPayload);
  if (grid.range) {
    for (const end of [grid.range.min, grid.range.max]) {
      writer.float(grid.type, end);
    }
  }
  if (coder instanceof SmoothCoder) writer.natural(grid.finer!);
  if (lattice) {
    writer.bits(0, paddingFor(asked));
    writeLattice(writer, grid.type, lattice);
  }
  coder.write(writer);
  return writer.words();
}

/** Reads what {@link writeHeader} wrote. Throws `Malformed` if no field could have it. */
export function readHeader(reader: BitReader, version: number): Header {
  const most = VERSIONS[version - 1];
  const type = reader.oneOf("the type", TYPES);
  const mode = reader.oneOf("the mode", MODE_NAMES.slice(0, most.mode + 1));
  const asked = { kind: reader.oneOf("the kind of bound", BOUND_KINDS), value: reader.double() };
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
  const flags = reader.within("the set of flags", 0, most.flags);
  const nanPayload = flags & NAN_PAYLOAD
    ? reader.within("the payload of NaN", 1, 2 ** type.mantissaBits - 1)
    : 0;
  if (!canBeNanHole(type, type.quietNan ^ BigInt(nanPayload))) {
    throw new Malformed("its NaN is impossible");
  }
  const grid: GridSpec = { type, bound, floor, fillValue, nanPayload };
  if (flags & RANGE) grid.range = readRange(reader, grid);
  if (flags & LATTICE) {
    if (type === F16 || (flags & (MODELLED | WAVELET)) !== MODELLED) {
      throw new Malformed("its lattice does not suit its type or its coder");
    }
    reader.bits(paddingFor(asked));
    const lattice = readLattice(reader, type);
    return { shape, mode, asked, grid, lattice, coder: SmallCoder.read(reader, F32, shape) };
  }
  if (flags & WAVELET) {
    if (flags & MODELLED) throw new Malformed("it names two coders");
    grid.finer = reader.within("the fineness of its grid", ...FINER);
    return { shape, mode, asked, grid, coder: SmoothCoder.read(reader, new Grid(grid), shape) };
  }
  const coder = flags & MODELLED ? SmallCoder.read(reader, type, shape) : new FastCoder(count);
  return { shape, mode, asked, grid, coder };
}

function readRange(reader: BitReader, { type, fillValue }: GridSpec): GridSpec["range"] {
  const [min, max] = [reader.float(type), reader.float(type)];
  const valid = [min, max].every((end) => Number.isFinite(end) && end !== fillValue);
  if (!valid || min > max) throw new Malformed("its range is impossible");
  return { min, max };
}
