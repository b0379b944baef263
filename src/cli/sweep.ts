// fewbits sweep

import { assertUnmasked } from "../io/cf/conventions.ts";
import type { Progress } from "../base/progress.ts";
import { messageOf } from "../io/errors.ts";
import { openTensors } from "../io/mod.ts";
import { weightMatrices } from "../model/weight_matrices.ts";
import { combineSweeps, sweep, type SweepRow } from "../metrics/sweep/sweep.ts";
import { printable, textTable } from "../base/text.ts";
import type { Command } from "./arguments.ts";
import { toCsv, toJson } from "./records.ts";
import {
  DEVICE_FLAG,
  deviceOf,
  effortOf,
  INPUT_FLAGS,
  MODEL_FLAGS,
  openOptions,
  parseFormat,
} from "./shared_flags.ts";
import { counted, showProgress } from "./terminal.ts";

export const sweepCommand: Command = {
  name: "sweep",
  summary: "Measure each format's accuracy against its bits",
  operands: ["FILE"],
  flags: {
    tensor: {
      value: "NAME",
      help: "Measure this tensor. Default: all weight matrices",
      repeats: true,
    },
    formats: { value: "F,F,…", help: "Measure these formats. Default: all", repeats: true },
    csv: { help: "Print CSV, with a row per tensor and format" },
    json: { help: "Print the same rows as JSON" },
    ...MODEL_FLAGS,
    ...INPUT_FLAGS,
    ...DEVICE_FLAG,
  },
  examples: [
    "sweep weights.npy",
    "sweep hf:openai-community/gpt2 --tensor h.0.mlp.c_fc.weight --transpose c_fc",
    "sweep model.gguf --formats q4_0,q4_k,int4:blockSize=64 --csv > sweep.csv",
  ],
  async run(args) {
    const [path] = args.operands;
    const style = args.oneOf(["csv", "json"]);
    const formats = args.all("formats")?.flatMap((list) => list.split(",")).map((text) =>
      parseFormat(args, text)
    );
    const effort = effortOf(args);
    const file = await openTensors(path, openOptions(args));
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
      const rows = await sweep(tensor, { formats, effort, device, onProgress }).catch((error) => {
        throw new Error(`${messageOf(error)} (tensor "${name}")`);
      });
      sweeps.push(rows);
    }

    if (!style) return describe(names, combineSweeps(sweeps));
    const rows = sweeps.flatMap((rows, index) =>
      rows.map(({ label, bitsPerWeight, sqnr, maxAbs }) => (
        { tensor: names[index], format: label, bitsPerWeight, sqnr, maxAbs }
      ))
    );
    if (style === "json") return toJson(rows);
    return toCsv(["tensor", "format", "bitsPerWeight", "sqnr", "maxAbs"], rows);
  },
};

function describe(names: string[], rows: SweepRow[]): string {
  const subject = names.length === 1 ? printable(names[0]) : counted(names.length, "tensor");
  const lines = rows.toSorted((a, b) => a.bitsPerWeight - b.bitsPerWeight || a.sqnr - b.sqnr)
    .map(({ label, bitsPerWeight, sqnr, maxAbs, refusal }) => [
      label,
      bitsPerWeight.toFixed(3),
      refusal ? "out of range" : sqnr === Infinity ? "exact" : sqnr.toFixed(2),
      refusal ? "" : maxAbs.toExponential(2),
    ]);
  return `${subject}, ${counted(rows[0].count, "value")}\n` +
    textTable(["format", ">bits per weight", ">SQNR (dB)", ">worst error"], lines);
}
