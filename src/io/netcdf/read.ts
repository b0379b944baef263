// NetCDF classic. netcdfjs parses the header; the big-endian values are read here, one variable at
// a time, since it would want the whole file in memory.

import { Buffer } from "node:buffer";
import { type Attribute as StoredAttribute, NetCDFReader } from "npm:netcdfjs@4.0.0";
import { roundUp } from "../../base/integers.ts";
import { countOf } from "../../tensors/shape.ts";
import { decodeVariable } from "../cf/conventions.ts";
import { namedAsCoordinate } from "../cf/coordinates.ts";
import { type Attribute, type Attributes, metadataOf } from "../cf/variable.ts";
import { elementSize, type ElementType, isElementType, swapBytes } from "../elements.ts";
import { assertWithin, damaged, messageOf, unreadable, unsupported } from "../errors.ts";
import { type Input, readStart } from "../input.ts";
import type { Contents, Entry } from "../types.ts";

const TYPES: Record<string, ElementType | "text"> = {
  byte: "i8",
  char: "text",
  short: "i16",
  int: "i32",
  float: "f32",
  double: "f64",
};

/** The size of a value, by the number of its type. */
const VALUE_BYTES = [0, 1, 1, 2, 4, 4, 8];

/** A header does not state its length, so the parser is given this much of the file. */
const MAX_HEADER_BYTES = 2 ** 24;

const CONVERT = 'Convert it with "nccopy -k nc4"';

/** Lists the variables of a NetCDF classic or 64-bit offset file. */
export async function listNetcdf(input: Input): Promise<Contents> {
  const { dimensions, variables: stored = [], recordDimension, globalAttributes } =
    await readHeader(input);
  if (stored.some((variable) => variable.dimensions.some((id) => !dimensions?.[id]))) {
    throw damaged(input.path, "a variable has a dimension that its header does not define");
  }
  const variables = stored.map((variable) => ({
    ...variable,
    name: decodeName(variable.name),
    type: TYPES[variable.type] ?? "unknown",
    shape: variable.dimensions.map((id) => dimensions[id].size || recordDimension.length),
    attributes: attributesOf(variable.attributes),
    isNetcdf: true,
  }));
  const attributes = attributesOf(globalAttributes);
  const isNamed = namedAsCoordinate([attributes, ...variables.map((each) => each.attributes)]);
  // Records interleave the variables along the unlimited axis. A lone variable's are not padded.
  const isInterleaved = variables.filter(({ record }) => record).length > 1;

  const entries = variables.map((variable): Entry => {
    const { name, shape, type, offset } = variable;
    const isCoordinate = type === "text" || isNamed(name) ||
      variable.dimensions.some((id) => decodeName(dimensions[id].name) === name);
    if (!isElementType(type)) return { ...unreadable(input.path, variable), isCoordinate };
    const [runs, ...runShape] = variable.record && isInterleaved ? shape : [1, ...shape];
    const runBytes = countOf(runShape) * elementSize(type);
    const step = recordDimension.recordStep ?? 0;
    if (runs > 1 && runBytes > step) {
      throw damaged(input.path, `the records of variable "${name}" overlap`);
    }
    if (runs * runBytes > 0) {
      assertWithin(
        input.path,
        `variable "${name}"`,
        offset + (runs - 1) * step + runBytes,
        input.size,
      );
    }
    const read = async () => {
      const bytes = await readRuns(input, offset, runs, runBytes, step);
      swapBytes(bytes, type);
      return decodeVariable(bytes, type, variable);
    };
    return { name, shape, type, isCoordinate, read };
  });
  return { kind: "netcdf", entries, metadata: metadataOf(attributes) };
}

async function readHeader(input: Input): Promise<NetCDFReader["header"]> {
  const start = await readStart(input, MAX_HEADER_BYTES);
  if (start[3] === 5) throw unsupported(input.path, `it is in the CDF-5 format. ${CONVERT}`);
  try {
    walkHeader(new DataView(start.buffer));
    return new NetCDFReader(start).header;
  } catch (error) {
    if (messageOf(error).includes("4GB")) {
      throw unsupported(input.path, `a variable starts past 4 GB. ${CONVERT}`);
    }
    throw damaged(input.path, "its NetCDF header is truncated or damaged", error);
  }
}

/** Throws if a list claims more items than the header holds. netcdfjs would allocate them first. */
function walkHeader(header: DataView): void {
  let at = 8;
  const word = () => header.getUint32((at += 4) - 4);
  const skipValues = (size: number) => at = roundUp(word() * size, 4) + at;
  const skipNamed = (skipRest: () => void) => {
    word();
    for (let left = word(); left > 0; left--) {
      skipValues(1);
      skipRest();
    }
  };
  const skipAttributes = () => skipNamed(() => skipValues(VALUE_BYTES[word()] ?? 0));
  skipNamed(word);
  skipAttributes();
  skipNamed(() => {
    skipValues(4);
    skipAttributes();
    word();
    at += header.getUint8(3) === 2 ? 12 : 8;
  });
}

/** Gathers `runs` runs of bytes that start `step` apart, several to a read where they are close. */
async function readRuns(
  input: Input,
  offset: number,
  runs: number,
  runBytes: number,
  step: number,
): Promise<Uint8Array<ArrayBuffer>> {
  if (runs * runBytes === 0) return new Uint8Array();
  if (runs === 1) return await input.read(offset, runBytes);
  const bytes = new Uint8Array(runs * runBytes);
  const runsPerRead = Math.ceil(2 ** 20 / step);
  for (let first = 0; first < runs; first += runsPerRead) {
    const count = Math.min(runsPerRead, runs - first);
    const span = await input.read(offset + first * step, (count - 1) * step + runBytes);
    for (let i = 0; i < count; i++) {
      bytes.set(span.subarray(i * step, i * step + runBytes), (first + i) * runBytes);
    }
  }
  return bytes;
}

function attributesOf(stored: StoredAttribute[]): Attributes {
  return new Map(stored.map((attribute) => [decodeName(attribute.name), attributeOf(attribute)]));
}

function attributeOf({ type: typeName, value }: StoredAttribute): Attribute {
  const type = TYPES[typeName];
  if (type === "text") return { type, values: [decodeText(String(value)).replaceAll("\0", "")] };
  // netcdfjs reads bytes as unsigned.
  const values = [value as number | number[]].flat();
  return { type, values: type === "i8" ? [...Int8Array.from(values)] : values };
}

/** Some writers count a name's padding in its length. As in C, it ends at the first NUL. */
function decodeName(latin1: string): string {
  return decodeText(latin1).split("\0")[0];
}

/** netcdfjs reads text as Latin-1, where NetCDF means UTF-8. */
function decodeText(latin1: string): string {
  return Buffer.from(latin1, "latin1").toString();
}
