// fewbits sweep

import { assertUnmasked } from "../io/cf/conventions.ts";
import type { Progress } from "../base/progress.ts";
import { messageOf } from "../io/errors.ts";
import { openWeights } from "../io/open_tensors.ts";
import { openWithImatrix, sweepWeighted, type WeightedModel } from "../model/sweep_with_imatrix.ts";
import { weightMatrices } from "../model/weight_matrices.ts";
import { combineSweeps, type SweepRow } from "../metrics/sweep/sweep.ts";
import { printable, textTable } from "../base/text.ts";
import type { Arguments, Command } from "./arguments.ts";
import { toCsv, toJson } from "./records.ts";
import {
  DEVICE_FLAG,
  deviceOf,
  effortOf,
  formatIn,
  INPUT_FLAGS,
  MODEL_FLAGS,
  openOptions,
} from "./shared_flags.ts";
import { FIELD_FLAGS, sweepField } from "./sweep_field.ts";
import { counted, decibelText, showProgress } from "./terminal.ts";

/** The flags that only a sweep of formats takes. */
const FORMAT_FLAGS = ["tensor", "formats", "imatrix", "effort"];
const COLUMNS = ["tensor", "format", "bitsPerWeight", "sqnr", "maxAbs"] as const;

export const sweepCommand: Command = {
  name: "sweep",
  summary: "Measure each format's accuracy against its bits, or each error bound's on a field",
  operands: ["FILE"],
  flags: {
    tensor: {
      value: "NAME",
      help: "Measure this tensor. Default: all weight matrices",
      repeats: true,
    },
    formats: { value: "F,F,…", help: "Measure these formats. Default: all", repeats: true },
    imatrix: {
      value: "FILE",
      help: "Quantize by llama-imatrix's importance, and weight the error",
    },
    csv: { help: "Print CSV, with a row per tensor and format" },
    json: { help: "Print the same rows as JSON" },
    ...MODEL_FLAGS,
    ...FIELD_FLAGS,
    ...INPUT_FLAGS,
    ...DEVICE_FLAG,
  },
  examples: [
    "sweep weights.npy",
    "sweep hf:openai-community/gpt2 --tensor h.0.mlp.c_fc.weight --transpose c_fc",
    "sweep model.gguf --formats q4_0,q4_k,int4:blockSize=64 --csv > sweep.csv",
    "sweep model-f16.gguf --imatrix imatrix.gguf",
    "sweep ocean.nc --variable sst --mode best",
    "sweep wind.npy --abs 0.1,0.01",
  ],
  async run(args) {
    const [path] = args.operands;
    const style = args.oneOf(["csv", "json"]);
    const formats = args.all("formats")?.flatMap((list) => list.split(",")).map((text) =>
      formatIn(args, text)
    );
    const effort = effortOf(args);
    const asksForField = Object.keys(FIELD_FLAGS).some((flag) => args.has(flag));
    if (asksForField) args.refuse(FORMAT_FLAGS, "a sweep of formats");
    const { file, importance } = await open(args, path);
    if (asksForField) return await sweepField(args, file, style);
    const names = args.all("tensor") ??
      weightMatrices(file.kind, file.tensors).map(({ name }) => name);
    if (names.length === 0) {
      throw new RangeError(
        `Cannot sweep "${path}": it has no matrix. Choose a tensor with --tensor`,
      );
    }

    const device = await deviceOf(args);
    const show = showProgress("Measuring");
    const sweeps: SweepRow[][] = [];
    for (const [index, name] of names.entries()) {
      const tensor = await file.read(name);
      assertUnmasked(`sweep "${name}"`, tensor);
      const onProgress = ({ done, total }: Progress) =>
        show({ done: index + done / total, total: names.length });
      const rows = await sweepWeighted(tensor, importance?.get(name), {
        formats,
        effort,
        device,
        onProgress,
      }).catch((error) => {
        throw new Error(`${messageOf(error)} (tensor "${name}")`);
      });
      sweeps.push(rows);
    }

    if (!style) return describe(names, combineSweeps(sweeps));
    const rows = sweeps.flatMap((rows, index) =>
      rows.map(({ label, bitsPerWeight, sqnr, maxAbs, weightedSqnr }) => (
        { tensor: names[index], format: label, bitsPerWeight, sqnr, maxAbs, weightedSqnr }
      ))
    );
    if (style === "json") return toJson(rows);
    return toCsv(importance ? [...COLUMNS, "weightedSqnr"] : COLUMNS, rows);
  },
};

async function open(
  args: Arguments,
  path: string,
): Promise<Pick<WeightedModel, "file"> & Partial<WeightedModel>> {
  const [imatrix, opening] = [args.text("imatrix"), openOptions(args)];
  if (imatrix === undefined) return { file: await openWeights(path, opening) };
  // An imatrix is for a language model, whose architecture says how its tensors lie.
  args.oneOf(["imatrix", "transpose", "shape"]);
  return await openWithImatrix(path, imatrix, opening);
}

function describe(names: string[], rows: SweepRow[]): string {
  const subject = names.length === 1 ? printable(names[0]) : counted(names.length, "tensor");
  const isWeighted = rows[0].weightedSqnr !== undefined;
  const lines = rows.toSorted((a, b) => a.bitsPerWeight - b.bitsPerWeight || a.sqnr - b.sqnr)
    .map(({ label, bitsPerWeight, sqnr, weightedSqnr, maxAbs, refusal }) => [
      label,
      bitsPerWeight.toFixed(3),
      refusal ? "out of range" : decibelText(sqnr),
      ...isWeighted ? [refusal ? "" : decibelText(weightedSqnr!)] : [],
      refusal ? "" : maxAbs.toExponential(2),
    ]);
  const weighted = isWeighted ? [">weighted (dB)"] : [];
  return `${subject}, ${counted(rows[0].count, "value")}\n` +
    textTable(["format", ">bits per weight", ">SQNR (dB)", ...weighted, ">worst error"], lines);
}
