// Describes every dataset of an HDF5 file, from what h5wasm reports and from its own header.

import h5wasm, { type Dataset, type Group } from "npm:h5wasm@0.10.3/node";
import type { Attributes, CfVariable } from "../cf/variable.ts";
import { pathIn } from "../dataset/paths.ts";
import { damaged } from "../errors.ts";
import { type InputFile, openInput } from "../input.ts";
import { type Attributed, readAttributes } from "./attributes.ts";
import { type Datatype, datatypeOf } from "./datatype.ts";
import { withFile } from "./library.ts";
import { type Home, homeOf, linkedFile } from "./links.ts";
import { type ObjectHeader, readObjectHeader } from "./object_header.ts";
import { storedBytesOf } from "./stored_bytes.ts";
import { findSuperblock, type Superblock } from "./superblock.ts";

/** A dataset. NetCDF-4 may give it another `name` than its `path`, and a larger `shape`. */
export interface Hdf5Variable extends CfVariable, Attributed {
  path: string;
  storedShape: readonly number[];
  datatype: Datatype;
  /** The file that holds it, which is another one if it is reached by an external link. */
  holder: InputFile;
  /** HDF5's own fill value, little-endian, if one was set. */
  fill?: Uint8Array;
  /** For each axis, the path of its dimension scale if it has one, and whether it can grow. */
  axes: { scale?: string; unlimited: boolean }[];
  chunkShape?: readonly number[];
  /** A filter that it needs and the library lacks. */
  plugin?: string;
  /** Whether its integers have names. */
  isEnum: boolean;
  /** The bytes that its values take in the file, if that can be told. */
  storedBytes(): Promise<number | undefined>;
}

/** A group. The root's path is empty. */
export interface Hdf5Group extends Attributed {
  path: string;
}

/** The objects of a file, in the order in which they were made if it records that. */
export interface Hdf5Objects {
  groups: Hdf5Group[];
  variables: Hdf5Variable[];
  /** The paths of links that lead to no array and no new group. */
  others: string[];
}

/** What a header says, and the file that it is in. */
interface FoundHeader extends ObjectHeader {
  holder: InputFile;
  superblock: Superblock;
}

/** Deflate, shuffle, Fletcher-32, szip, n-bit and scale-offset. Higher numbers are plugins. */
const LAST_BUILT_IN_FILTER = 6;

/** HDF5 gives the largest length of an unlimited axis as 2⁶⁴ − 1, which rounds to this. */
const UNLIMITED = 2 ** 64;

/** The groups of a file, and the datasets in each. */
export async function describeObjects(input: InputFile): Promise<Hdf5Objects> {
  const homes: (Home & { path: string })[] = [];
  const others: string[] = [];
  withFile(input, (file) => {
    // This lists the members of a group once, however many links lead to it.
    const paths = new Set(file.paths());
    const visit = (path: string): void => {
      const object = file.get(`/${path}`);
      const isGroup = object instanceof h5wasm.Group;
      const members = isGroup ? object.keys().map((name) => pathIn(path, name)) : [];
      const isNew = isGroup && members.every((member) => paths.has(member));
      if (isNew || object instanceof h5wasm.Dataset && object.shape) {
        homes.push({ path, ...homeOf(file, `/${path}`) });
        members.forEach(visit);
      } else if (!(object instanceof h5wasm.Datatype)) others.push(path);
    };
    visit("");
  });
  const headers = await readHeaders(input, homes);
  const objects: Hdf5Objects = { groups: [], variables: [], others };
  withFile(input, (file) =>
    homes.forEach(({ path }, index) => {
      const object = file.get(`/${path}`) as Dataset | Group;
      if (object instanceof h5wasm.Group) {
        return objects.groups.push({ path, ...readAttributes(object, headers[index]) });
      }
      for (const { file_name: name } of object.metadata.virtual_sources ?? []) {
        input.sources.push(linkedFile(file, name));
      }
      objects.variables.push(variableOf(path, object, headers[index]));
    }));
  await input.assertUnchanged();
  return objects;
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
    headers.push({ holder, superblock, ...await readObjectHeader(holder, superblock, address) });
  }
  return headers;
}

function variableOf(path: string, dataset: Dataset, header: FoundHeader): Hdf5Variable {
  const { metadata } = dataset;
  const shape = metadata.shape!;
  const datatype = datatypeOf(metadata, header.datatype);
  const { attributes, otherAttributes } = readAttributes(dataset, header);
  const plugin = dataset.filters.find(({ id }) => id > LAST_BUILT_IN_FILTER);
  const scaleOf = (axis: number): string | undefined =>
    isScale(attributes) ? [path][axis] : dataset.get_attached_scales(axis)[0]?.slice(1);
  return {
    name: path,
    path,
    shape,
    storedShape: shape,
    type: datatype.name,
    datatype,
    attributes,
    otherAttributes,
    isNetcdf: false,
    holder: header.holder,
    fill: metadata.littleEndian ? header.fill : header.fill?.toReversed(),
    axes: metadata.maxshape!.map((most, axis) => (
      { scale: scaleOf(axis), unlimited: most === UNLIMITED }
    )),
    chunkShape: metadata.chunks ?? undefined,
    plugin: plugin && (plugin.name.split(/[;:]/)[0] || String(plugin.id)),
    isEnum: metadata.enum_type !== undefined && datatype.name !== "bool",
    storedBytes: () => storedBytesOf(header.holder, header.superblock, header.layout),
  };
}

/** Whether a dataset is a dimension scale: the coordinates along an axis of other datasets. */
export function isScale(attributes: Attributes): boolean {
  return attributes.get("CLASS")?.values[0] === "DIMENSION_SCALE";
}
