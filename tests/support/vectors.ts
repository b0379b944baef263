// What real ggml and bitsandbytes made of our inputs, as recorded in tests/vectors/ by the
// scripts/make_*_vectors.ts. This file defines those inputs and loads the records.

import { createHash } from "node:crypto";
import { loadWeights } from "../../examples/weights.ts";
import type { Tensor } from "../../src/tensors/types.ts";
import { edgeCases, gaussian, heavyTailed, importance } from "./inputs.ts";

/** The kinds of data on which quantizers' errors are compared. */
export type SampleName = "gaussian" | "heavyTailed" | "real";

/** A quantizer's {@link squaredError} on each sample. */
export type SampleErrors = Record<SampleName, number>;

/** A matrix of 16 rows, and a weight for each of its columns. */
export interface Sample {
  name: SampleName;
  tensor: Tensor<Float32Array>;
  importance: Float32Array;
}

/** The samples behind every {@link SampleErrors}. */
export async function loadSamples(): Promise<Sample[]> {
  const rows = 16;
  const sample = (name: SampleName, data: Float32Array): Sample => {
    const cols = data.length / rows;
    return { name, tensor: { data, shape: [rows, cols] }, importance: importance(cols) };
  };
  const real = await loadWeights();
  return [
    sample("gaussian", gaussian(rows * 1024)),
    sample("heavyTailed", heavyTailed(rows * 1024)),
    sample("real", real.data.slice(0, rows * real.shape[1])),
  ];
}

/** The sum of squared differences, each times its column's weight if there are any. */
export function squaredError(
  original: ArrayLike<number>,
  restored: ArrayLike<number>,
  weights: ArrayLike<number> = [1],
): number {
  let sum = 0;
  for (let i = 0; i < original.length; i++) {
    sum += weights[i % weights.length] * (original[i] - restored[i]) ** 2;
  }
  return sum;
}

/** The SHA-256 of an array's bytes, in hexadecimal. It tells −0 from 0. */
export function sha256(array: ArrayBufferView): string {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  return createHash("sha256").update(bytes).digest("hex");
}

/** Blocks in one of ggml's formats, and the digest of the f32 values that ggml reads from them. */
export interface GgmlBlocks {
  shape: number[];
  data: Uint8Array;
  valuesSha256: string;
}

/** ggml's results in one format. */
export interface GgmlVectors {
  /** What it makes of {@link edgeCases}. */
  edgeCases: GgmlBlocks;
  /** Random bytes whose values are all finite. */
  random: GgmlBlocks;
  squaredError: SampleErrors;
  /** Its error when given each sample's `importance`, weighted by the same. */
  weightedError: SampleErrors;
}

/** ggml's results, by format name. */
export function loadGgmlVectors(): Record<string, GgmlVectors> {
  return readVectors("ggml");
}

/** One of bitsandbytes' formats, as fewbits names it. */
export interface BitsandbytesFormat {
  name: "nf4" | "fp4" | "dynamic8";
  blockSize: number;
  doubleQuant?: boolean;
}

/** One input as bitsandbytes quantized it. */
export interface BitsandbytesCase {
  input: "edgeCases" | "gaussian" | "heavyTailed";
  /** Its codes, absmax and nested state, as a quantized tensor. */
  quantized: {
    format: BitsandbytesFormat;
    shape: number[];
    data: Uint8Array;
    scales: Float32Array | Uint8Array;
    nestedScales?: Float32Array;
    nestedOffset?: number;
  };
  /** The digest of the f32 values that it reads back. */
  valuesSha256: string;
}

/** bitsandbytes' results. */
export interface BitsandbytesVectors {
  /** The value of each code. */
  tables: Record<BitsandbytesFormat["name"], Float32Array>;
  cases: BitsandbytesCase[];
  errors: { format: BitsandbytesFormat; squaredError: SampleErrors }[];
}

/** bitsandbytes' tables, codes and errors. */
export function loadBitsandbytesVectors(): BitsandbytesVectors {
  return readVectors("bitsandbytes");
}

/** The values that a case was made from. */
export function caseInput(input: BitsandbytesCase["input"], shape: number[]): Tensor<Float32Array> {
  const count = shape.reduce((product, length) => product * length);
  const generate = { gaussian, heavyTailed, edgeCases: () => edgeCases().data }[input];
  return { data: generate(count), shape };
}

/** JSON in which a typed array is `{ "u8": base64 }` or `{ "f32": base64 }`. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, item) => {
    if (!ArrayBuffer.isView(item)) return item;
    const bytes = new Uint8Array(item.buffer, item.byteOffset, item.byteLength);
    return { [item instanceof Float32Array ? "f32" : "u8"]: bytes.toBase64() };
  }, 2);
}

/** The inverse of {@link toJson}. */
export function fromJson<T>(text: string): T {
  return JSON.parse(text, (_, item) => {
    if (typeof item?.u8 === "string") return Uint8Array.fromBase64(item.u8);
    if (typeof item?.f32 === "string") {
      return new Float32Array(Uint8Array.fromBase64(item.f32).buffer);
    }
    return item;
  });
}

/** Records a peer's results, and which release of it gave them. */
export function writeVectors(peer: string, source: string, vectors: unknown): void {
  Deno.writeTextFileSync(vectorsFile(peer), toJson({ source, vectors }) + "\n");
}

function readVectors<T>(peer: string): T {
  return fromJson<{ vectors: T }>(Deno.readTextFileSync(vectorsFile(peer))).vectors;
}

function vectorsFile(peer: string): URL {
  return new URL(`../vectors/${peer}.json`, import.meta.url);
}
