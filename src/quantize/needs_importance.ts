// The formats that are too coarse for a model unless they are told which columns matter.

import type { Format } from "../formats/types.ts";
import { describeFormat } from "../tensors/describe.ts";
import type { Recipe } from "./recipe.ts";

const warned = new Set<string>();

/** Warns, once for each such format, if it is given neither importance nor activations. */
export function warnIfUnweighted({ layout: { traits }, importance, tokens }: Recipe): void {
  const { name } = traits.format;
  if (!traits.needsImportance || importance || tokens || warned.has(name)) return;
  warned.add(name);
  console.warn(
    `fewbits makes ${name} with no importance, and a model loses much by that. ` +
      "Give importance or activations, or on the command line --imatrix or --calibrate.",
  );
}

/** For measuring a format as it is: equal weights if it needs any, so that there is no warning. */
export function equalImportance(
  format: Format,
  shape: readonly number[],
): Float32Array | undefined {
  if (describeFormat(format).needsImportance) return new Float32Array(shape.at(-1) ?? 1).fill(1);
}
