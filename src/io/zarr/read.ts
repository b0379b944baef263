// Opens a Zarr store, of version 2 or 3, as a dataset.

import { join as joinFolder, parse, resolve } from "node:path";
import { basename, join } from "node:path/posix";
import type { DatasetReader, Group, Variable } from "../dataset/types.ts";
import { isElementType, isSizeList } from "../elements.ts";
import { damaged, explainSystemError, messageOf } from "../errors.ts";
import { exists } from "../input.ts";
import { codecsOf, dataTypeNameOf, formatOf } from "./array_format.ts";
import { ArrayReader } from "./array_reader.ts";
import { attributesFromJson } from "./attributes.ts";
import { Dimensions } from "./dimensions.ts";
import { isObject, type JsonObject, parseJson } from "./json.ts";
import { type Node, nodesIn } from "./nodes.ts";
import { NOTES, type Notes, notesFromJson, parentOf } from "./notes.ts";

/** Where xarray names the axes in version 2. */
const AXIS_NAMES = "_ARRAY_DIMENSIONS";

/** A group, with what the store holds in it. */
interface Branch {
  group: Group;
  notes?: Notes;
  arrays: Node[];
}

/** Reads the metadata of the store at `path`. A lone array is one variable, named as the store. */
export async function openZarr(path: string): Promise<DatasetReader> {
  const folder = await Deno.realPath(path).catch((error) => {
    throw explainSystemError(`read "${path}"`, error);
  });
  const nodes = await Array.fromAsync(nodesIn(folder));
  if (nodes.length === 0) {
    throw damaged(path, "it is no Zarr store, having no zarr.json, .zgroup or .zarray");
  }
  const branches: Branch[] = nodes[0].isArray
    ? [{
      group: { name: "", attributes: new Map() },
      arrays: [{ ...nodes[0], name: parse(resolve(path)).name }],
    }]
    : branchesFrom(nodes[0], nodes);
  const dimensions = new Dimensions(
    branches.flatMap(({ group, notes }) =>
      (notes?.dimensions ?? []).map((noted) => ({ ...noted, name: join(group.name, noted.name) }))
    ),
  );

  const variables: Variable[] = [];
  const unreadable: string[] = [];
  const opened = new Map<string, { node: Node; reader: ArrayReader }>();
  for (const { group, notes, arrays } of branches) {
    for (const own of [...notes?.groups ?? [], ...notes?.variables.map((it) => it.name) ?? []]) {
      const name = join(group.name, own);
      // One whose whole folder has gone was deleted on purpose.
      if (nodes.some((node) => node.name === name) || !await exists(join(folder, name))) continue;
      unreadable.push(`"${name}", whose zarr.json is missing`);
    }
    for (const node of arrays) {
      const isOurs = notes?.variables.some(({ name }) => name === basename(node.name));
      const reader = await openReader(path, node, isOurs ? gapWarner(path, node) : undefined);
      if (typeof reader === "string") {
        unreadable.push(`variable "${node.name}" ${reader}`);
        continue;
      }
      variables.push(variableOf(node, reader, notes, dimensions));
      opened.set(node.name, { node, reader });
    }
  }
  return {
    kind: "zarr",
    dataset: { groups: branches.map(({ group }) => group), dimensions: dimensions.list, variables },
    sources: [folder],
    isNetcdf: branches[0].notes !== undefined,
    unreadable,
    read: ({ name }, box) => opened.get(name)!.reader.read(box),
    storedBytes: ({ name }) => chunkBytesIn(opened.get(name)!.node.folder),
  };
}

/** The group at `node` and those below it, in the order that their notes give. */
function branchesFrom(node: Node, nodes: readonly Node[]): Branch[] {
  const notes = notesFromJson(node.attributes);
  const attributes = attributesFromJson(without(node.attributes, NOTES), notes?.attributes);
  const order = [...notes?.groups ?? [], ...notes?.variables.map(({ name }) => name) ?? []];
  const rank = ({ name }: Node): number => order.indexOf(basename(name)) + 1 || order.length + 1;
  const children = nodes.filter(({ name }) => name !== "" && parentOf(name) === node.name)
    .sort((a, b) => rank(a) - rank(b));
  return [
    { group: { name: node.name, attributes }, notes, arrays: children.filter((it) => it.isArray) },
    ...children.filter((it) => !it.isArray).flatMap((child) => branchesFrom(child, nodes)),
  ];
}

/** fewbits writes every chunk. But other writers delete one that is all fills, so this only warns. */
function gapWarner(path: string, { name }: Node): (key: string) => void {
  let hasWarned = false;
  return (key) => {
    if (hasWarned) return;
    hasWarned = true;
    console.warn(
      `fewbits finds no chunk "${name}${key}" in "${path}", and reads fills in its place. ` +
        "Unless another program wrote to the store, it is incomplete",
    );
  };
}

/** The reader of an array, or else the words for what it has that cannot be read. */
async function openReader(
  path: string,
  node: Node,
  onAbsent?: (key: string) => void,
): Promise<ArrayReader | string> {
  const { hasCodec, openArray } = await import("./library.ts");
  const { name, metadata: { chunk_grid: grid } } = node;
  const format = formatOf(node);
  if (!format) return `of type ${dataTypeNameOf(node)}`;
  if (isObject(grid) && grid.name !== "regular") return `with ${grid.name} chunks`;
  const unknown = codecsOf(node.metadata).find((codec) => !hasCodec(codec));
  if (unknown) return `with the codec ${unknown}`;
  try {
    const array = await openArray(node, format.metadata, onAbsent);
    const { shape, chunks } = array;
    if (isSizeList(shape) && isSizeList(chunks) && chunks.length === shape.length) {
      if (chunks.every((length, axis) => length > 0 || shape[axis] === 0)) {
        return new ArrayReader({ path, name }, array, format);
      }
    }
    throw new Error("its shape or its chunks' is impossible");
  } catch (error) {
    throw damaged(
      path,
      `the metadata of variable "${name}" is damaged: ${messageOf(error)}`,
      error,
    );
  }
}

function variableOf(
  { name, version, metadata, attributes }: Node,
  { shape, chunkShape, format }: ArrayReader,
  notes: Notes | undefined,
  dimensions: Dimensions,
): Variable {
  const { type, characters } = format;
  const noted = notes?.variables.find((variable) => variable.name === basename(name));
  const names = [metadata.dimension_names ?? attributes[AXIS_NAMES] ?? []].flat();
  if (characters) names[shape.length - 1] = `string${characters}`;
  const axes = shape.map((length, axis) => (
    { name: names[axis]?.toString(), length, noted: noted?.dimensions[axis] }
  ));
  // Version 2 has one fill, which xarray takes both for what is unwritten and for what is missing.
  const fill = version === 2 && isElementType(type) ? metadata.fill_value ?? null : null;
  const json = {
    ...fill !== null && { _FillValue: fill },
    ...without(attributes, AXIS_NAMES),
    ...noted?.fill !== undefined && { _FillValue: parseJson(noted.fill) },
  };
  const hasFileFill = isElementType(type) && !noted && !("_FillValue" in json);
  const fileFill = hasFileFill && Number(format.metadata.fill_value);
  return {
    name,
    type,
    dimensions: dimensions.pathsOf(parentOf(name), axes),
    shape,
    attributes: attributesFromJson(json, noted?.attributes, type),
    chunkShape,
    ...fileFill && { fileFill },
  };
}

function without(attributes: JsonObject, name: string): JsonObject {
  const { [name]: _, ...others } = attributes;
  return others;
}

/** The size of the files in an array's folder, but for its metadata. */
async function chunkBytesIn(folder: string): Promise<number> {
  let bytes = 0;
  for await (const { name, isDirectory } of Deno.readDir(folder)) {
    if (name === "zarr.json" || name.startsWith(".")) continue;
    const path = joinFolder(folder, name);
    bytes += isDirectory ? await chunkBytesIn(path) : (await Deno.stat(path)).size;
  }
  return bytes;
}
