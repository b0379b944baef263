// From a checkpoint or a GGUF to a quantized GGUF that llama.cpp runs.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { pathOf } from "../io/contents.ts";
import { withPairs } from "../io/gguf/pairs.ts";
import { HUB_OPTIONS, type HubOptions } from "../io/hub/options.ts";
import { assertNotInput, assertWritable, type WriteOptions } from "../io/output.ts";
import { outputKind } from "../io/writers.ts";
import type { QuantizeOptions } from "../quantize/recipe.ts";
import { imatrixKeys, importanceFor, readImatrix } from "./mixes/imatrix.ts";
import { mixNamed } from "./mixes/mixes.ts";
import { planMix } from "./mixes/plan_mix.ts";
import { openStoredModel } from "./open_model.ts";
import type { ModelReport } from "./quantize_model.ts";
import { quantizeTensors } from "./quantize_tensors.ts";
import { inStage, type StageOptions } from "./stages.ts";
import { plannedTensors, writeModel } from "./write_model.ts";

/** Options of {@link convertModel}. */
export interface ConvertModelOptions
  extends
    Omit<HubOptions, "onProgress">,
    StageOptions,
    WriteOptions,
    Pick<QuantizeOptions, "device" | "effort"> {
  /** One of {@link mixNames}, in any case. */
  mix: string;
  /** A file that llama-imatrix made for this model, in either of its forms. */
  imatrix?: string | URL;
}

const OPTIONS: OptionNames<ConvertModelOptions> = {
  ...HUB_OPTIONS,
  overwrite: true,
  device: true,
  effort: true,
  mix: true,
  imatrix: true,
};

/**
 * Makes a GGUF that llama.cpp runs, with the format for each tensor that llama-quantize's mix of
 * the same name has. `source` is `hf:owner/name`, a model's folder, or a float GGUF. A GGUF may be
 * of any architecture; the others must be Llama, Mistral, Qwen2, Qwen3 or GPT-2.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { saveTensors } from "@fewbits/fewbits/io";
 * import { convertModel } from "@fewbits/fewbits/model";
 *
 * const folder = await Deno.makeTempDir();
 * const matrix = { data: new Float32Array(512), shape: [2, 256] };
 * await saveTensors(
 *   `${folder}/float.gguf`,
 *   { "blk.0.ffn_up.weight": matrix, "output.weight": matrix },
 *   { metadata: { "general.architecture": "llama" } },
 * );
 *
 * const report = await convertModel(`${folder}/float.gguf`, `${folder}/small.gguf`, {
 *   mix: "q4_k_m",
 * });
 * assert.deepEqual(report.tensors.map(({ type }) => type), ["q4_k", "q6_k"]);
 * ```
 */
export async function convertModel(
  source: string | URL,
  output: string | URL,
  options: ConvertModelOptions,
): Promise<ModelReport> {
  checkOptions("convert a model", options, OPTIONS);
  const path = pathOf(output);
  const mix = mixNamed(options.mix);
  outputKind(path, ["gguf"]);
  await assertWritable(path, options);
  const downloading = inStage("Downloading", options);
  // The revision is the model's, and the imatrix may lie in another repository.
  const imatrix = options.imatrix === undefined
    ? undefined
    : await readImatrix(pathOf(options.imatrix), { ...downloading, revision: undefined });
  const opened = await openStoredModel(source, downloading);
  await assertNotInput(path, [...opened.files, ...imatrix ? [imatrix.path] : []]);
  const importance = imatrix && importanceFor(opened, imatrix);
  const pairs = withPairs({
    "general.file_type": { type: "u32", value: mix.fileType },
    ...imatrix && imatrixKeys(imatrix),
  }, opened.pairs);
  const model = { ...opened, pairs };
  for (const warning of model.warnings) console.warn(warning);

  const plan = planMix(model, mix, { hasImportance: imatrix !== undefined });
  const quantized = quantizeTensors(model, plan, { ...inStage("Quantizing", options), importance });
  const bytes = await writeModel(path, model, plan, quantized, options);
  const tensors = plannedTensors(model, plan).map((tensor) => (
    { ...tensor, sourceType: model.tensors.get(tensor.name)!.type }
  ));
  return { tensors, bytes };
}
