// fewbits quantize

import type { Format } from "../formats/types.ts";
import { messageOf } from "../io/errors.ts";
import { type ModelPlan, type ModelReport, openTensors, quantizeModel } from "../io/mod.ts";
import { printable, textTable } from "../base/text.ts";
import { outputKind } from "../io/writers.ts";
import { convertModel } from "../model/convert_model.ts";
import { MIX_ALIASES, mixNames } from "../model/mixes/mixes.ts";
import { pitfallsOf } from "../model/pitfalls.ts";
import { countOf } from "../tensors/shape.ts";
import type { Arguments, Command } from "./arguments.ts";
import {
  DEVICE_FLAG,
  deviceOf,
  effortOf,
  FORCE_FLAG,
  formatIn,
  INPUT_FLAGS,
  MODEL_FLAGS,
  openOptions,
} from "./shared_flags.ts";
import { counted, showProgress, showStages, sizeText } from "./terminal.ts";
import { textOptions } from "./text_flags.ts";

const MIX_FLAGS: Command["flags"] = {
  mix: { value: "MIX", help: "Make a GGUF that llama.cpp runs, in a mix such as q4_k_m or q8_0" },
  imatrix: { value: "FILE", help: "With --mix, weight the columns by llama-imatrix's output" },
  calibrate: { help: "With --mix, run the model and round so that its outputs change least" },
  size: { value: "90MB", help: "Instead of --mix, the best calibrated model within this size" },
  bits: { value: "4.2", help: "Instead of --size, so many bits per weight" },
  text: { value: "FILE", help: "Calibrate on this text too, beside the model's own" },
  tokens: { value: "N", help: "Calibrate on so many tokens. Default: by the model's width" },
  seed: { value: "N", help: "Decides the text that the model samples. Default: 0" },
};

/** The bytes in each unit of a size. */
const UNITS = { "": 1, k: 1e3, m: 1e6, g: 1e9, ki: 2 ** 10, mi: 2 ** 20, gi: 2 ** 30 };

export const quantizeCommand: Command = {
  name: "quantize",
  summary: "Quantize a model into a .gguf or .safetensors file",
  operands: ["IN", "OUT"],
  pipedExtension: ".gguf",
  flags: {
    ...MIX_FLAGS,
    format: { value: "FORMAT", help: "Instead, the format of every weight matrix" },
    plan: { value: "FILE", help: "Instead, a JSON object that maps tensor names to formats" },
    ...MODEL_FLAGS,
    ...INPUT_FLAGS,
    ...DEVICE_FLAG,
    ...FORCE_FLAG,
  },
  examples: [
    "quantize hf:HuggingFaceTB/SmolLM2-135M-Instruct smol.gguf --mix q4_k_m --calibrate",
    "quantize hf:HuggingFaceTB/SmolLM2-135M-Instruct smol.gguf --size 90MB",
    "quantize model-f16.gguf model-iq4_xs.gguf --mix iq4_xs --imatrix imatrix.gguf",
    "quantize model-f16.gguf model-q4_k.gguf --format q4_k --effort best",
    "quantize llama/ llama-nf4.safetensors --format nf4:blockSize=128:doubleQuant",
  ],
  async run(args) {
    const way = args.oneOf(["mix", "size", "bits", "format", "plan"]);
    if (!way) {
      throw args.mistake("give a format or a mix, as in --format q4_k or --mix q4_k_m");
    }
    const report = way === "format" || way === "plan"
      ? await quantizeAsTold(args, way)
      : await convert(args, way);
    return describe(args.operands[1], report);
  },
};

/** Makes a GGUF that runs. */
async function convert(args: Arguments, way: string): Promise<ModelReport> {
  for (const flag of ["transpose", ...Object.keys(INPUT_FLAGS)]) args.oneOf([way, flag]);
  const [input, output] = args.operands;
  return await convertModel(input, output, {
    mix: args.choice("mix", [...mixNames, ...Object.keys(MIX_ALIASES)]),
    size: sizeOf(args),
    bits: args.number("bits"),
    calibrate: args.has("calibrate") || undefined,
    ...await textOptions(args),
    imatrix: args.text("imatrix"),
    effort: effortOf(args),
    device: await deviceOf(args),
    overwrite: args.has("force"),
    onProgress: showStages(),
  });
}

function sizeOf(args: Arguments): number | undefined {
  const text = args.text("size");
  if (text === undefined) return undefined;
  const match = /^(\d*\.?\d+(?:e\d+)?) ?((?:[kmg]i?)?)b?$/.exec(text.toLowerCase());
  if (!match) throw args.mistake(`--size is written like 90MB, 4.5GB or 700MiB, not "${text}"`);
  return Math.round(Number(match[1]) * UNITS[match[2] as keyof typeof UNITS]);
}

/** Keeps the tensors' names and order, and changes only their formats. */
async function quantizeAsTold(args: Arguments, flag: "format" | "plan"): Promise<ModelReport> {
  for (const other of Object.keys(MIX_FLAGS)) args.oneOf([flag, other]);
  const [input, output] = args.operands;
  const [plan, effort, opening] = [await planOf(args, flag), effortOf(args), openOptions(args)];
  // A download gets a progress bar of its own.
  if (input.startsWith("hf:")) await openTensors(input, opening);
  const report = await quantizeModel(input, output, plan, {
    ...opening,
    effort,
    device: await deviceOf(args),
    overwrite: args.has("force"),
    onProgress: showProgress("Quantizing"),
  });
  const written = outputKind(output) === "gguf" ? await openTensors(output) : undefined;
  for (const warning of pitfallsOf(report.tensors, written?.metadata)) console.warn(warning);
  return report;
}

async function planOf(args: Arguments, flag: "format" | "plan"): Promise<ModelPlan> {
  const text = args.text(flag)!;
  if (flag === "format") return formatIn(args, text);
  const pairs = Object.entries(await readPlan(text));
  return new Map(pairs.map(([name, format]) => [
    name,
    typeof format === "string" ? formatIn(args, format) : format,
  ]));
}

async function readPlan(path: string): Promise<Record<string, Format>> {
  try {
    const plan = await new Response(await Deno.readFile(path)).json();
    if (plan?.constructor === Object) return plan;
    throw new TypeError("it is not a JSON object from tensor names to formats");
  } catch (error) {
    throw new Error(`Cannot read the plan "${path}": ${messageOf(error)}`);
  }
}

function describe(output: string, { tensors, bytes }: ModelReport): string {
  const valuesIn = (some: typeof tensors) =>
    some.reduce((sum, { shape }) => sum + countOf(shape), 0);
  const types = [...Map.groupBy(tensors, ({ type }) => type)].map(([type, some]) => [
    type,
    String(some.length),
    valuesIn(some).toLocaleString("en"),
  ]);
  const bits = (8 * bytes / valuesIn(tensors)).toFixed(2);
  return [
    ...notesOf(tensors),
    textTable(["type", ">tensors", ">values"], types),
    `Wrote ${output}: ${counted(tensors.length, "tensor")}, ${
      sizeText(bytes)
    }, ${bits} bits per weight`,
  ].join("\n");
}

/** A line for each note, however many tensors share it. */
function notesOf(tensors: ModelReport["tensors"]): string[] {
  const noted = tensors.filter(({ note }) => note);
  return [...Map.groupBy(noted, ({ type, note }) => `${type}: ${note}`)].map(([text, some]) => {
    const subject = some.length === 1 ? "is" : `and ${some.length - 1} more are`;
    return printable(`${some[0].name} ${subject} ${text}`);
  });
}
