// Records what real bitsandbytes does with our inputs, in tests/vectors/bitsandbytes.json.
// PYTHON names an interpreter that has torch, numpy and bitsandbytes; the default is python3.
//
//   deno run --allow-all scripts/make_bitsandbytes_vectors.ts

import { execFileSync } from "node:child_process";
import { edgeCases } from "../tests/support/inputs.ts";
import {
  type BitsandbytesCase,
  type BitsandbytesFormat,
  type BitsandbytesVectors,
  caseInput,
  fromJson,
  loadSamples,
  type SampleErrors,
  sha256,
  squaredError,
  toJson,
  writeVectors,
} from "../tests/support/vectors.ts";

type Case = [format: BitsandbytesFormat, input: BitsandbytesCase["input"], shape: number[]];

interface Output {
  source: string;
  tables: BitsandbytesVectors["tables"];
  results: { quantized: BitsandbytesCase["quantized"]; restored: Float32Array }[];
}

const FOUR_BIT = ["nf4", "fp4"] as const;

const cases: Case[] = [
  ...FOUR_BIT.flatMap((name): Case[] => [
    [{ name, blockSize: 64, doubleQuant: false }, "edgeCases", edgeCases().shape],
    [{ name, blockSize: 64, doubleQuant: false }, "gaussian", [8, 256]],
    [{ name, blockSize: 64, doubleQuant: false }, "gaussian", [5]],
    // Odd counts, whose blocks cross rows and end in a partial one.
    [{ name, blockSize: 32, doubleQuant: false }, "heavyTailed", [7, 45]],
    [{ name, blockSize: 256, doubleQuant: false }, "gaussian", [3, 333]],
    [{ name, blockSize: 4096, doubleQuant: false }, "heavyTailed", [5, 999]],
    // Less than one run of 256 scales, and more than one.
    [{ name, blockSize: 64, doubleQuant: true }, "gaussian", [8, 256]],
    [{ name, blockSize: 32, doubleQuant: true }, "heavyTailed", [33, 301]],
  ]),
  [{ name: "dynamic8", blockSize: 256 }, "edgeCases", edgeCases().shape],
  [{ name: "dynamic8", blockSize: 64 }, "gaussian", [7, 45]],
  [{ name: "dynamic8", blockSize: 4096 }, "heavyTailed", [9, 999]],
];

const measuredFormats: BitsandbytesFormat[] = [
  ...FOUR_BIT.flatMap((name) => [
    { name, blockSize: 64, doubleQuant: false },
    { name, blockSize: 64, doubleQuant: true },
    { name, blockSize: 256, doubleQuant: false },
  ]),
  { name: "dynamic8", blockSize: 4096 },
  { name: "dynamic8", blockSize: 256 },
];

function runBitsandbytes(jobs: unknown[]): Output {
  return fromJson(execFileSync(
    Deno.env.get("PYTHON") ?? "python3",
    [`${import.meta.dirname}/run_bitsandbytes.py`],
    { input: toJson(jobs), encoding: "utf8", maxBuffer: Infinity },
  ));
}

const { source, tables, results } = runBitsandbytes(
  cases.map(([format, input, shape]) => ({ format, ...caseInput(input, shape) })),
);

const samples = await loadSamples();
const measured = runBitsandbytes(
  measuredFormats.flatMap((format) => samples.map(({ tensor }) => ({ format, ...tensor }))),
).results;

function sampleErrors(formatIndex: number): SampleErrors {
  return Object.fromEntries(samples.map(({ name, tensor }, i) => {
    const { restored } = measured[formatIndex * samples.length + i];
    return [name, squaredError(tensor.data, restored)];
  })) as SampleErrors;
}

const vectors: BitsandbytesVectors = {
  tables,
  cases: results.map(({ quantized, restored }, i) => (
    { input: cases[i][1], quantized, valuesSha256: sha256(restored) }
  )),
  errors: measuredFormats.map((format, i) => ({ format, squaredError: sampleErrors(i) })),
};
writeVectors("bitsandbytes", source, vectors);
