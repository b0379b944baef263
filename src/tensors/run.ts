// The one runner. An operation checks its arguments and describes its work. The runner places that
// work, tries again in smaller pieces when memory is short, and delivers the result.

import { hasErrorCode } from "../base/errors.ts";
import { type ProgressOptions, Task } from "../base/progress.ts";
import type { Gpu } from "../gpu/gpu.ts";
import type { Job } from "../gpu/job.ts";
import type { Bytes } from "../gpu/memory.ts";
import { runJob } from "../gpu/run_job.ts";
import { backendOf, homeOf, isSmall, type PlacementOptions } from "./placement.ts";
import { type Holding, OnGpu } from "./resident.ts";
import { type Source, watchBorrowed } from "./source.ts";
import { type Trace, traceOf } from "./trace.ts";

/** One call of an operation, after its checks. */
export interface Operation<Host> {
  /** What an error says could not be done. */
  readonly action: string;
  /** All that it reads. The result lives where the last does, unless an option says otherwise. */
  readonly operands: readonly (Source | undefined)[];
  readonly options: PlacementOptions & ProgressOptions;
  /** Whether sending the operands to a GPU would take longer than the work. */
  readonly cheaperThanUpload?: boolean;
  /** How many values the work covers, if the CPU is quick enough to take on a small amount of it. */
  readonly workload?: number;
  /** The work in plain TypeScript. It runs on the CPU, and the kernels are tested against it. */
  definition(task: Task): Host | Promise<Host>;
  /**
   * The work on a GPU, which may leave its result there or on the host. It must be safe to repeat,
   * since a call that runs out of memory starts again. Without kernels, the definition always runs.
   */
  kernels?: Kernels<Host>;
}

/** See {@link Operation.kernels}. */
export type Kernels<Host> = (job: Job, output: OutputBytes) => Promise<Host | OnGpu<Host>>;

/**
 * Room for a result that kernels write and never read, on the side where it is to live. Host bytes
 * receive it piece by piece, so the GPU never holds all of it.
 */
export type OutputBytes = (size: number) => Promise<Bytes>;

/** A kind of result that can stay on a device. */
export interface ResultKind<Host, Kept> {
  /** Sends one to the GPU. */
  toGpu(job: Job, host: Host): Promise<OnGpu<Host>>;
  /** The object by which the caller holds one. */
  hold(holding: Holding<Host>): Kept;
}

/** Runs an operation whose result is always on the host. */
export function run<Host>(operation: Operation<Host>): Promise<Host>;
/** Runs an operation whose result, of this `kind`, may stay on the device. */
export function run<Host, Kept>(
  operation: Operation<Host>,
  kind: ResultKind<Host, Kept>,
): Promise<Host | Kept>;
export function run<Host, Kept>(
  operation: Operation<Host>,
  kind?: ResultKind<Host, Kept>,
): Promise<Host | Kept> {
  const { action, operands, options } = operation;
  options.signal?.throwIfAborted();
  const home = homeOf(action, operands);
  const resident = options.resident ?? operands[operands.length - 1]?.home !== undefined;
  const keepAs = resident ? kind : undefined;
  const trace = traceOf(action, operands, keepAs !== undefined);

  // The short path. With every operand on a GPU there is nothing to choose, watch or try again.
  const allAtHome = operands.every((operand) => operand === undefined || operand.home);
  if (home && home !== "cpu" && allAtHome && options.device === undefined && operation.kernels) {
    return onGpu(home, operation, keepAs, trace);
  }
  return watchBorrowed(action, operands, async () => {
    const needsNoGpu = !operation.kernels || (operation.cheaperThanUpload && !home);
    const prefersCpu = !home && (needsNoGpu || (!keepAs && isSmall(operation.workload)));
    // Work that prefers the CPU does not even open the shared device.
    const device = options.device ?? (prefersCpu ? "cpu" : undefined);
    const backend = await backendOf(action, home, device);
    if (backend === "cpu" || needsNoGpu) return onCpu(operation, keepAs, trace);
    return home || keepAs
      ? onGpu(backend, operation, keepAs, trace)
      : hostToHost(backend, operation);
  });
}

async function onCpu<Host, Kept>(
  operation: Operation<Host>,
  keepAs?: ResultKind<Host, Kept>,
  trace?: Trace,
): Promise<Host | Kept> {
  operation.options.signal?.throwIfAborted();
  const task = new Task(operation.options);
  const host = await operation.definition(task);
  task.finish();
  return keepAs ? keepAs.hold({ backend: "cpu", host, trace }) : host;
}

function onGpu<Host, Kept = never>(
  gpu: Gpu,
  operation: Operation<Host>,
  keepAs?: ResultKind<Host, Kept>,
  trace?: Trace,
): Promise<Host | Kept> {
  return runJob<Host | Kept>(gpu, operation.action, operation.options, async (job) => {
    for (const operand of operation.operands) if (operand) job.inherit(operand.verdicts);
    const output: OutputBytes = (size) =>
      keepAs ? job.allocate(size) : Promise.resolve(new Uint8Array(size));
    job.tape = trace?.tape;
    const result = await operation.kernels!(job, output);
    if (!keepAs) return await deliverToHost(job, result);
    const value = result instanceof OnGpu ? result : await sendBack(job, result, keepAs);
    job.finish();
    return keepAs.hold(value.keep(job, trace));
  });
}

async function deliverToHost<Host>(job: Job, result: Host | OnGpu<Host>): Promise<Host> {
  const host = result instanceof OnGpu ? await result.toHost(job) : result;
  await job.settle();
  job.finish();
  return host;
}

/** For a result that is to be resident, but was put together on the host. */
async function sendBack<Host>(
  job: Job,
  host: Host,
  kind: ResultKind<Host, unknown>,
): Promise<OnGpu<Host>> {
  if (job.awaitsReads) await job.settle();
  return job.silently(() => kind.toGpu(job, host));
}

/** Nothing of such a call stays on the GPU, so it can start again there with less memory. */
async function hostToHost<Host>(gpu: Gpu, operation: Operation<Host>): Promise<Host> {
  try {
    return await onGpu(gpu, operation);
  } catch (error) {
    const smaller = hasErrorCode(error, "OUT_OF_MEMORY") && gpu.withLessMemory();
    if (!smaller) throw error;
    return hostToHost(smaller, operation);
  }
}
