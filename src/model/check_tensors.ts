// Checks that a model's tensors are those that its hyperparameters imply.

import { damaged, unsupported } from "../io/errors.ts";
import type { TensorInfo } from "../io/types.ts";
import type { Architecture, Hyperparameters, Shapes } from "./architecture.ts";
import type { Settings } from "../io/settings.ts";

type Origin = Pick<Settings, "source" | "origin">;

/** Throws unless the sizes make a transformer, of no more layers than it has tensors. */
export function checkSizes(
  { source, origin }: Origin,
  { positions }: Architecture,
  { layers, heads, kvHeads, headSize }: Hyperparameters,
  tensorCount: number,
): void {
  const refuse = (what: string): Error => damaged(source, `${origin} gives ${what}`);
  if (heads % kvHeads !== 0) {
    throw refuse(`${heads} heads, which is no multiple of its ${kvHeads} key and value heads`);
  }
  if (positions !== "learned" && headSize % 2 !== 0) {
    throw refuse(`heads of ${headSize} values, and RoPE needs pairs`);
  }
  if (layers > tensorCount) throw refuse(`${layers} layers, but there are ${tensorCount} tensors`);
}

/** Throws unless there is a tensor for each of the `expected` shapes, and no other. */
export function checkTensors(
  { source, origin }: Origin,
  expected: Shapes,
  tensors: readonly TensorInfo[],
): void {
  const disagree = `${origin} disagrees with its tensors`;
  const found = new Map(tensors.map(({ name, shape }) => [name, shape]));
  for (const [name, shape] of expected) {
    if (!found.has(name)) throw damaged(source, `${disagree}: "${name}" is missing`);
    if (`${found.get(name)}` === `${shape}`) continue;
    throw damaged(
      source,
      `${disagree}: "${name}" is [${found.get(name)!.join(", ")}], not [${shape.join(", ")}]`,
    );
  }
  const extra = tensors.find(({ name }) => !expected.has(name));
  if (extra) throw unsupported(source, `${disagree}: the model has no place for "${extra.name}"`);
}
