// Opens two files or models, and finds for each tensor of one its counterpart in the other.

import { basename, extname } from "node:path";
import { decompress, inspect } from "../bounded/mod.ts";
import { listContents, type OpenOptions } from "../io/contents.ts";
import { readIfStream } from "../io/fwb/read.ts";
import { openInput } from "../io/input.ts";
import { locate } from "../io/model_folder.ts";
import { identify } from "../io/signature.ts";
import type { Entry, FileKind } from "../io/types.ts";
import type { DeviceOptions } from "../tensors/placement.ts";

/** A tensor, as one side or both have it. */
export interface Pair {
  name: string;
  reference?: Entry;
  approximation?: Entry;
}

/** How to open the two sides, and which of their tensors to take. */
interface PairOptions extends OpenOptions, DeviceOptions {
  tensors?: RegExp | readonly string[];
}

interface Side {
  source: string;
  kind: FileKind | "fwb";
  entries: Entry[];
}

/** The reference's tensors in their order, and then those that only the approximation has. */
export async function pairTensors(
  reference: string,
  approximation: string,
  options: PairOptions,
): Promise<Pair[]> {
  const action = `compare "${reference}" with "${approximation}"`;
  const [left, right] = await withGgufNames([
    await openSide(reference, options),
    await openSide(approximation, { ...options, transpose: undefined }),
  ], options);
  const all = pairByName(left, right);
  const chosen = choose(action, all, options.tensors);
  if (all.some(isMatched)) return chosen;

  // The one tensor of a file such as .npy has no name of its own, so it stands for any other.
  const candidatesIn = (side: "reference" | "approximation"): Entry[] =>
    chosen.flatMap((pair) => pair[side] ?? []);
  const first = loneOf(left.length === 1 ? left : candidatesIn("reference"));
  const second = loneOf(right.length === 1 ? right : candidatesIn("approximation"));
  const hasLoneSide = left.length === 1 || right.length === 1;
  if (hasLoneSide && first && second) {
    const { name } = right.length === 1 ? first : second;
    return [{ name, reference: first, approximation: second }];
  }
  const remedy = hasLoneSide ? ". Choose one with { tensors }" : "";
  throw new RangeError(`Cannot ${action}: no tensor has the same name in both${remedy}`);
}

/** A shape and a type are for whichever file has no header. */
async function openSide(source: string, options: PairOptions): Promise<Side> {
  const input = await openInput(await locate(source, options));
  const stream = await readIfStream(input);
  if (stream) {
    const { shape, type } = inspect(stream);
    const name = basename(input.path, extname(input.path));
    const read = () => decompress(stream, { device: options.device, signal: options.signal });
    return { source, kind: "fwb", entries: [{ name, shape, type, read }] };
  }
  const opening = await identify(input)
    ? { ...options, shape: undefined, type: undefined }
    : options;
  const { kind, entries } = await listContents(source, opening);
  return { source, kind, entries };
}

/** The entries of both sides. Against its own GGUF, a checkpoint is read as if it were converted. */
async function withGgufNames(sides: Side[], options: PairOptions): Promise<Entry[][]> {
  const [left, right] = sides.map(({ entries }) => entries);
  const checkpoint = sides.find(({ kind }) => kind === "safetensors");
  const isConversion = checkpoint && sides.some(({ kind }) => kind === "gguf") &&
    left.length > 1 && right.length > 1 && !pairByName(left, right).some(isMatched);
  if (!isConversion) return [left, right];
  const { openStoredModel } = await import("./open_model.ts");
  const { tensors } = await openStoredModel(checkpoint.source, options);
  return sides.map((side) => side === checkpoint ? [...tensors.values()] : side.entries);
}

function pairByName(left: readonly Entry[], right: readonly Entry[]): Pair[] {
  const pairs = new Map<string, Pair>();
  for (const reference of left) pairs.set(reference.name, { name: reference.name, reference });
  for (const approximation of right) {
    const { name } = approximation;
    pairs.set(name, { ...pairs.get(name), name, approximation });
  }
  return [...pairs.values()];
}

function choose(action: string, pairs: Pair[], wanted: PairOptions["tensors"]): Pair[] {
  if (wanted === undefined) return pairs;
  if (wanted instanceof RegExp) {
    const matching = pairs.filter(({ name }) => name.search(wanted) >= 0);
    if (matching.length > 0) return matching;
    throw new RangeError(`Cannot ${action}: no tensor's name matches ${wanted}`);
  }
  if (!Array.isArray(wanted) || wanted.length === 0) {
    throw new TypeError(`Cannot ${action}: tensors must be a pattern, or a list of names`);
  }
  const byName = new Map(pairs.map((pair) => [pair.name, pair]));
  return [...new Set(wanted)].map((name) => {
    const pair = byName.get(name);
    if (!pair) throw new RangeError(`Cannot ${action}: neither has a tensor "${name}"`);
    return pair;
  });
}

function isMatched({ reference, approximation }: Pair): boolean {
  return reference !== undefined && approximation !== undefined;
}

/** The only entry, coordinates aside. */
function loneOf(entries: readonly Entry[]): Entry | undefined {
  const data = entries.filter(({ isCoordinate }) => entries.length === 1 || !isCoordinate);
  return data.length === 1 ? data[0] : undefined;
}
