// Dual quantization of a field that is too large to handle at once. Blocks are independent, so each
// tile of whole blocks is treated as a field of its own.

import { roundDown } from "../../base/integers.ts";
import { lengthOf } from "../../base/arrays.ts";
import { countOf } from "../../tensors/shape.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { Layout } from "../layout.ts";
import { type Coded, type DualRules, zerosIn } from "./blocks.ts";

/** How tiles are cut, and what to call after each. */
export interface Tiling {
  mostValues: number;
  advance(values: number): Promise<void>;
}

/** Codes a field by giving each tile to `quantize`. */
export async function quantizeInTiles(
  values: FloatArray,
  rules: DualRules,
  { mostValues, advance }: Tiling,
  quantize: (values: FloatArray, rules: DualRules) => Coded | Promise<Coded>,
): Promise<Coded> {
  const { type } = rules.grid;
  const layout = tilesOf(rules, mostValues);
  const codes = new Uint16Array(lengthOf(values));
  const found: FloatArray[] = [];
  for (let tile = 0; tile < layout.chunks; tile++) {
    const box = layout.box(tile);
    const own = new type.array(countOf(box.extents));
    layout.extract(box, values, own);
    const coded = await quantize(own, { ...rules, blocks: { ...rules.blocks, view: box.extents } });
    layout.insert(box, coded.codes, codes);
    found.push(coded.outliers.values);
    await advance(own.length);
  }
  // A tile's outliers keep their order in the field, so its list only has to be dealt out.
  const indices = zerosIn(codes);
  const merged = new type.array(lengthOf(indices));
  const [lists, into] = [found.map((list) => type.patterns(list)), type.patterns(merged)];
  const dealt = new Uint32Array(layout.chunks);
  indices.forEach((at, i) => {
    const { chunk } = layout.locate(at);
    into.set(i, lists[chunk].get(dealt[chunk]++));
  });
  return { codes, outliers: { indices, values: merged } };
}

/** Fills `values` by giving each tile to `dequantize`. */
export async function dequantizeInTiles(
  { codes, outliers }: Coded,
  rules: DualRules,
  values: FloatArray,
  { mostValues, advance }: Tiling,
  dequantize: (coded: Coded, rules: DualRules, values: FloatArray) => void | Promise<void>,
): Promise<void> {
  const layout = tilesOf(rules, mostValues);
  // The outliers wait at their places in the result, for each tile to collect its own.
  const { type } = rules.grid;
  type.scatter(outliers.values, values, outliers.indices);
  for (let tile = 0; tile < layout.chunks; tile++) {
    const box = layout.box(tile);
    const own = new type.array(countOf(box.extents));
    const ownCodes = new Uint16Array(own.length);
    layout.extract(box, values, own);
    layout.extract(box, codes, ownCodes);
    const indices = zerosIn(ownCodes);
    const coded = { codes: ownCodes, outliers: { indices, values: type.gather(own, indices) } };
    await dequantize(coded, { ...rules, blocks: { ...rules.blocks, view: box.extents } }, own);
    layout.insert(box, own, values);
    await advance(own.length);
  }
}

/** Tiles that are as wide as they can be, then as high, then as deep. */
function tilesOf({ blocks: { view, block } }: DualRules, mostValues: number): Layout {
  const fit = (axis: number, others: number): number =>
    Math.max(Math.min(roundDown(mostValues / others, block[axis]), view[axis]), block[axis]);
  const width = fit(2, block[0] * block[1]);
  const height = fit(1, block[0] * width);
  return new Layout(view, [fit(0, height * width), height, width]);
}
