// The host's time for one product, beside that for a bare WebGPU dispatch. Each is a link of a chain
// that is too small to keep a GPU busy, and includes its share of the submissions.

import { gemv, type GpuTensor, quantize, replayable, upload } from "../mod.ts";
import { normalValues } from "../src/metrics/timing/speed.ts";
import { median } from "../src/metrics/timing/stopwatch.ts";
import type { Bench } from "./bench.ts";
import type { Row, Table } from "./table.ts";

const LINKS = 128;
const WIDTH = 32;

const BARE_KERNEL = `
  @group(0) @binding(0) var<storage> weights: array<f32>;
  @group(0) @binding(1) var<storage> x: array<f32>;
  @group(0) @binding(2) var<storage, read_write> y: array<f32>;
  @compute @workgroup_size(1) fn main() { y[0] = weights[0] * x[0]; }`;

/** A chain with the least that WebGPU allows: one pipeline, bind groups made beforehand, one pass. */
function bareChain(device: GPUDevice, owner: DisposableStack): () => void {
  const module = device.createShaderModule({ code: BARE_KERNEL });
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
  const newBuffer = (): GPUBuffer =>
    owner.adopt(
      device.createBuffer({ size: 256, usage: GPUBufferUsage.STORAGE }),
      (b) => b.destroy(),
    );
  const vectors = [newBuffer(), newBuffer()];
  const groups = Array.from({ length: LINKS }, (_, link) =>
    device.createBindGroup({
      layout: pipeline.getBindGroupLayout(0),
      entries: [newBuffer(), vectors[link % 2], vectors[1 - link % 2]]
        .map((buffer, binding) => ({ binding, resource: { buffer } })),
    }));
  return () => {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    for (const group of groups) {
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(1);
    }
    pass.end();
    device.queue.submit([encoder.finish()]);
  };
}

async function chainOf(matrices: GpuTensor[], x: GpuTensor): Promise<GpuTensor> {
  let result = x;
  for (const weights of matrices) {
    const input = result;
    result = await gemv(weights, input);
    if (input !== x) input.dispose();
  }
  return result;
}

/** The microseconds for each link, until the last is submitted. */
async function timeLinks({ schedule }: Bench, chain: () => unknown): Promise<number> {
  const start = performance.now();
  let links = 0;
  do await chain(); while (links += LINKS, performance.now() - start < (schedule.passMs ?? 100));
  const microseconds = 1000 * (performance.now() - start) / links;
  await schedule.device.queue.onSubmittedWorkDone();
  return microseconds;
}

async function* hostTimeRows(bench: Bench): AsyncGenerator<Row> {
  const { device, passes = 5 } = bench.schedule;
  using held = new DisposableStack();
  const floats = { data: normalValues(WIDTH * WIDTH, WIDTH ** -0.5), shape: [WIDTH, WIDTH] };
  const weights = await quantize(floats, bench.formats?.[0] ?? "q4_0", { device });
  const matrices: GpuTensor[] = [];
  while (matrices.length < LINKS) matrices.push(held.use(await upload(weights, { device })));
  const x = held.use(await upload(normalValues(WIDTH, 1), { device }));
  const replayed = held.use(replayable((x) => chainOf(matrices, x)));

  const chains = Object.entries({
    "a bare dispatch": bareChain(device, held),
    "await gemv": async () => (await chainOf(matrices, x)).dispose(),
    "gemv, replayed": async () => (await replayed(x)).dispose(),
  }).map(([call, chain]) => ({ call, chain, times: [] as number[] }));
  // They take turns, since a host's speed drifts. The first turn compiles.
  for (let pass = 0; pass <= passes; pass++) {
    for (const { chain, times } of chains) times.push(await timeLinks(bench, chain));
  }
  const medians = chains.map(({ times }) => median(times.slice(1)));
  for (const [i, { call }] of chains.entries()) {
    yield { call, "host µs": medians[i], "over bare": medians[i] / medians[0] };
  }
}

/** One table. */
export function hostTimeTables(bench: Bench): Table[] {
  return [{ title: "The host's time for one call", labelWidth: 16, rows: hostTimeRows(bench) }];
}
