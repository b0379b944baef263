// Summarizes two arrays of f32 on the GPU, which reduces each run to a record for the host to merge.

import { ceilDiv, runs } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { bytesOf } from "../../base/arrays.ts";
import { type Bytes, slice } from "../../gpu/memory.ts";
import {
  absoluteError,
  merge,
  momentsOf,
  NO_PEAK,
  NOTHING,
  type Peak,
  type Summary,
  type Sums,
} from "./summary.ts";

/** The values of one workgroup: few enough that a thread's f32 sums keep six digits. */
const RUN = 8192;
const SUMMARIZE = kernel("metrics/summarize", { RUN });

/** Where each field of the kernel's `Record` starts, in words. */
const FIELD = {
  exponents: 0,
  count: 3,
  pivots: 4,
  nonFinite: 7,
  sums: 8,
  squares: 12,
  min: 16,
  max: 17,
  absolutePeak: 18,
  relativePeak: 21,
};
const RECORD_WORDS = 24;
const NO_INDEX = 0xffffffff;
/** The exponent of a `Wide` whose fraction counts in ones. */
const EXPONENT_BIAS = 150;

/** Summarizes those of `count` pairs whose reference is finite and is not `fillValue`. */
export async function summarizeOnGpu(
  job: Job,
  reference: Bytes,
  approximation: Bytes,
  count: number,
  fillValue: number,
): Promise<Summary> {
  const [fillBits] = new Uint32Array(Float32Array.of(fillValue).buffer);
  const pieces: { start: number; records: Uint32Array }[] = [];
  for (const [start, length] of runs(count, job.gpu.limits.bindingBytes / 4)) {
    const workgroups = ceilDiv(length, RUN);
    const records = new Uint32Array(workgroups * RECORD_WORDS);
    await job.dispatch(SUMMARIZE, {
      buffers: {
        reference: slice(reference, 4 * start, 4 * length),
        approximation: slice(approximation, 4 * start, 4 * length),
        records: bytesOf(records),
      },
      params: { count: length, fillBits },
      workgroups,
    });
    pieces.push({ start, records });
    await job.checkpoint(start + length, count);
  }
  await job.settle();

  let summary = NOTHING;
  for (const { start, records } of pieces) {
    for (const [at] of runs(records.length, RECORD_WORDS)) {
      summary = merge(summary, readRecord(records.subarray(at, at + RECORD_WORDS), start));
    }
  }
  return summary;
}

/** One run's summary. Its indices count from `start`. */
function readRecord(words: Uint32Array, start: number): Summary {
  const floats = new Float32Array(words.buffer, words.byteOffset, words.length);
  const sums = (lane: number): Sums => ({
    unit: 2 ** ((words[FIELD.exponents + lane] | 0) - EXPONENT_BIAS),
    pivot: floats[FIELD.pivots + lane],
    sum: floats[FIELD.sums + lane],
    squares: floats[FIELD.squares + lane],
  });
  const peak = (at: number, divisor: number): Peak =>
    words[at] === NO_INDEX ? NO_PEAK : {
      value: absoluteError(floats[at + 1], floats[at + 2]) / divisor,
      index: start + words[at],
    };
  const count = words[FIELD.count];
  return {
    count,
    nonFinite: words[FIELD.nonFinite],
    min: floats[FIELD.min],
    max: floats[FIELD.max],
    absolute: peak(FIELD.absolutePeak, 1),
    relative: peak(FIELD.relativePeak, Math.abs(floats[FIELD.relativePeak + 1])),
    ...momentsOf(count, {
      reference: sums(0),
      approximation: sums(1),
      error: sums(2),
      products: floats[FIELD.squares + 3],
      magnitudes: floats[FIELD.sums + 3],
    }),
  };
}
