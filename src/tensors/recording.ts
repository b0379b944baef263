// One run of a replayable function on a GPU, kept so that it can be played on other inputs.

import type { Command } from "../gpu/commands.ts";
import type { Gpu } from "../gpu/gpu.ts";
import type { Job } from "../gpu/job.ts";
import type { Memory } from "../gpu/memory.ts";
import { runJob } from "../gpu/run_job.ts";
import { Socket } from "../gpu/socket.ts";
import { Tape } from "../gpu/tape.ts";
import { type Dense, TYPE_BYTES } from "./dense.ts";
import { type GpuTensor, TensorOnGpu } from "./gpu_tensor.ts";
import type { Operand } from "./operand.ts";
import { copyToGpu, TENSOR } from "./results.ts";
import { countOf, show } from "./shape.ts";
import { memoriesOf, type Tiled } from "./tiled.ts";
import { Trace } from "./trace.ts";

/** What an error says could not be done. */
export const ACTION = "replay";

/** An input of a replayable function. */
export type Input = Operand & { readonly body: Dense };

/** Calls the function, and gives its results. */
export type Traceable = (inputs: GpuTensor[], trace: Trace) => Promise<Operand[]>;

function signatureOf(inputs: readonly Input[]): string {
  return inputs.map(({ body, shape }) => body.type + show(shape)).join();
}

/** A tape, with the memory that it reads its inputs from and leaves its results in. */
export class Recording implements Disposable {
  /** They spare a slot or a result its copy. Memory that has two of these roles gets none. */
  readonly #sockets = new Map<unknown, Socket | undefined>();

  private constructor(
    private readonly gpu: Gpu,
    private readonly signature: string,
    private readonly tape: Tape,
    private readonly slots: readonly Memory[],
    private readonly results: readonly Operand[],
  ) {
    const all = [...slots, ...results.map(({ body }) => body.kind === "dense" && body.bytes)];
    for (const memory of all) {
      if (!memory || all.indexOf(memory) !== all.lastIndexOf(memory)) continue;
      this.#sockets.set(memory, Socket.of(tape, memory as Memory));
    }
  }

  /** Runs `work` on tensors like `inputs`. Nothing that depends on them is queued yet. */
  static async of(gpu: Gpu, inputs: readonly Input[], work: Traceable): Promise<Recording> {
    using unfinished = new DisposableStack();
    const tape = unfinished.use(new Tape(gpu.storage));
    const trace = unfinished.use(new Trace(tape));
    const slots: Memory[] = [];
    const standIns = await runJob(gpu, ACTION, {}, async (job) => {
      for (const { body, shape } of inputs) {
        slots.push(await job.allocate(TYPE_BYTES[body.type] * countOf(shape)));
      }
      return inputs.map(({ body, shape }, i) => {
        tape.hold(slots[i]);
        const value = new TensorOnGpu(shape, { ...body, bytes: slots[i] });
        return TENSOR.hold(value.keep(job, trace));
      });
    });
    const results = await work(standIns, trace);
    for (const { body } of results) {
      const memories = body.kind === "dense" ? [body.bytes as Memory] : memoriesOf(body as Tiled);
      for (const memory of memories) tape.hold(memory);
    }
    trace[Symbol.dispose]();
    tape.finish();
    unfinished.move();
    return new Recording(gpu, signatureOf(inputs), tape, slots, results);
  }

  /** Whether it can be played on these. */
  suits(gpu: Gpu, inputs: readonly Input[]): boolean {
    return gpu === this.gpu && signatureOf(inputs) === this.signature && !this.tape.spoilt;
  }

  /** Queues the work for `inputs`, and gives its results. One call at a time. */
  play(inputs: readonly Input[]): Promise<GpuTensor[]> {
    return runJob(this.gpu, ACTION, {}, async (job) => {
      for (const { verdicts } of [...inputs, ...this.results]) job.inherit(verdicts);
      const commands = this.tape.commands.slice();
      const written: (TensorOnGpu | undefined)[] = [];
      for (const result of this.results) {
        written.push(await this.#plugResult(job, commands, result));
      }
      const plugged = await this.#supply(job, commands, inputs);
      await job.play(this.tape, commands, plugged);
      for (const [i, result] of this.results.entries()) written[i] ??= await copyToGpu(job, result);
      return written.map((value) => TENSOR.hold(value!.keep(job)));
    });
  }

  [Symbol.dispose](): void {
    this.tape[Symbol.dispose]();
  }

  /** New memory that the commands write `result` into, if they can. */
  async #plugResult(
    job: Job,
    commands: Command[],
    { body, shape }: Operand,
  ): Promise<TensorOnGpu | undefined> {
    if (body.kind !== "dense") return undefined;
    const socket = this.#sockets.get(body.bytes);
    const bytes = socket && await job.allocate((body.bytes as Memory).size);
    return bytes && socket.plug(commands, bytes)
      ? new TensorOnGpu(shape, { ...body, bytes })
      : undefined;
  }

  /** Has the commands read each input where it is, or else copies it to its slot. */
  async #supply(job: Job, commands: Command[], inputs: readonly Input[]): Promise<Memory[]> {
    const plugged = [];
    for (const [i, { body: { bytes } }] of inputs.entries()) {
      const slot = this.slots[i];
      if (bytes instanceof Uint8Array) await job.write(slot, bytes);
      else if (this.#sockets.get(slot)?.plug(commands, bytes.memory)) plugged.push(bytes.memory);
      else await job.copy(bytes, slot);
    }
    return plugged;
  }
}
