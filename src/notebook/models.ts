// The model functions for a notebook: with a progress bar, the stop button, and results that show
// themselves.

import { pathOf } from "../io/contents.ts";
import * as plain from "../model/mod.ts";
import { countOf } from "../tensors/shape.ts";
import { underBar, withDownload } from "./progress.ts";
import { countText, shapeText, shownAs } from "./shown.ts";
import { stoppable } from "./stop.ts";

/**
 * As `openModel` of `@fewbits/fewbits/model`. In a cell, the model shows its sizes and tensors.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openModel } from "@fewbits/fewbits/notebook";
 *
 * assert.equal((await openModel("examples/data/tiny_llama.gguf")).architecture.name, "llama");
 * ```
 */
export async function openModel(
  source: string | URL,
  options: plain.HubOptions = {},
): Promise<plain.Model> {
  const model = await withDownload(
    source,
    (onProgress) => plain.openModel(source, stoppable({ ...options, onProgress })),
    options.onProgress,
  );
  return shownAs(model, () => {
    const tensors = [...model.tensors.values()];
    const weights = tensors.reduce((sum, { shape }) => sum + countOf(shape), 0);
    const { layers, width, heads, kvHeads, contextLength, vocabularySize } = model.hyperparameters;
    const kinds = Map.groupBy(tensors, ({ name }) => name.replace(/^blk\.\d+\./, "blk.*."));
    return [
      [`${model.source}: ${model.architecture.name}, ${countText(weights)} weights`, [
        { layers, width, heads, kvHeads, contextLength, vocabularySize },
      ]],
      [
        "Tensors",
        [...kinds].map(([tensor, alike]) => ({
          tensor,
          count: alike.length,
          shape: [...new Set(alike.map(({ shape }) => shapeText(shape)))].join(", "),
          type: [...new Set(alike.map(({ type }) => type))].join(", "),
        })),
      ],
      ["Warnings", model.warnings.map((warning) => ({ warning }))],
    ];
  });
}

/**
 * As `convertModel` of `@fewbits/fewbits/model`. In a cell, the report shows each tensor's type.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { convertModel } from "@fewbits/fewbits/notebook";
 *
 * const output = `${await Deno.makeTempDir()}/small.gguf`;
 * const options = { mix: "q8_0", device: "cpu" } as const;
 * const { bytes } = await convertModel("examples/data/tiny_llama.gguf", output, options);
 * assert.equal(bytes, (await Deno.stat(output)).size);
 * ```
 */
export async function convertModel(
  source: string | URL,
  output: string | URL,
  options: plain.ConvertModelOptions,
): Promise<plain.ModelReport> {
  const report = await underBar(
    "Converting",
    options,
    (live) => plain.convertModel(source, output, live),
  );
  return shownAs(report, () => [[
    `${pathOf(output)}: ${countText(report.bytes)} bytes`,
    report.tensors.map(({ name, shape, sourceType, type, ...findings }) => (
      { tensor: name, shape: shapeText(shape), sourceType, type, ...findings }
    )),
  ]]);
}

/**
 * As `evaluateModel` of `@fewbits/fewbits/model`. In a cell, the evaluation shows each figure
 * beside its standard error.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { evaluateModel } from "@fewbits/fewbits/notebook";
 *
 * const model = "examples/data/tiny_llama.gguf";
 * const { topTokenAgreement } = await evaluateModel(model, model, { tokens: 64, device: "cpu" });
 * assert.equal(topTokenAgreement, 1);
 * ```
 */
export async function evaluateModel(
  source: string | URL,
  reference: string | URL,
  options: plain.EvaluateOptions = {},
): Promise<plain.Evaluation> {
  const evaluation = await underBar(
    "Evaluating",
    options,
    (live) => plain.evaluateModel(source, reference, live),
  );
  const figures = [
    ["KL divergence (nats)", "klDivergence"],
    ["perplexity", "perplexity"],
    ["the reference's perplexity", "referencePerplexity"],
    ["same top token (share)", "topTokenAgreement"],
  ] as const;
  return shownAs(evaluation, () => [[
    `${pathOf(source)} against ${pathOf(reference)}, on ${countText(evaluation.tokens)} tokens`,
    figures.map(([figure, key]) => (
      { figure, value: evaluation[key], standardError: evaluation[`${key}Error`] }
    )),
  ]]);
}

/**
 * As `makeImatrix` of `@fewbits/fewbits/model`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { makeImatrix } from "@fewbits/fewbits/notebook";
 *
 * const output = `${await Deno.makeTempDir()}/imatrix.gguf`;
 * await makeImatrix("examples/data/tiny_llama.gguf", output, { tokens: 64, device: "cpu" });
 * assert((await Deno.stat(output)).isFile);
 * ```
 */
export function makeImatrix(
  source: string | URL,
  output: string | URL,
  options: plain.ImatrixOptions = {},
): Promise<void> {
  return underBar(
    "Measuring importance",
    options,
    (live) => plain.makeImatrix(source, output, live),
  );
}

/**
 * As `generateText` of `@fewbits/fewbits/model`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { generateText, openModel } from "@fewbits/fewbits/notebook";
 *
 * const model = await openModel("examples/data/tiny_llama.gguf");
 * assert.notEqual(await generateText(model, "Few bits", { tokens: 4, device: "cpu" }), "");
 * ```
 */
export function generateText(
  model: plain.Model,
  prompt: string,
  options: plain.GenerateOptions = {},
): Promise<string> {
  return underBar("Writing", options, (live) => plain.generateText(model, prompt, live));
}
