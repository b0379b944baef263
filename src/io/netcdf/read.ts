// NetCDF classic, as a list of fields or as a dataset.

import { countOf } from "../../tensors/shape.ts";
import { decodeVariable } from "../cf/conventions.ts";
import { namedAsCoordinate } from "../cf/coordinates.ts";
import { metadataOf } from "../cf/variable.ts";
import { sharedRuns, wholeBox, widthOf } from "../dataset/boxes.ts";
import type { Box, DatasetReader } from "../dataset/types.ts";
import { swapBytes } from "../elements.ts";
import { unreadable } from "../errors.ts";
import type { Input } from "../input.ts";
import type { Contents, Entry } from "../types.ts";
import { type ClassicVariable, readClassicHeader } from "./header.ts";

/** Runs of values that lie within this many bytes are fetched by one read. */
const WINDOW_BYTES = 2 ** 20;

/** Lists the variables of a NetCDF classic file. */
export async function listNetcdf(input: Input): Promise<Contents> {
  const { attributes, variables } = await readClassicHeader(input);
  const isNamed = namedAsCoordinate([attributes, ...variables.map((each) => each.attributes)]);
  const entries = variables.map((variable): Entry => {
    const { name, shape, type } = variable;
    if (type === "char") {
      return { ...unreadable(input.path, { name, shape, type: "text" }), isCoordinate: true };
    }
    const read = async () => {
      const bytes = await readBox(input, variable, wholeBox(shape));
      return decodeVariable(bytes, type, { ...variable, isNetcdf: true });
    };
    const isCoordinate = isNamed(name) || variable.dimensions.includes(name);
    return { name, shape, type, isCoordinate, read };
  });
  return { kind: "netcdf", entries, metadata: metadataOf(attributes) };
}

/** Opens a NetCDF classic file as a dataset. */
export async function openNetcdf(input: Input): Promise<DatasetReader> {
  const { attributes, dimensions, variables } = await readClassicHeader(input);
  const byName = new Map(variables.map((variable) => [variable.name, variable]));
  return {
    kind: "netcdf",
    dataset: {
      groups: [{ name: "", attributes }],
      dimensions,
      variables: variables.map(({ name, type, dimensions, shape, attributes }) => (
        { name, type, dimensions, shape, attributes }
      )),
    },
    sources: input.sources,
    isNetcdf: true,
    unreadable: [],
    read: ({ name }, box) => readBox(input, byName.get(name)!, box),
    storedBytes: ({ type, shape }) => Promise.resolve(countOf(shape) * widthOf(type)),
  };
}

/** The little-endian bytes of a box. */
async function readBox(
  input: Input,
  variable: ClassicVariable,
  box: Box,
): Promise<Uint8Array<ArrayBuffer>> {
  const { offsets, runBytes } = runsInFile(variable, box);
  const bytes = offsets.length === 1
    ? await input.read(offsets[0], runBytes)
    : await gather(input, offsets, runBytes);
  if (variable.type !== "char") swapBytes(bytes, variable.type);
  return bytes;
}

/** Where the file has the values of a box, in runs of one length. */
function runsInFile(
  { type, shape, offset, recordStep }: ClassicVariable,
  box: Box,
): { offsets: number[]; runBytes: number } {
  const width = widthOf(type);
  const isInterleaved = recordStep && recordStep !== countOf(shape.slice(1)) * width;
  const skipped = isInterleaved ? 1 : 0;
  const { length, starts: [starts] } = sharedRuns(
    wholeBox(shape.slice(skipped)),
    { start: box.start.slice(skipped), shape: box.shape.slice(skipped) },
  );
  const records = isInterleaved
    ? Array.from({ length: box.shape[0] }, (_, i) => offset + (box.start[0] + i) * recordStep)
    : [offset];
  const offsets = records.flatMap((record) => starts.map((start) => record + start * width));
  return { offsets, runBytes: length * width };
}

async function gather(
  input: Input,
  offsets: readonly number[],
  runBytes: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(offsets.length * runBytes);
  for (let run = 0; run < offsets.length;) {
    const first = offsets[run];
    let last = run;
    while (offsets[last + 1] + runBytes <= first + WINDOW_BYTES) last++;
    const window = await input.read(first, offsets[last] + runBytes - first);
    for (; run <= last; run++) {
      const at = offsets[run] - first;
      bytes.set(window.subarray(at, at + runBytes), run * runBytes);
    }
  }
  return bytes;
}
