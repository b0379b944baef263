// fewbits compare

import { printable, textTable } from "../base/text.ts";
import { compareDatasets } from "../dataset/mod.ts";
import { isDataset } from "../dataset/reader.ts";
import { compareFiles, type TensorComparison } from "../model/compare_files.ts";
import type { Arguments, Command } from "./arguments.ts";
import { toCsv, toJson } from "./records.ts";
import { DEVICE_FLAG, deviceOf, INPUT_FLAGS, MODEL_FLAGS, openOptions } from "./shared_flags.ts";
import { counted, decibelText, shapeText, showProgress } from "./terminal.ts";

const COLUMNS = [
  "tensor",
  "typeA",
  "typeB",
  "shapeA",
  "shapeB",
  "count",
  "masked",
  "sqnr",
  "psnr",
  "rmse",
  "maxAbs",
  "maxRel",
  "cosine",
  "note",
] as const;

export const compareCommand: Command = {
  name: "compare",
  summary: "Measure how far each tensor of B is from the reference A",
  operands: ["A", "B"],
  flags: {
    "tensor": { value: "NAME", help: "Compare this tensor. Default: all", repeats: true },
    "fill-value": { value: "X", help: "What marks missing values. Default: what A declares" },
    "csv": { help: "Print CSV, with a row per tensor" },
    "json": { help: "Print the same rows as JSON" },
    "transpose": { ...MODEL_FLAGS.transpose, help: "Transpose these matrices of A" },
    ...INPUT_FLAGS,
    ...DEVICE_FLAG,
  },
  examples: [
    "compare hf:HuggingFaceTB/SmolLM2-135M-Instruct model-q4_k_m.gguf",
    "compare ocean.nc ocean.zarr",
    "compare ocean.nc sst.fwb --tensor sst",
    "compare before.safetensors after.safetensors --csv > errors.csv",
  ],
  async run(args) {
    const style = args.oneOf(["csv", "json"]);
    const tensors = await measure(args);
    if (!style) return `${tableOf(tensors)}\n\n${summaryOf(tensors)}`;
    const rows = tensors.map(recordOf);
    return style === "json" ? toJson(rows) : toCsv(COLUMNS, rows);
  },
};

async function measure(args: Arguments): Promise<TensorComparison[]> {
  const [reference, approximation] = args.operands;
  const opening = openOptions(args);
  const tensors = args.all("tensor");
  const options = { fillValue: args.number("fill-value"), onProgress: showProgress("Comparing") };
  const device = await deviceOf(args);
  return !opening.transpose && await isDataset(reference) && await isDataset(approximation)
    ? await compareDatasets(reference, approximation, { ...options, variables: tensors })
    : await compareFiles(reference, approximation, { ...opening, ...options, tensors, device });
}

function recordOf(tensor: TensorComparison): Record<typeof COLUMNS[number], unknown> {
  const { name, reference: a, approximation: b, comparison, note } = tensor;
  const { count, masked, sqnr, psnr, rmse, maxAbs, maxRel, cosine } = comparison ?? {};
  const described = {
    tensor: name,
    typeA: a?.type,
    typeB: b?.type,
    shapeA: a && shapeText(a.shape),
    shapeB: b && shapeText(b.shape),
  };
  return { ...described, count, masked, sqnr, psnr, rmse, maxAbs, maxRel, cosine, note };
}

function tableOf(tensors: readonly TensorComparison[]): string {
  const hasNotes = tensors.some(({ note }) => note);
  return textTable(
    ["tensor", "shape", "A", "B", ">SQNR (dB)", ">RMSE", ">worst error", hasNotes ? "note" : ""],
    tensors.map(({ name, reference, approximation, comparison, note = "" }) => [
      name,
      shapeText((reference ?? approximation)!.shape),
      reference?.type ?? "",
      approximation?.type ?? "",
      ...comparison?.count
        ? [
          decibelText(comparison.sqnr),
          comparison.rmse.toExponential(2),
          comparison.maxAbs.toExponential(2),
        ]
        : ["", "", ""],
      note,
    ]),
  );
}

function summaryOf(tensors: readonly TensorComparison[]): string {
  const compared = tensors.filter(({ comparison }) => comparison);
  const differing = compared.filter(({ comparison }) => comparison!.maxAbs > 0)
    .sort((a, b) => a.comparison!.sqnr - b.comparison!.sqnr);
  const counts = `${counted(tensors.length, "tensor")}: ${compared.length - differing.length} ` +
    `equal, ${differing.length} different, ${tensors.length - compared.length} not compared`;
  if (differing.length < 2) return counts;
  return `${counts}. The lowest SQNR is that of ${printable(differing[0].name)}`;
}
