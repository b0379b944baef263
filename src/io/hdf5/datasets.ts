// Describes every dataset of an HDF5 file, from what h5wasm reports and from its own header.

import h5wasm, { type Dataset } from "npm:h5wasm@0.10.3/node";
import type { Attributes, CfVariable } from "../cf/variable.ts";
import { damaged } from "../errors.ts";
import { type InputFile, openInput } from "../input.ts";
import { readAttributes } from "./attributes.ts";
import { type Datatype, datatypeOf } from "./datatype.ts";
import { withFile } from "./library.ts";
import { type Home, homeOf, linkedFile } from "./links.ts";
import { type ObjectHeader, readObjectHeader } from "./object_header.ts";
import { findSuperblock, type Superblock } from "./superblock.ts";

/** A dataset. NetCDF-4 may give it another `name` than its `path`, and a larger `shape`. */
export interface Hdf5Variable extends CfVariable {
  path: string;
  storedShape: readonly number[];
  datatype: Datatype;
  /** The file that holds it, which is another one if it is reached by an external link. */
  holder: InputFile;
  /** HDF5's own fill value, little-endian, if one was set. */
  fill?: Uint8Array;
  /** For each axis that can grow without limit, the path of its dimension scale, if it has one. */
  unlimitedScales: (string | undefined)[];
}

/** What a header says, and the file that it is in. */
interface FoundHeader extends ObjectHeader {
  holder: InputFile;
}

/** HDF5 gives the largest length of an unlimited axis as 2⁶⁴ − 1, which rounds to this. */
const UNLIMITED = 2 ** 64;

/** The datasets in every group, and the attributes of the root. */
export async function describeDatasets(
  input: InputFile,
): Promise<{ variables: Hdf5Variable[]; attributes: Attributes }> {
  const homes = withFile(input, (file) =>
    ["/", ...file.paths()].flatMap((path) => {
      const object = file.get(path);
      const isWanted = path === "/" || object instanceof h5wasm.Dataset && object.shape;
      return isWanted ? [{ path, ...homeOf(file, path) }] : [];
    }));
  const [root, ...headers] = await readHeaders(input, homes);
  const described = withFile(input, (file) => ({
    attributes: readAttributes(file, root),
    variables: homes.slice(1).map(({ path }, index) => {
      const dataset = file.get(path) as Dataset;
      for (const { file_name: name } of dataset.metadata.virtual_sources ?? []) {
        input.sources.push(linkedFile(file, name));
      }
      return variableOf(path, dataset, headers[index]);
    }),
  }));
  await input.assertUnchanged();
  return described;
}

async function readHeaders(input: InputFile, homes: readonly Home[]): Promise<FoundHeader[]> {
  const files = new Map<string, { holder: InputFile; superblock: Superblock }>();
  for (const location of new Set(homes.map((home) => home.location))) {
    const holder = location === input.location ? input : await openInput(location);
    const superblock = await findSuperblock(holder);
    if (!superblock) throw damaged(holder.path, "it is not an HDF5 file");
    if (holder !== input) input.sources.push(holder.location);
    files.set(location, { holder, superblock });
  }
  const headers = [];
  for (const { location, address } of homes) {
    const { holder, superblock } = files.get(location)!;
    headers.push({ holder, ...await readObjectHeader(holder, superblock, address) });
  }
  return headers;
}

function variableOf(path: string, dataset: Dataset, header: FoundHeader): Hdf5Variable {
  const { metadata } = dataset;
  const shape = metadata.shape!;
  const datatype = datatypeOf(metadata, header.datatype);
  const attributes = readAttributes(dataset, header);
  const scaleOf = (axis: number): string | undefined =>
    isScale(attributes) ? [dataset.path][axis] : dataset.get_attached_scales(axis)[0];
  return {
    name: path,
    path,
    shape,
    storedShape: shape,
    type: datatype.name,
    datatype,
    attributes,
    isNetcdf: false,
    holder: header.holder,
    fill: metadata.littleEndian ? header.fill : header.fill?.toReversed(),
    unlimitedScales: metadata.maxshape!.map((most, axis) =>
      most === UNLIMITED ? scaleOf(axis) : undefined
    ),
  };
}

/** Whether a dataset is a dimension scale: the coordinates along an axis of other datasets. */
export function isScale(attributes: Attributes): boolean {
  return attributes.get("CLASS")?.values[0] === "DIMENSION_SCALE";
}
