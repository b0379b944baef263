// What users type or store and hand back, as parsers to fuzz: formats, plain data and command lines.

import assert from "node:assert/strict";
import {
  compress,
  decompress,
  dequantize,
  describeFormat,
  dualDequantize,
  dualQuantize,
  formatNames,
  quantize,
} from "../../mod.ts";
import { countOf } from "../../src/tensors/shape.ts";
import { hills, withLand } from "../bounded/support.ts";
import { fewbits } from "../cli/support.ts";
import { fixture } from "../io/support.ts";
import { matrix, REPRESENTATIVES } from "../support/checks.ts";

const cpu = { device: "cpu" };

/** A parser of plain data, which `read` turns into a tensor. */
function dataParser(originals, words, read) {
  return {
    refusals: ["TypeError", "RangeError"],
    mutate: (mutator) => mutator.data(mutator.pick(originals), words),
    async read(input) {
      const { data, shape } = await read(input);
      assert(data.length === countOf(shape));
    },
  };
}

const FORMATS = [
  ...REPRESENTATIVES,
  { name: "nf4", blockSize: 128, doubleQuant: true },
  { name: "codebook", values: [-1, 0, 0.5, 1], blockSize: 16 },
];
const FORMAT_WORDS = ["q4_k", "int2", "dynamic8", "row", "blockSize", "symmetric", "values"];
const WEIGHTS = matrix(2, 33);
const QUANTIZED = await Promise.all([
  ...FORMATS.map((format) => quantize(WEIGHTS, format, cpu)),
  ...FORMATS.map((format) => quantize(matrix(2, 0), format, cpu)),
]);

const CODED = await Promise.all([
  dualQuantize(withLand(hills([6, 20]), -999), { abs: 0.01, fillValue: -999, radius: 8, ...cpu }),
  dualQuantize(hills([3, 4, 5], { Type: Float64Array }), { pointwiseRel: 0.1, ...cpu }),
  dualQuantize(hills([40], { Type: Float16Array }), { abs: 0, ...cpu }),
  dualQuantize(hills([0, 3]), { abs: 1, ...cpu }),
]);

const STREAM = await compress(hills([4, 5, 6]), { abs: 0.1, mode: "fast", ...cpu });

/** Runs a command line, and throws what it prints if it fails. */
async function run(...args) {
  const { code, err } = await fewbits(...args);
  if (code !== 0) throw new Error(err.split("\n").at(-1).replace("fewbits: ", ""));
}

/** Only flags are changed, so that no line can name another file or a model to download. */
const FLAGS = {
  inspect: "--shape 2x28 --type f32 --big-endian --json",
  compress: "--rel 1e-3 --mode fast --fill-value -999 --variable version1",
  sweep: "--formats q4_0,int4:blockSize=64:symmetric=false --effort default --csv",
};
const FLAG_WORDS = ["abs", "psnr", "shape", "type", "transpose", "tensor", "nf4", "row", "u8"];
const PLAN = {
  "blk.0.ffn_up.weight": "q4_0",
  "token_embd.weight": { name: "q8_0", blockSize: 32 },
};

export const ARGUMENT_PARSERS = {
  "format": dataParser(FORMATS, FORMAT_WORDS, async (format) => {
    const { format: resolved } = describeFormat(format);
    return await dequantize(await quantize(WEIGHTS, resolved, cpu), cpu);
  }),
  "quantized-tensor": dataParser(QUANTIZED, FORMAT_WORDS, (tensor) => dequantize(tensor, cpu)),
  "dual-codes": dataParser(CODED, ["floor", "fillValue"], (coded) => dualDequantize(coded, cpu)),
  "region": dataParser(
    [[[1, 3], null, [0, 6]]],
    [],
    (region) => decompress(STREAM, { region, ...cpu }),
  ),
  "flags": {
    refusals: ["Error"],
    mutate(mutator) {
      const [command, flags] = mutator.pick(Object.entries(FLAGS));
      return [command, mutator.text(flags, FLAG_WORDS).split(/[ \0]/)];
    },
    read([command, flags], dir) {
      const output = command === "compress" ? [dir.path("output.fwb"), "--force"] : [];
      const device = command === "inspect" ? [] : ["--device=cpu"];
      return run(command, fixture("version1.npy"), ...output, ...device, ...flags);
    },
  },
  "plan": {
    refusals: ["Error"],
    mutate: (mutator) => mutator.json(PLAN, formatNames.slice(0, 8)),
    read(bytes, dir) {
      const files = [fixture("model.gguf"), dir.path("output.gguf")];
      return run(
        "quantize",
        ...files,
        "--force",
        "--device=cpu",
        "--plan",
        dir.write("plan", bytes),
      );
    },
  },
};
