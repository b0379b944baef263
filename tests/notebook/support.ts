// Small tensors and models for the notebook layer's tests.

import { saveTensors } from "../../src/io/mod.ts";
import { gaussian } from "../support/inputs.ts";

export const DISPLAY = Symbol.for("Jupyter.display");

/** Text that is markup to HTML, to plotly and to MathJax. */
export const MARKUP = '<a href="x">a</a> &amp; $b$ </script>';

/** Gaussian values of a given size. */
export function matrix(rows, cols, seed = 1, size = 1) {
  return { data: gaussian(rows * cols, seed).map((value) => value * size), shape: [rows, cols] };
}

/** A folder that goes away with the test. */
export async function temporaryFolder() {
  const path = await Deno.makeTempDir();
  return { path, [Symbol.asyncDispose]: () => Deno.remove(path, { recursive: true }) };
}

/** A model on disk. */
export async function savedModel(tensors, extension = "safetensors") {
  const folder = await temporaryFolder();
  const file = `${folder.path}/model.${extension}`;
  await saveTensors(file, tensors);
  return { ...folder, file };
}
