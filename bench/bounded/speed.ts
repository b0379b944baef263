// Throughput on one large field.

import { compress, decompress, dualQuantize, inspect, type Tensor, upload } from "../../mod.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { gpuSeconds } from "../../src/gpu/timer.ts";
import type { Row } from "../table.ts";
import { warmer } from "./warm_up.ts";

/** How to time. */
export interface SpeedPlan {
  device: GPUDevice;
  rel: number;
  fillValue?: number;
  /** How long the GPU is kept busy before each timed call, since its clock follows the load. */
  warmUpMs: number;
  iterations: number;
}

/** `field` repeated along its first axis. */
export function repeated({ data, shape: [first = 1, ...others] }: Tensor, times: number): Tensor {
  const all = new (data.constructor as Float32ArrayConstructor)(times * data.length);
  for (let i = 0; i < times; i++) all.set(data, i * data.length);
  return { data: all, shape: [times * first, ...others] };
}

/** GB/s of the field's bytes: in GPU time over every dispatch of a call, and in wall time. */
export async function* speedRows(field: Tensor, plan: SpeedPlan): AsyncGenerator<Row> {
  const { device, rel, fillValue, warmUpMs, iterations } = plan;
  const bound = { rel, fillValue, device };
  const warmUp = warmer(device, warmUpMs);
  const rate = (seconds: number[]): number =>
    field.data.byteLength / 1e9 / seconds.sort((a, b) => a - b)[seconds.length >> 1];

  async function row(call: string, run: () => Promise<unknown>, ratio?: number): Promise<Row> {
    const [gpu, wall]: number[][] = [[], []];
    const timed = async (): Promise<void> => {
      const start = performance.now();
      await run();
      wall.push((performance.now() - start) / 1000);
    };
    await run();
    for (let i = 0; i < iterations; i++) {
      await warmUp();
      if (device.features.has("timestamp-query")) gpu.push(await gpuSeconds(Gpu.of(device), timed));
      else await timed();
    }
    return {
      ["call".padEnd(32)]: call.padEnd(32),
      "GPU GB/s": gpu.length > 0 ? rate(gpu) : undefined,
      "wall GB/s": rate(wall),
      "ratio": ratio?.toFixed(2),
    };
  }

  using resident = await upload(field, { device });
  for (const mode of ["fast", "small"] as const) {
    const bytes = await compress(resident, { ...bound, mode });
    const { ratio } = inspect(bytes);
    yield await row(
      `compress ${mode}, resident`,
      () => compress(resident, { ...bound, mode }),
      ratio,
    );
    yield await row(
      `decompress ${mode}, resident`,
      async () => (await decompress(bytes, { device, resident: true })).dispose(),
    );
    if (mode === "small") break;
    yield await row(
      `compress ${mode}, typed array`,
      () => compress(field, { ...bound, mode }),
      ratio,
    );
    yield await row(`decompress ${mode}, typed array`, () => decompress(bytes, { device }));
  }
  yield await row(
    "dualQuantize, resident",
    async () => (await dualQuantize(resident, bound)).dispose(),
  );
}
