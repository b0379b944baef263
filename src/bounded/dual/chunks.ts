// Dual quantization of a field that is too large to handle at once. Blocks are independent, so each
// chunk of whole blocks is treated as a field of its own.

import { roundDown } from "../../base/integers.ts";
import { lengthOf } from "../../base/arrays.ts";
import { countOf } from "../../tensors/shape.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { Chunking } from "../chunking.ts";
import { type Coded, type DualRules, zerosIn } from "./blocks.ts";

/** How tiles are cut, and what to call after each. */
export interface Tiling {
  mostValues: number;
  advance(values: number): Promise<void>;
}

/** Codes a field by giving each chunk to `quantize`. */
export async function quantizeInChunks(
  values: FloatArray,
  rules: DualRules,
  { mostValues, advance }: Tiling,
  quantize: (values: FloatArray, rules: DualRules) => Coded | Promise<Coded>,
): Promise<Coded> {
  const { type } = rules.grid;
  const chunking = chunkingOf(rules, mostValues);
  const codes = new Uint16Array(lengthOf(values));
  const found: FloatArray[] = [];
  for (let chunk = 0; chunk < chunking.chunks; chunk++) {
    const box = chunking.box(chunk);
    const own = new type.array(countOf(box.extents));
    chunking.extract(box, values, own);
    const coded = await quantize(own, { ...rules, blocks: { ...rules.blocks, view: box.extents } });
    chunking.insert(box, coded.codes, codes);
    found.push(coded.outliers.values);
    await advance(own.length);
  }
  // A chunk's outliers keep their order in the field, so its list only has to be dealt out.
  const indices = zerosIn(codes);
  const merged = new type.array(lengthOf(indices));
  const [lists, into] = [found.map((list) => type.patterns(list)), type.patterns(merged)];
  const dealt = new Uint32Array(chunking.chunks);
  indices.forEach((at, i) => {
    const { chunk } = chunking.locate(at);
    into.set(i, lists[chunk].get(dealt[chunk]++));
  });
  return { codes, outliers: { indices, values: merged } };
}

/** Fills `values` by giving each chunk to `dequantize`. */
export async function dequantizeInChunks(
  { codes, outliers }: Coded,
  rules: DualRules,
  values: FloatArray,
  { mostValues, advance }: Tiling,
  dequantize: (coded: Coded, rules: DualRules, values: FloatArray) => void | Promise<void>,
): Promise<void> {
  const chunking = chunkingOf(rules, mostValues);
  // The outliers wait at their places in the result, for each chunk to collect its own.
  const { type } = rules.grid;
  type.scatter(outliers.values, values, outliers.indices);
  for (let chunk = 0; chunk < chunking.chunks; chunk++) {
    const box = chunking.box(chunk);
    const own = new type.array(countOf(box.extents));
    const ownCodes = new Uint16Array(own.length);
    chunking.extract(box, values, own);
    chunking.extract(box, codes, ownCodes);
    const indices = zerosIn(ownCodes);
    const coded = { codes: ownCodes, outliers: { indices, values: type.gather(own, indices) } };
    await dequantize(coded, { ...rules, blocks: { ...rules.blocks, view: box.extents } }, own);
    chunking.insert(box, own, values);
    await advance(own.length);
  }
}

/** Chunks that are as wide as they can be, then as high, then as deep. */
function chunkingOf({ blocks: { view, block } }: DualRules, mostValues: number): Chunking {
  const fit = (axis: number, others: number): number =>
    Math.max(Math.min(roundDown(mostValues / others, block[axis]), view[axis]), block[axis]);
  const width = fit(2, block[0] * block[1]);
  const height = fit(1, block[0] * width);
  return new Chunking(view, [fit(0, height * width), height, width]);
}
