// The 225 products of one token of an 8B Llama, in wall time, beside ggml's Vulkan back end.

import { describeFormat, download, gemv, type GpuTensor, replayable, upload } from "../mod.ts";
import type { Matrix } from "../src/formats/layout.ts";
import { normalValues, quantizedWeights } from "../src/metrics/timing/speed.ts";
import { Stopwatch } from "../src/metrics/timing/stopwatch.ts";
import type { Bench } from "./bench.ts";
import type { Graph } from "./peers/ggml_vulkan.ts";
import { loadPeer } from "./products.ts";
import type { Row, Table } from "./table.ts";

const LLAMA_8B = { layers: 32, width: 4096, keys: 1024, hidden: 14336, vocabulary: 128256 };
const FOR_SOFTWARE = { layers: 2, width: 512, keys: 256, hidden: 1024, vocabulary: 2048 };

/** A product. It takes the result of the step `input`, or else the token's own activations. */
interface Step {
  readonly shape: Matrix;
  readonly input?: number;
}

/** Only q, o, gate and down feed a later product. Steps of one shape share its object. */
function stepsOf({ layers, width, keys, hidden, vocabulary }: typeof LLAMA_8B): Step[] {
  const [square, narrow, tall, head] = [width, keys, hidden, vocabulary]
    .map((rows) => ({ rows, cols: width }));
  const wide = { rows: width, cols: hidden };
  const steps: Step[] = [];
  const add = (shape: Matrix, input?: number): number => steps.push({ shape, input }) - 1;
  let stream: number | undefined;
  for (let layer = 0; layer < layers; layer++) {
    const [q] = [square, narrow, narrow].map((shape) => add(shape, stream));
    const o = add(square, q);
    const [gate] = [tall, tall].map((shape) => add(shape, o));
    stream = add(wide, gate);
  }
  add(head, stream);
  return steps;
}

/** The last step's result, through plain calls. */
async function token(steps: Step[], weights: GpuTensor[], x: GpuTensor): Promise<GpuTensor> {
  const results: GpuTensor[] = [];
  for (const { input } of steps) {
    results.push(await gemv(weights[results.length], input === undefined ? x : results[input]));
  }
  const logits = results.pop()!;
  for (const result of results) result.dispose();
  return logits;
}

/** The relative L2 distance. */
function distance(values: Float32Array, reference: Float32Array): number {
  const squares = (all: Float32Array): number => all.reduce((sum, each) => sum + each * each, 0);
  return Math.sqrt(squares(values.map((value, i) => value - reference[i])) / squares(reference));
}

/** Seconds for each token, and what was multiplied. */
interface TokenSpeed {
  readonly onGpu: number;
  readonly plain: number;
  readonly replayed: number;
  readonly logits: Float32Array;
  readonly graph: Graph;
}

async function measureToken(watch: Stopwatch, steps: Step[], format: string): Promise<TokenSpeed> {
  using held = new DisposableStack();
  const originals = new Map<Matrix, { resident: GpuTensor; bytes: Uint8Array }>();
  const weights: GpuTensor[] = [];
  for (const { shape } of steps) {
    const original = originals.get(shape)?.resident;
    const resident =
      await (original ? upload(original) : quantizedWeights(watch, { ...shape, format }));
    weights.push(held.use(resident));
    if (original) continue;
    originals.set(shape, { resident, bytes: (await download(resident)).data as Uint8Array });
  }
  const activations = normalValues(steps[0].shape.cols, 1).reverse();
  const x = held.use(await upload(activations, { device: watch.job.gpu.device }));

  const plainToken = (x: GpuTensor): Promise<GpuTensor> => token(steps, weights, x);
  const replayedToken = held.use(replayable(plainToken));
  const plain = async (): Promise<void> => (await plainToken(x)).dispose();
  const replayed = async (): Promise<void> => (await replayedToken(x)).dispose();
  const onGpu = await watch.gpuTime(plain);
  await replayed();
  const wallTimes = {
    plain: await watch.wallTime(plain, onGpu),
    replayed: await watch.wallTime(replayed, onGpu),
  };

  const logitsOf = async (run: typeof plainToken): Promise<Float32Array> =>
    (await download(held.use(await run(x)))).data as Float32Array;
  const logits = await logitsOf(plainToken);
  if (distance(await logitsOf(replayedToken), logits) !== 0) {
    throw new Error(`A replayed token in ${format} differs from a plain one`);
  }
  const products = steps.map(({ shape, input }) => (
    { ...shape, input, weights: originals.get(shape)!.bytes }
  ));
  const graph = { format: describeFormat(format).format.name, products, activations };
  return { onGpu, ...wallTimes, logits, graph };
}

async function* tokenRows(bench: Bench, steps: Step[]): AsyncGenerator<Row> {
  const peer = await loadPeer(bench);
  for (const format of bench.formats ?? ["q4_0", "q4_k", "q6_k", "iq4_xs"]) {
    const ours = await Stopwatch.run(bench.schedule, (watch) => measureToken(watch, steps, format));
    const theirs = describeFormat(format).ggml && peer?.(ours.graph, bench.schedule);
    const bytes = ours.graph.products.reduce((sum, { weights }) => sum + weights.length, 0);
    yield {
      format,
      "floor µs": 1e6 * bytes / bench.ceiling,
      "GPU µs": 1e6 * ours.onGpu,
      "plain µs": 1e6 * ours.plain,
      "replayed µs": 1e6 * ours.replayed,
      "ggml µs": theirs && 1e6 * theirs.seconds,
      "plain speed-up": theirs && theirs.seconds / ours.plain,
      "replayed speed-up": theirs && theirs.seconds / ours.replayed,
      "ggml differs by": theirs && distance(theirs.output, ours.logits),
    };
  }
}

/** A row for each format. */
export function tokenTables(bench: Bench): Table[] {
  const steps = stepsOf(bench.software ? FOR_SOFTWARE : LLAMA_8B);
  return [{ title: `A token of ${steps.length} products`, rows: tokenRows(bench, steps) }];
}
