// The groups and arrays of a store, from each one's own metadata: the consolidated may be stale.

import { join } from "node:path";
import { damaged, explainSystemError, messageOf } from "../errors.ts";
import { isObject, type JsonObject, parseJson } from "./json.ts";

/** A group or an array. */
export interface Node {
  /** Its path in the store. The root's is `""`. */
  name: string;
  folder: string;
  version: 2 | 3;
  isArray: boolean;
  /** Its `zarr.json`, `.zarray` or `.zgroup`. */
  metadata: JsonObject;
  attributes: JsonObject;
}

/** The node in `folder` and all below it, each after its parent. */
export async function* nodesIn(folder: string, name = ""): AsyncGenerator<Node> {
  const node = await nodeIn(folder, name);
  if (node) yield node;
  if (!node || node.isArray) return;
  const entries = await Array.fromAsync(Deno.readDir(folder));
  for (const child of entries.filter(({ isFile }) => !isFile).map(({ name }) => name).sort()) {
    yield* nodesIn(join(folder, child), name === "" ? child : `${name}/${child}`);
  }
}

async function nodeIn(folder: string, name: string): Promise<Node | undefined> {
  const v3 = await readObject(join(folder, "zarr.json"));
  if (v3) {
    const attributes = isObject(v3.attributes) ? v3.attributes : {};
    return {
      name,
      folder,
      version: 3,
      isArray: v3.node_type === "array",
      metadata: v3,
      attributes,
    };
  }
  const array = await readObject(join(folder, ".zarray"));
  const metadata = array ?? await readObject(join(folder, ".zgroup"));
  if (!metadata) return undefined;
  const attributes = await readObject(join(folder, ".zattrs")) ?? {};
  return { name, folder, version: 2, isArray: array !== undefined, metadata, attributes };
}

async function readObject(path: string): Promise<JsonObject | undefined> {
  const text = await Deno.readTextFile(path).catch((error) => {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return;
    throw explainSystemError(`read "${path}"`, error);
  });
  if (text === undefined) return undefined;
  try {
    const json = parseJson(text);
    if (isObject(json)) return json;
  } catch (error) {
    throw damaged(path, `it is not JSON (${messageOf(error)})`, error);
  }
  throw damaged(path, "it is not a JSON object");
}
