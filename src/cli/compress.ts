// fewbits compress

import { printable } from "../base/text.ts";
import { compress, inspect } from "../bounded/mod.ts";
import { listContents } from "../io/contents.ts";
import { assertNotInput, assertWritable, writeWhole } from "../io/output.ts";
import { toTensorFile } from "../io/tensor_file.ts";
import type { Command } from "./arguments.ts";
import { DEVICE_FLAG, deviceOf, FORCE_FLAG, INPUT_FLAGS, openOptions } from "./shared_flags.ts";
import { showProgress, sizeText } from "./terminal.ts";

/** Each flag that gives a bound, and the option that it stands for. */
const BOUNDS = { "abs": "abs", "rel": "rel", "psnr": "psnr", "pointwise-rel": "pointwiseRel" };

export const compressCommand: Command = {
  name: "compress",
  summary: "Compress a field under an error bound",
  operands: ["IN", "OUT"],
  flags: {
    "abs": { value: "E", help: "No value moves by more than E. Zero is lossless" },
    "rel": { value: "E", help: "No value moves by more than E times the field's range" },
    "psnr": { value: "DB", help: "The peak signal-to-noise ratio is at least DB" },
    "pointwise-rel": { value: "E", help: "No value moves by more than E times itself" },
    "mode": { value: "MODE", help: "small (the default), smooth, best or fast" },
    "variable": { value: "NAME", help: "The variable, if IN has several" },
    "fill-value": { value: "X", help: "What marks missing values. Default: what IN declares" },
    ...INPUT_FLAGS,
    ...DEVICE_FLAG,
    ...FORCE_FLAG,
  },
  examples: [
    "compress ocean.nc sst.fwb --variable sst --rel 1e-3",
    "compress wind.f32 wind.fwb --shape 100x500x500 --type f32 --abs 0.01 --mode fast",
  ],
  async run(args) {
    const [input, output] = args.operands;
    const bound = args.oneOf(Object.keys(BOUNDS) as (keyof typeof BOUNDS)[]);
    if (!bound) throw args.mistake("give a bound, as in --abs 0.01 or --rel 1e-3");
    const options = {
      [BOUNDS[bound]]: args.number(bound),
      mode: args.choice("mode", ["small", "smooth", "best", "fast"]),
      fillValue: args.number("fill-value"),
      onProgress: showProgress("Compressing"),
    };
    const opening = openOptions(args);
    const overwrite = args.has("force");
    await assertWritable(output, { overwrite });

    const contents = await listContents(input, opening);
    await assertNotInput(output, contents.sources);
    const field = await toTensorFile(input, contents).read(args.text("variable"));
    const bytes = await compress(field, { ...options, device: await deviceOf(args) });
    await writeWhole(output, { overwrite }, (file) => file.write(bytes));
    const { ratio } = inspect(bytes);
    return `Wrote ${printable(output)}: ${sizeText(bytes.byteLength)}, ratio ${ratio.toFixed(2)}`;
  },
};
