// Sends every one of the 2³² float32 bit patterns through compress and decompress on this machine's
// GPU, under several bounds, and judges each result in f64 on the host. It takes a real GPU.
//
//   deno run --allow-read scripts/prove_bound.ts

import { type BoundOptions, compress, decompress } from "../mod.ts";

const BOUNDS: BoundOptions[] = [
  { abs: 1e-3, fillValue: 0 },
  { abs: 0.5, fillValue: -999 },
  { abs: 1e-42 },
  { abs: 1e36 },
  { pointwiseRel: 1e-3 },
];
const SLICE = 2 ** 22;

/** A worker takes the slices `first`, `first + stride`, … */
interface Share {
  bound: BoundOptions;
  first: number;
  stride: number;
}

interface Findings {
  checked: number;
  broken: number;
  /** The largest error, in units of the bound. */
  worst: number;
}

function judge(
  given: Float32Array,
  back: Float32Array,
  bound: BoundOptions,
  findings: Findings,
): void {
  const { abs = 0, pointwiseRel = 0, fillValue = NaN } = bound;
  const [givenBits, backBits] = [new Int32Array(given.buffer), new Int32Array(back.buffer)];
  let broken = 0;
  let worst = findings.worst;
  for (let i = 0; i < given.length; i++) {
    const x = given[i], y = back[i];
    if (!Number.isFinite(x)) broken += Number(givenBits[i] !== backBits[i]);
    else if (x === fillValue || y === fillValue) broken += Number(x !== y);
    else {
      const error = Math.abs(x - y), allowed = abs + pointwiseRel * Math.abs(x);
      if (!(error <= allowed) || pointwiseRel > 0 && (givenBits[i] ^ backBits[i]) < 0) broken++;
      if (error > worst * allowed) worst = error / allowed;
    }
  }
  findings.checked += given.length;
  findings.broken += broken;
  findings.worst = worst;
}

function countFrom(start: number, patterns: Int32Array): void {
  for (let i = 0; i < patterns.length; i++) patterns[i] = start + i | 0;
}

async function prove({ bound, first, stride }: Share): Promise<Findings> {
  const findings = { checked: 0, broken: 0, worst: 0 };
  const patterns = new Int32Array(SLICE);
  const given = new Float32Array(patterns.buffer);
  for (let start = first * SLICE; start < 2 ** 32; start += stride * SLICE) {
    countFrom(start | 0, patterns);
    const { data } = await decompress(await compress(given, { ...bound, mode: "fast" }));
    judge(given, data as Float32Array, bound, findings);
    (data.buffer as ArrayBuffer).transfer(0); // Fresh pages cost more than the check.
  }
  return findings;
}

function ask(worker: Worker, share: Share): Promise<Findings> {
  worker.postMessage(share);
  return new Promise((resolve) => worker.onmessage = ({ data }) => resolve(data));
}

if ("postMessage" in self) {
  const scope = self as unknown as Worker;
  scope.onmessage = async ({ data }) => scope.postMessage(await prove(data));
} else {
  const stride = navigator.hardwareConcurrency;
  const workers = Array.from(
    { length: stride },
    () => new Worker(import.meta.url, { type: "module" }),
  );
  for (const bound of BOUNDS) {
    const shares = await Promise.all(
      workers.map((worker, first) => ask(worker, { bound, first, stride })),
    );
    const total = (name: keyof Findings): number =>
      shares.reduce((sum, share) => sum + share[name], 0);
    const worst = Math.max(...shares.map(({ worst }) => worst));
    console.log(
      `${JSON.stringify(bound)}: ${total("checked")} values, ${total("broken")} broken, ` +
        `worst error ${worst} of the bound`,
    );
    if (total("broken") > 0) Deno.exitCode = 1;
  }
  for (const worker of workers) worker.terminate();
}
