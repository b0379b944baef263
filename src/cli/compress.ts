// fewbits compress

import { printable } from "../base/text.ts";
import { compress, type CompressOptions, inspect } from "../bounded/mod.ts";
import { compressDataset, compressFolder, type VariableBound } from "../dataset/mod.ts";
import { listDespiteObstacle } from "../io/contents.ts";
import { assertNotInput, assertWritable, writeWhole } from "../io/output.ts";
import { readOne } from "../io/tensor_file.ts";
import type { Arguments, Command } from "./arguments.ts";
import { compressionTable, convertDatasets, DATASET_FLAGS, isForDatasets } from "./datasets.ts";
import { DEVICE_FLAG, deviceOf, FORCE_FLAG, INPUT_FLAGS, openOptions } from "./shared_flags.ts";
import { showProgress, sizeText } from "./terminal.ts";

/** Each flag that gives a bound, and the option that it stands for. */
const BOUNDS = { "abs": "abs", "rel": "rel", "psnr": "psnr", "pointwise-rel": "pointwiseRel" };

export const compressCommand: Command = {
  name: "compress",
  summary: "Compress a dataset to .nc or .zarr, or one field to .fwb, under an error bound",
  operands: ["IN", "OUT"],
  flags: {
    "abs": { value: "E", help: "No value moves by more than E. Zero is lossless" },
    "rel": { value: "E", help: "No value moves by more than E times the field's range" },
    "psnr": { value: "DB", help: "The peak signal-to-noise ratio is at least DB" },
    "pointwise-rel": { value: "E", help: "No value moves by more than E times itself" },
    "ratio": { value: "R", help: "For a .fwb: find the tightest --abs that gives this ratio" },
    "bound": {
      value: "NAME:abs=E",
      help: "Another bound for one variable of a dataset: abs, rel or pointwiseRel",
      repeats: true,
    },
    "mode": { value: "MODE", help: "small (the default), smooth, best or fast" },
    "variable": {
      value: "NAME",
      help: "The variable for a .fwb, or one to keep of a dataset",
      repeats: true,
    },
    "fill-value": { value: "X", help: "What marks missing values. Default: what IN declares" },
    "pack": { help: "Store a dataset's floats as scaled integers: a smaller .nc at loose bounds" },
    ...DATASET_FLAGS,
    ...INPUT_FLAGS,
    ...DEVICE_FLAG,
    ...FORCE_FLAG,
  },
  examples: [
    "compress ocean.nc ocean.zarr --rel 1e-3 --bound sst:abs=0.05 --bound mask:abs=0",
    "compress ocean.nc portable.nc --rel 1e-3",
    "compress run/ archive/ --rel 1e-3 --to zarr",
    "compress ocean.nc sst.fwb --variable sst --rel 1e-3",
    "compress wind.f32 wind.fwb --shape 100x500x500 --type f32 --abs 0.01 --mode fast",
  ],
  async run(args) {
    const bound = args.oneOf(Object.keys(BOUNDS) as (keyof typeof BOUNDS)[]);
    if (bound) args.oneOf([bound, "ratio"]);
    if (!bound && !args.has("bound") && !args.has("ratio")) {
      throw args.mistake("give a bound, as in --abs 0.01 or --rel 1e-3");
    }
    const options = {
      ...bound && { [BOUNDS[bound]]: args.number(bound) },
      mode: args.choice("mode", ["small", "smooth", "best", "fast"]),
      fillValue: args.number("fill-value"),
      onProgress: showProgress("Compressing"),
    };
    if (!await isForDatasets(args, [".fwb"])) return await compressField(args, options);
    args.refuse(["ratio", ...Object.keys(INPUT_FLAGS)], "a field that goes to a .fwb");
    return await convertDatasets(
      args,
      { one: compressDataset, folder: compressFolder, describe: compressionTable },
      { ...options, bounds: boundsOf(args), pack: args.has("pack"), device: await deviceOf(args) },
    );
  },
};

function boundsOf(args: Arguments): Record<string, VariableBound> {
  const kinds = new Map([...Object.entries(BOUNDS), ["pointwiseRel", "pointwiseRel"]]);
  return Object.fromEntries((args.all("bound") ?? []).map((text) => {
    const [, name, kind, size] = text.match(/^(.+):([\w-]+)=(\S+)$/) ?? [];
    if (kinds.has(kind) && Number(size) >= 0) return [name, { [kinds.get(kind)!]: Number(size) }];
    throw args.mistake(
      `--bound is written like sst:abs=0.05, with abs, rel or pointwiseRel, not "${text}"`,
    );
  }));
}

async function compressField(args: Arguments, options: CompressOptions): Promise<string> {
  args.refuse(
    ["bound", "pack", ...Object.keys(DATASET_FLAGS)],
    "a dataset that goes to .nc or .zarr",
  );
  args.warnOfRepeats("variable");
  const [input, output] = args.operands;
  const opening = openOptions(args);
  const [ratio, overwrite] = [args.number("ratio"), args.has("force")];
  await assertWritable(output, { overwrite });

  const contents = await listDespiteObstacle(input, opening);
  await assertNotInput(output, contents.sources);
  const field = await readOne(input, contents, args.text("variable"));
  const bytes = await compress(field, { ...options, ratio, device: await deviceOf(args) });
  await writeWhole(output, { overwrite }, (file) => file.write(bytes));
  const made = inspect(bytes);
  return `Wrote ${printable(output)}: ${sizeText(made.bytes)}, ratio ${made.ratio.toFixed(2)}` +
    (ratio === undefined ? "" : `, with --abs ${made.abs}`);
}
