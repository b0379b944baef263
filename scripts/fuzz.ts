// Gives the parsers in tests/fuzz/ a million mutated inputs, and watches for hangs and for memory.
//
//   deno run -A scripts/fuzz.ts [--only PARSER,…] [--seed FIRST] [--inputs EACH]

import { parseArgs } from "node:util";

/** Long enough for a software GPU to compile its kernels. */
const LONGEST_SECONDS = 30;
const MOST_RESIDENT_BYTES = 2 ** 30;

interface Tally {
  name: string;
  read: number;
  refused: number;
  failed: number;
}

const text = { type: "string" } as const;
const { values } = parseArgs({ options: { only: text, seed: text, inputs: text } });
const query = new URLSearchParams(values as Record<string, string>);
const worker = new Worker(import.meta.resolve(`../tests/fuzz/worker.ts?${query}`), {
  type: "module",
});

let [current, since] = ["the start", performance.now()];
let [inputs, failures, peak, slowest] = [0, 0, 0, { input: current, seconds: 0 }];
const secondsSpent = (): number => (performance.now() - since) / 1000;

const watchdog = setInterval(() => {
  peak = Math.max(peak, Deno.memoryUsage().rss);
  if (secondsSpent() < LONGEST_SECONDS && peak < MOST_RESIDENT_BYTES) return;
  console.error(`Stopped at ${current}, after ${secondsSpent().toFixed(0)} s, with ${peak} bytes`);
  Deno.exit(1);
}, 50);

worker.onmessage = (
  { data: { trying, tally } }: MessageEvent<{ trying?: string; tally?: Tally }>,
) => {
  if (secondsSpent() > slowest.seconds) slowest = { input: current, seconds: secondsSpent() };
  [current, since] = [trying ?? current, performance.now()];
  if (trying) inputs++;
  else if (tally) {
    const { name, read, refused, failed } = tally;
    console.log(
      `${name}: ${read} read, ${refused} refused, ${failed} failed. ` +
        `Slowest: ${slowest.seconds.toFixed(2)} s (${slowest.input})`,
    );
    failures += failed;
    // Such a run shows nothing about the parser.
    if (read + refused >= 100 && read * refused === 0) {
      throw new Error(`${name} treated all inputs alike`);
    }
    slowest.seconds = 0;
  } else {
    const [minutes, megabytes] = [since / 60_000, peak / 1e6].map(Math.round);
    console.log(`${inputs} inputs, ${failures} failed, in ${minutes} min and ${megabytes} MB`);
    clearInterval(watchdog);
    worker.terminate();
    Deno.exitCode = Math.min(failures, 1);
  }
};
