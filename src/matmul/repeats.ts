// A model multiplies by the same matrices again and again, and checking and preparing a product
// costs the host more than dispatching it. So each matrix remembers the commands of its last few
// calls, and a call on the same buffers with the same settings only queues them again.

import type { Command } from "../gpu/commands.ts";
import type { Gpu } from "../gpu/gpu.ts";
import { Memory } from "../gpu/memory.ts";
import type { PooledBuffer } from "../gpu/pool.ts";
import type { Reserve } from "../gpu/reserve.ts";
import { Tape } from "../gpu/tape.ts";
import { inherit, passOn, type Verdict } from "../gpu/verdict.ts";
import type { Dense, DenseType } from "../tensors/dense.ts";
import { type AnyTensor, type Downloaded, GpuTensor, TensorOnGpu } from "../tensors/gpu_tensor.ts";
import { holdingOf } from "../tensors/resident.ts";
import type { Kernels } from "../tensors/run.ts";
import { countOf } from "../tensors/shape.ts";
import type { MultiplyOptions } from "./options.ts";

/** The most calls that a matrix remembers. */
const MOST_REMEMBERED = 4;
/** A call with more values in its result takes the GPU much longer than the host. */
const MOST_VALUES = 2 ** 20;

/** What a tensor on a GPU holds. */
interface Held {
  readonly backend: Gpu;
  readonly value: TensorOnGpu;
  readonly verdicts: readonly Verdict[];
}

/** A call whose tensors and result are all on one GPU. It may still be a wrong one. */
export interface ResidentCall {
  readonly caller: "gemv" | "gemm";
  readonly weights: Held;
  readonly x: Held;
  readonly bias: Held | undefined;
  readonly options: MultiplyOptions;
}

/** A call that succeeded: all that its checks and its commands depended on, and what it came to. */
interface Remembered extends Pick<MultiplyOptions, "alpha" | "output" | "allowInt8"> {
  readonly caller: ResidentCall["caller"];
  readonly x: PooledBuffer;
  readonly xShape: readonly number[];
  readonly bias: PooledBuffer | undefined;
  readonly biasCount: number | undefined;

  readonly commands: readonly Command[];
  /** The buffers that the commands write, all from `reserve`. The result ends up in one of them. */
  readonly buffers: readonly PooledBuffer[];
  readonly reserve: Reserve;
  readonly result: PooledBuffer;
  readonly shape: readonly number[];
  readonly type: DenseType;
  readonly size: number;
}

const remembered = new WeakMap<TensorOnGpu, Remembered[]>();

function heldOnGpu(tensor: AnyTensor | undefined): Held | undefined {
  const holding = tensor instanceof GpuTensor ? holdingOf(tensor) : undefined;
  return holding?.backend === "cpu" || holding?.trace ? undefined : holding as Held | undefined;
}

/** The call, if it is of a kind that can be remembered. */
export function residentCall(
  caller: ResidentCall["caller"],
  matrix: AnyTensor,
  activations: AnyTensor,
  options: MultiplyOptions,
): ResidentCall | undefined {
  const weights = heldOnGpu(matrix), x = heldOnGpu(activations), bias = heldOnGpu(options.bias);
  const gpu = weights?.backend;
  if (!gpu || gpu.lost || x?.backend !== gpu) return undefined;
  if (options.bias !== undefined && bias?.backend !== gpu) return undefined;
  if (options.resident === false || options.onProgress || options.signal?.aborted) return undefined;
  if (options.device !== undefined && options.device !== gpu.device) return undefined;
  return { caller, weights, x, bias, options };
}

/** The one buffer of a tensor of f32. */
function bufferOf({ value: { body } }: Held): PooledBuffer | undefined {
  return body.kind === "dense" && body.type === "f32" ? body.bytes.soleBuffer : undefined;
}

function canRepeat(before: Remembered, { caller, x, bias, options }: ResidentCall): boolean {
  const { shape } = x.value;
  if (before.x !== bufferOf(x) || before.xShape.length !== shape.length) return false;
  for (let i = 0; i < shape.length; i++) if (before.xShape[i] !== shape[i]) return false;
  for (const pooled of before.buffers) if (!before.reserve.has(pooled)) return false;
  return before.caller === caller && Object.is(before.alpha, options.alpha) &&
    before.output === options.output && before.allowInt8 === options.allowInt8 &&
    before.bias === (bias && bufferOf(bias)) &&
    before.biasCount === (bias && countOf(bias.value.shape));
}

/** Queues the call and returns its result, if it is remembered and its buffers are idle. */
export function repeated(call: ResidentCall): GpuTensor | undefined {
  const before = remembered.get(call.weights.value)?.find((each) => canRepeat(each, call));
  if (!before) return undefined;
  const { backend } = call.weights;
  const { commands, reserve, result, shape, type, size } = before;
  const submissions = commands.map((command) => backend.queue.add(command));
  const bytes = Memory.around(reserve, [reserve.takeIdle(result)], size);
  bytes.outliveJobBriefly();
  const value = new TensorOnGpu(shape, { kind: "dense", type, bytes });
  const verdicts = verdictsOf(call, submissions, bytes);
  return new GpuTensor({ backend, value, verdicts, trace: undefined }, shape, { name: type });
}

/** What the result carries. Nearly always, its operands have nothing to add to its submissions. */
function verdictsOf(
  { weights, x, bias }: ResidentCall,
  submissions: Verdict[],
  result: Memory,
): Verdict[] {
  const known = (verdict: Verdict): boolean => verdict.cleared || verdict === submissions[0];
  if (
    x.verdicts.every(known) && weights.verdicts.every(known) &&
    (bias?.verdicts.every(known) ?? true)
  ) {
    return submissions;
  }
  const verdicts = new Set<Verdict>();
  for (const each of [weights.verdicts, bias?.verdicts ?? [], x.verdicts, submissions]) {
    inherit(verdicts, each);
  }
  return passOn(verdicts, result);
}

/** The `kernels` of a call whose result has `shape`, changed so that the matrix remembers them. */
export function remembering(
  call: ResidentCall,
  shape: readonly number[],
  kernels: Kernels<Downloaded>,
): Kernels<Downloaded> {
  const { caller, weights: { backend, value: matrix }, options: { alpha, output, allowInt8 } } =
    call;
  const x = bufferOf(call.x), bias = call.bias && bufferOf(call.bias);
  if (matrix.body.kind !== "tiled" || !x || call.bias && !bias) return kernels;
  const reserve = matrix.body.tiles.reserveIn(backend.storage);
  // A caller who keeps many results would not find their buffers idle.
  if (countOf(shape) > MOST_VALUES || reserve.lent >= MOST_REMEMBERED) return kernels;
  const [xShape, biasCount] = [call.x.value.shape, call.bias && countOf(call.bias.value.shape)];

  return async (job, outputBytes) => {
    using tape = new Tape(reserve);
    const value = await job.onTape(tape, () => kernels(job, outputBytes)) as TensorOnGpu;
    await job.play(tape);
    const { type, bytes } = value.body as Dense;
    const { soleBuffer: result, size } = bytes as Memory;
    if (!result || !tape.selfContained) return value;
    const { commands, lease: { buffers } } = tape;
    // deno-fmt-ignore
    const latest = {
      caller, x, xShape, bias, biasCount, alpha, output, allowInt8,
      commands, buffers, reserve, result, shape, type, size,
    };
    remembered.set(matrix, [latest, ...remembered.get(matrix) ?? []].slice(0, MOST_REMEMBERED));
    return value;
  };
}
