// Summarizes two arrays of f32 on the GPU, which reduces each run to a digest for the host to merge.

import { ceilDiv, runs } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { bytesOf } from "../../base/arrays.ts";
import type { Bytes } from "../../gpu/memory.ts";
import { eachRun } from "../../tensors/split.ts";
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

/** Where each member of the kernel's `Digest` starts, in words. */
const MEMBER = {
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
const DIGEST_WORDS = 24;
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
  const pieces: { start: number; digests: Uint32Array }[] = [];
  const arrays = { reference: [reference, 4], approximation: [approximation, 4] } as const;
  await eachRun(job, count, arrays, ({ start, length, buffers }) => {
    const workgroups = ceilDiv(length, RUN);
    const digests = new Uint32Array(workgroups * DIGEST_WORDS);
    pieces.push({ start, digests });
    return job.dispatch(SUMMARIZE, {
      buffers: { ...buffers, digests: bytesOf(digests) },
      params: { count: length, fillBits },
      workgroups,
    });
  });
  await job.settle();

  let summary = NOTHING;
  for (const { start, digests } of pieces) {
    for (const [at] of runs(digests.length, DIGEST_WORDS)) {
      summary = merge(summary, readDigest(digests.subarray(at, at + DIGEST_WORDS), start));
    }
  }
  return summary;
}

/** One run's summary. Its indices count from `start`. */
function readDigest(words: Uint32Array, start: number): Summary {
  const floats = new Float32Array(words.buffer, words.byteOffset, words.length);
  const sums = (lane: number): Sums => ({
    unit: 2 ** ((words[MEMBER.exponents + lane] | 0) - EXPONENT_BIAS),
    pivot: floats[MEMBER.pivots + lane],
    sum: floats[MEMBER.sums + lane],
    squares: floats[MEMBER.squares + lane],
  });
  const peak = (at: number, divisor: number): Peak =>
    words[at] === NO_INDEX ? NO_PEAK : {
      value: absoluteError(floats[at + 1], floats[at + 2]) / divisor,
      index: start + words[at],
    };
  const count = words[MEMBER.count];
  return {
    count,
    nonFinite: words[MEMBER.nonFinite],
    min: floats[MEMBER.min],
    max: floats[MEMBER.max],
    absolute: peak(MEMBER.absolutePeak, 1),
    relative: peak(MEMBER.relativePeak, Math.abs(floats[MEMBER.relativePeak + 1])),
    ...momentsOf(count, {
      reference: sums(0),
      approximation: sums(1),
      error: sums(2),
      products: floats[MEMBER.squares + 3],
      magnitudes: floats[MEMBER.sums + 3],
    }),
  };
}
