// A model multiplies by the same matrices again and again, and preparing a product costs the host
// as much as dispatching it. So each matrix remembers the commands of its last few calls, and a call
// on the same buffers with the same settings only queues them again.

import type { Command } from "../gpu/commands.ts";
import type { Gpu } from "../gpu/gpu.ts";
import { Memory } from "../gpu/memory.ts";
import type { PooledBuffer } from "../gpu/pool.ts";
import type { Reserve } from "../gpu/reserve.ts";
import { Tape } from "../gpu/tape.ts";
import { inherit, passOn, type Verdict } from "../gpu/verdict.ts";
import type { Dense, DenseType } from "./dense.ts";
import { type Downloaded, type GpuTensor, TensorOnGpu } from "./gpu_tensor.ts";
import type { Operand } from "./operand.ts";
import { TENSOR } from "./results.ts";
import type { Kernels, Operation } from "./run.ts";
import { countOf } from "./shape.ts";
import type { Tiled } from "./tiled.ts";

/** The most calls that a matrix remembers. */
const MOST_REMEMBERED = 4;
/** A call with more results takes the GPU much longer than the host. */
const MOST_RESULTS = 2 ** 20;

/** A call whose first operand is a matrix, and whose result is plain floats. */
export interface Call extends Pick<Operation<unknown>, "options"> {
  readonly operands: readonly [Operand, ...(Operand | undefined)[]];
  /** Of the result. */
  readonly shape: readonly number[];
  /** All else that its commands depend on. */
  readonly settings: readonly unknown[];
}

/** What a call came to. */
interface Remembered {
  readonly key: readonly unknown[];
  readonly commands: readonly Command[];
  /** The buffers that the commands write, and the one among them that ends with the result. */
  readonly buffers: readonly PooledBuffer[];
  readonly result: PooledBuffer;
  readonly type: DenseType;
  readonly size: number;
}

const remembered = new WeakMap<Tiled, Remembered[]>();

/** `call` as one that can be repeated, if it is small and takes place on one GPU alone. */
export function repeatOf(call: Call): Repeat | undefined {
  const { operands, options } = call;
  const { home: gpu, body: matrix, trace } = operands[0];
  if (matrix.kind !== "tiled" || trace || !gpu || gpu === "cpu" || gpu.lost) return undefined;
  if (options.resident === false || options.onProgress || options.signal?.aborted) return undefined;
  if (options.device !== undefined && options.device !== gpu.device) return undefined;
  if (countOf(call.shape) > MOST_RESULTS) return undefined;

  const key = call.settings.slice();
  for (let i = 1; i < operands.length; i++) {
    const buffer = operands[i] && soleBufferOf(operands[i]!, gpu);
    if (operands[i] && !buffer) return undefined;
    key.push(buffer);
  }
  return new Repeat(gpu, matrix, call, key);
}

function soleBufferOf({ home, body, trace }: Operand, gpu: Gpu): PooledBuffer | undefined {
  if (home !== gpu || trace || body.kind !== "dense" || body.type !== "f32") return undefined;
  return (body.bytes as Memory).soleBuffer;
}

/** A call that its matrix may have seen before. */
export class Repeat {
  readonly #reserve: Reserve;

  constructor(
    private readonly gpu: Gpu,
    private readonly matrix: Tiled,
    private readonly call: Call,
    private readonly key: readonly unknown[],
  ) {
    this.#reserve = matrix.tiles.reserveIn(gpu.storage);
  }

  /** Queues the call and returns its result, if it is remembered and its buffers are idle. */
  again(): GpuTensor | undefined {
    const before = remembered.get(this.matrix)?.find((each) => this.#canRepeat(each));
    if (!before) return undefined;
    const { gpu, call: { operands, shape } } = this;
    const { commands, result, type, size } = before;
    const verdicts = new Set<Verdict>();
    for (const operand of operands) if (operand) inherit(verdicts, operand.verdicts);
    for (const command of commands) gpu.queue.add(command, verdicts);

    const bytes = Memory.around(this.#reserve, [this.#reserve.takeIdle(result)], size);
    bytes.outliveJobBriefly();
    const value = new TensorOnGpu(shape, { kind: "dense", type, bytes });
    return TENSOR.hold({
      backend: gpu,
      value,
      verdicts: passOn(verdicts, bytes),
      trace: undefined,
    });
  }

  /** `kernels`, changed so that the matrix remembers what they do. */
  remembering(kernels: Kernels<Downloaded>): Kernels<Downloaded> {
    // A caller who keeps so many results would not find their buffers idle.
    if (this.#reserve.lent >= MOST_REMEMBERED) return kernels;
    return async (job, output) => {
      using tape = new Tape(this.#reserve);
      const result = await job.onTape(tape, () => kernels(job, output));
      await job.play(tape);
      if (tape.selfContained) this.#remember(tape, (result as TensorOnGpu).body as Dense);
      return result;
    };
  }

  #canRepeat({ key, buffers }: Remembered): boolean {
    for (let i = 0; i < key.length; i++) if (!Object.is(key[i], this.key[i])) return false;
    return buffers.every((pooled) => this.#reserve.has(pooled));
  }

  #remember({ commands, lease: { buffers } }: Tape, { type, bytes }: Dense): void {
    const { soleBuffer: result, size } = bytes as Memory;
    if (!result) return;
    const others = remembered.get(this.matrix)?.slice(0, MOST_REMEMBERED - 1) ?? [];
    const latest = { key: this.key, commands, buffers, result, type, size };
    remembered.set(this.matrix, [latest, ...others]);
  }
}
