// The header of a NetCDF classic file, in its three versions: CDF-1, CDF-2 and CDF-5.

import { roundUp } from "../../base/integers.ts";
import { countOf } from "../../tensors/shape.ts";
import { type Attribute, type Attributes, decodeText } from "../cf/variable.ts";
import { widthOf } from "../dataset/boxes.ts";
import type { Dimension, Variable } from "../dataset/types.ts";
import { type ElementType, swapBytes, viewAs } from "../elements.ts";
import { assertWithin, damaged } from "../errors.ts";
import { type Input, readStart } from "../input.ts";

/** A variable, and where its big-endian values are. */
export interface ClassicVariable extends Variable {
  type: ElementType | "char";
  offset: number;
  /** The bytes from one index of its first axis to the next, if that is the unlimited one. */
  recordStep?: number;
}

/** All that a header says. */
export interface ClassicHeader {
  dimensions: Dimension[];
  attributes: Attributes;
  variables: ClassicVariable[];
}

/** By their numbers, which start at 1. */
const TYPES = ["i8", "char", "i16", "i32", "f32", "f64", "u8", "u16", "u32", "i64", "u64"] as const;

/** A header does not state its length, so the parser is given this much of the file. */
const MAX_HEADER_BYTES = 2 ** 24;

/** Reads the header, and checks that the file holds all the values that it describes. */
export async function readClassicHeader(input: Input): Promise<ClassicHeader> {
  const start = await readStart(input, MAX_HEADER_BYTES);
  let parsed: ReturnType<typeof parse>;
  try {
    parsed = parse(start);
  } catch (error) {
    throw damaged(input.path, "its NetCDF header is truncated or damaged", error);
  }
  const { dimensions, attributes } = parsed;
  const variables = parsed.variables.map(({ ids, ...variable }): ClassicVariable => {
    const axes = ids.map((id) => dimensions[id]);
    if (axes.some((axis) => !axis)) {
      throw damaged(input.path, "a variable has a dimension that its header does not define");
    }
    return {
      ...variable,
      dimensions: axes.map(({ name }) => name),
      shape: axes.map(({ length }) => length),
      recordStep: axes[0]?.unlimited ? 0 : undefined,
    };
  });

  // Records interleave the variables along the unlimited axis. A lone variable's are not padded.
  const interleaved = variables.filter(({ recordStep }) => recordStep === 0);
  const sizes = interleaved.map(({ type, shape }) => countOf(shape.slice(1)) * widthOf(type));
  const step = sizes.length === 1 ? sizes[0] : sizes.reduce((sum, n) => sum + roundUp(n, 4), 0);
  for (const variable of interleaved) variable.recordStep = step;

  for (const { name, type, shape, offset, recordStep } of variables) {
    if (shape.includes(0)) continue;
    const [records, ...rest] = recordStep ? shape : [1, ...shape];
    const end = offset + (records - 1) * step + countOf(rest) * widthOf(type);
    assertWithin(input.path, `variable "${name}"`, end, input.size);
  }
  return { dimensions, attributes, variables };
}

/** Throws a RangeError where the bytes end too soon or make no sense. */
function parse(start: Uint8Array<ArrayBuffer>) {
  const view = new DataView(start.buffer);
  const version = start[3];
  let at = 4;
  const integer = (isWide: boolean): number =>
    isWide ? Number(view.getBigUint64((at += 8) - 8)) : view.getUint32((at += 4) - 4);
  const count = (): number => integer(version === 5);
  const bytes = (length: number): Uint8Array<ArrayBuffer> => {
    const values = new Uint8Array(start.buffer, at, length).slice();
    at += roundUp(length, 4);
    return values;
  };
  const repeated = <Item>(item: () => Item): Item[] => {
    const items = [];
    for (let left = count(); left > 0; left--) items.push(item());
    return items;
  };
  const list = <Item>(item: (name: string) => Item): Item[] => {
    integer(false);
    // Some writers count a name's padding in its length. As in C, it ends at the first NUL.
    return repeated(() => item(decodeText(bytes(count())).split("\0")[0]));
  };
  const type = (): ClassicVariable["type"] => {
    const known = TYPES[integer(false) - 1];
    if (!known) throw new RangeError("Unknown type");
    return known;
  };
  const attribute = (type: ClassicVariable["type"]): Attribute => {
    const values = bytes(count() * widthOf(type));
    if (type === "char") return { type: "text", values: [decodeText(values).replaceAll("\0", "")] };
    swapBytes(values, type);
    return { type, values: [...viewAs(values, type)] };
  };
  const attributes = (): Attributes => new Map(list((name) => [name, attribute(type())]));

  const records = count();
  return {
    dimensions: list((name): Dimension => {
      const length = count();
      return { name, length: length || records, unlimited: length === 0 };
    }),
    attributes: attributes(),
    variables: list((name) => {
      const described = { name, ids: repeated(count), attributes: attributes(), type: type() };
      count(); // Its size, which overflows for a large variable.
      return { ...described, offset: integer(version > 1) };
    }),
  };
}
