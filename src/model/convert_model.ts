// From a checkpoint or a GGUF to a quantized GGUF that llama.cpp runs.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { backendFor, defaultDevice, type Device } from "../gpu/backend.ts";
import { pathOf } from "../io/contents.ts";
import { withPairs } from "../io/gguf/pairs.ts";
import { HUB_OPTIONS, type HubOptions } from "../io/hub/options.ts";
import { assertNotInput, assertWritable, type WriteOptions } from "../io/output.ts";
import type { Entry } from "../io/types.ts";
import { outputKind } from "../io/writers.ts";
import type { QuantizeOptions } from "../quantize/recipe.ts";
import { bytesWithin, planWithin, type Spending } from "./calibration/budget.ts";
import { calibratedTensors } from "./calibration/calibrated_tensors.ts";
import { calibrationText } from "./calibration/calibration_text.ts";
import { checkTextOptions } from "./forward/text.ts";
import { imatrixKeys, type Importance, importanceFor, readImatrix } from "./mixes/imatrix.ts";
import { type Mix, mixNamed } from "./mixes/mixes.ts";
import { fallbackNotes, planMix } from "./mixes/plan_mix.ts";
import { openStoredModel, runnable } from "./open_model.ts";
import { joinNotes, type ModelReport } from "./quantize_model.ts";
import { quantizeTensors } from "./quantize_tensors.ts";
import { Repacker } from "./repack.ts";
import { inStage, type StageOptions } from "./stages.ts";
import type { Model, Plan, StoredModel } from "./types.ts";
import {
  type ArrivingTensors,
  assertRoom,
  fileBytes,
  plannedTensors,
  writeModel,
} from "./write_model.ts";

/** Options of {@link convertModel}. */
export interface ConvertModelOptions
  extends
    Omit<HubOptions, "onProgress">,
    StageOptions,
    WriteOptions,
    Pick<QuantizeOptions, "device" | "effort"> {
  /** One of {@link mixNames}, in any case. */
  mix?: string;
  /** Instead of a mix, the most bytes that the file may have. They go where they help most. */
  size?: number;
  /** The same budget in bits per weight, of the whole file. */
  bits?: number;
  /** A file that llama-imatrix made for this model, in either of its forms. */
  imatrix?: string | URL;
  /** Whether to run the model, and round so that its outputs change least. Default: for a budget. */
  calibrate?: boolean;
  /** A text to calibrate on, beside the one that the model samples. Default: none. */
  text?: string;
  /** How many tokens to calibrate on. Default: 64 for each column of the widest matrix, to 131,072. */
  tokens?: number;
  /** Decides the sampled text. Default 0. */
  seed?: number;
}

const ACTION = "convert a model";

const OPTIONS: OptionNames<ConvertModelOptions> = {
  ...HUB_OPTIONS,
  overwrite: true,
  device: true,
  effort: true,
  mix: true,
  size: true,
  bits: true,
  imatrix: true,
  calibrate: true,
  text: true,
  tokens: true,
  seed: true,
};

/**
 * Makes a GGUF that llama.cpp runs, with the format for each tensor that llama-quantize's mix of
 * the same name has, or with those that make the most of a budget. `source` is `hf:owner/name`, a
 * model's folder, quantized or not, or a float GGUF. It must be Llama, Mistral, Qwen2, Qwen3 or GPT-2, but a GGUF that
 * is not calibrated may be of any architecture.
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
  checkOptions(ACTION, options, OPTIONS);
  const path = pathOf(output);
  checkChoices(options);
  const mix = options.mix === undefined ? undefined : mixNamed(options.mix);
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
    ...mix && { "general.file_type": { type: "u32", value: mix.fileType } },
    ...imatrix && imatrixKeys(imatrix),
  }, opened.pairs);
  const model = { ...opened, pairs };
  for (const warning of model.warnings) console.warn(warning);

  const repacker = new Repacker(true);
  const { plan, quantized, effects, globalScales = [] } = mix && !options.calibrate
    ? plainly(model, mix, { ...options, importance, repacker })
    : await withCalibration(runnable(model), mix, path, options);
  const entries = [...model.tensors.values(), ...globalScales];
  const written = { ...model, tensors: new Map(entries.map((entry) => [entry.name, entry])) };
  const bytes = await writeModel(path, written, plan, quantized, options);
  const notes = mix &&
    fallbackNotes(model, mix, { hasImportance: !!(imatrix || options.calibrate) });
  const tensors = plannedTensors(written, plan).map((tensor) => {
    const { name, type } = tensor, entry = written.tensors.get(name)!;
    const note = joinNotes(repacker.noteOn(entry, type), notes?.get(name));
    const effect = effects?.has(name) && { sensitivity: Math.max(effects.get(name)!, 0) };
    return { ...tensor, sourceType: entry.type, ...note && { note }, ...effect };
  });
  return { tensors, bytes };
}

function checkChoices(options: ConvertModelOptions): void {
  const given = (...names: (keyof ConvertModelOptions)[]): string[] =>
    names.filter((name) => options[name] !== undefined);
  const refuse = (cause: string): never => {
    throw new TypeError(`Cannot ${ACTION}: ${cause}`);
  };
  if (given("mix", "size", "bits").length !== 1) refuse("give one of mix, size and bits");
  const budget = options.size ?? options.bits;
  if (budget !== undefined && !(typeof budget === "number" && budget > 0)) {
    throw new RangeError(`Cannot ${ACTION}: a budget must be a number above 0, not ${budget}`);
  }
  const { calibrate = budget !== undefined } = options;
  if (!calibrate && budget !== undefined) refuse("a budget cannot be spent without calibrating");
  if (calibrate && options.mix && mixNamed(options.mix).keeps) {
    refuse(`the mix ${options.mix} keeps a checkpoint's codes, so it cannot be calibrated`);
  }
  const [idle] = calibrate ? given("imatrix") : given("text", "tokens", "seed");
  if (idle) refuse(`${idle} has no use ${calibrate ? "with" : "without"} calibration`);
  checkTextOptions(ACTION, options);
}

/** A plan, and its tensors, on which work begins when the writer asks for them. */
interface Quantization {
  plan: Plan;
  quantized: ArrivingTensors;
  effects?: Spending["effects"];
  /** The tensors to add, for layers that are repacked into nvfp4. */
  globalScales?: Entry[];
}

function plainly(
  model: StoredModel,
  mix: Mix,
  options: ConvertModelOptions & { importance?: Importance; repacker: Repacker },
): Quantization {
  const plan = planMix(model, mix, { hasImportance: options.importance !== undefined });
  const globalScales = [...plan].flatMap(([name, format]) =>
    options.repacker.globalScaleOf(model.tensors.get(name)!, format) ?? []
  );
  const quantized = quantizeTensors(model, plan, inStage("Quantizing", options));
  return { plan, quantized, globalScales };
}

async function withCalibration(
  model: Model,
  mix: Mix | undefined,
  path: string,
  given: ConvertModelOptions,
): Promise<Quantization> {
  const options = { ...given, device: given.device ?? await defaultDevice() };
  const text = calibrationText(model, options);
  const mixed = mix && planMix(model, mix, { hasImportance: true });
  const bytes = mixed ? fileBytes(model, mixed) : bytesWithin(model, options);
  await assertRoom(path, bytes);
  if (options.tokens === undefined && !await isHardware(options.device)) {
    console.warn(
      "Without a GPU, calibration takes hours for even a small model. Fewer tokens are quicker, " +
        "and a mix with an imatrix takes minutes",
    );
  }
  const planned = mixed ? { plan: mixed } : await planWithin(model, bytes, text, options);
  return { ...planned, quantized: calibratedTensors(model, planned.plan, text, options) };
}

async function isHardware(device: Device): Promise<boolean> {
  const backend = await backendFor(ACTION, device);
  return backend !== "cpu" && backend.limits.hardware;
}
