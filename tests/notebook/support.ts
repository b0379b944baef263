// Small tensors and models for the notebook layer's tests.

import { saveTensors } from "../../src/io/mod.ts";
import { scratch } from "../io/support.ts";
import { gaussian } from "../support/inputs.ts";

export const DISPLAY = Symbol.for("Jupyter.display");

/** Text that is markup to HTML, to plotly and to MathJax. */
export const MARKUP = '<a href="x">a</a> &amp; $b$ </script>';

/** Gaussian values of a given size. */
export function matrix(rows, cols, seed = 1, size = 1) {
  return { data: gaussian(rows * cols, seed).map((value) => value * size), shape: [rows, cols] };
}

/** A model on disk, which goes away with the test. */
export async function savedModel(tensors, extension = "safetensors") {
  const dir = scratch();
  const file = dir.path(`model.${extension}`);
  await saveTensors(file, tensors);
  return { ...dir, file };
}
