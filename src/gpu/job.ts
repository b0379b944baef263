// One public call's use of the GPU: what it allocates, dispatches and transfers.

import { type Command, copyCommand, type Params, structsOf } from "./commands.ts";
import { GpuFailure, OutOfGpuMemory } from "./errors.ts";
import type { Gpu } from "./gpu.ts";
import { roundUp, runs } from "../base/integers.ts";
import type { Kernel } from "./kernel.ts";
import { bytesOf } from "../base/arrays.ts";
import { type Bytes, Memory, sizeOf, type Span } from "./memory.ts";
import type { Window } from "./pool.ts";
import { type ProgressOptions, Task } from "../base/progress.ts";
import { Readback } from "./readback.ts";
import type { Tape } from "./tape.ts";
import { conclude, type Flag, inherit, passOn, type Verdict, withUnreadFlags } from "./verdict.ts";

/** The size in which host data travels, so that copying overlaps the transfer. Tuned. */
export const TRANSFER_BYTES = 16 << 20;
/** How far uploads may run ahead of the GPU, since the driver holds a copy of each meanwhile. */
const BACKLOG_BYTES = { hardware: 1 << 30, software: 256 << 20 };
const NO_WAITING = "it waits for the GPU, which a replayable function cannot do";
const FLAG_WORDS = 4;
/** Each result carries all the unread flags behind it, so a long chain reads them now and then. */
const MOST_UNREAD_FLAGS = 256;

/** One launch of a kernel. */
export interface Launch {
  /**
   * The bytes for each storage buffer, by its name in the WGSL, none longer than a binding. Host
   * bytes are uploaded if the kernel only reads them; otherwise they receive what it writes.
   * A read-only buffer that this launch never reads may be given as `undefined`.
   */
  buffers: Readonly<Record<string, Bytes | undefined>>;
  /** The members of the kernel's uniform structs. `firstWorkgroup` is filled in. */
  params?: Params;
  /** Any number. The kernel adds `firstWorkgroup` to its workgroup id. */
  workgroups: number;
}

/**
 * A call's work on a GPU. Await each method before calling the next. Most only queue work: `read`
 * and `settle` wait for the GPU, and so does `flag` once in a long while.
 */
export class Job extends Task {
  /** While set, it gets the commands instead of the queue, and lends the memory. */
  tape?: Tape;
  readonly #owned = new Set<Memory>();
  readonly #kept = new Set<Memory>();
  readonly #verdicts = new Set<Verdict>();
  readonly #flags: Verdict[] = [];
  readonly #readback: Readback;
  #backlog = 0;

  constructor(readonly gpu: Gpu, options: ProgressOptions) {
    super(options);
    this.#readback = new Readback(gpu, this.#verdicts);
  }

  /** Whether bytes are still on their way to the host. */
  get awaitsReads(): boolean {
    return this.#readback.pending;
  }

  /** Runs a step with another `tape`, or with none. */
  async onTape<T>(tape: Tape | undefined, step: () => Promise<T>): Promise<T> {
    const before = this.tape;
    this.tape = tape;
    try {
      return await step();
    } finally {
      this.tape = before;
    }
  }

  /**
   * Queues the commands of `tape`, and takes on copies of the flags that they may set. They may be
   * given with other memory `plugged` in.
   */
  async play(
    tape: Tape,
    commands: readonly Command[] = tape.commands,
    plugged: readonly Memory[] = [],
  ): Promise<void> {
    if (tape.spoilt || plugged.some(({ gone }) => gone)) {
      throw new GpuFailure("a tensor was disposed before the call had resolved");
    }
    for (const command of commands) this.#verdicts.add(this.gpu.queue.add(command));
    for (const { memory, explain } of tape.flags) await this.copy(memory, await this.flag(explain));
  }

  /**
   * Memory of any size, with arbitrary contents. A span within one `segment` binds without a copy
   * if it starts a multiple of 256 bytes into it.
   */
  async allocate(size: number, segment: number = this.gpu.limits.bindingBytes): Promise<Memory> {
    const { storage: pool, spills, limits } = this.gpu;
    if (spills && size > limits.bindingBytes) return Memory.spill(pool, size);
    try {
      const memory = await Memory.allocate(this.tape?.lease ?? pool, size, segment);
      this.#owned.add(memory);
      return memory;
    } catch (error) {
      throw error instanceof OutOfGpuMemory ? this.#noRoomFor(size) : error;
    }
  }

  /** Memory filled with zeros. */
  async zeros(size: number): Promise<Memory> {
    const memory = await this.allocate(size);
    if (memory.spilled) return memory;
    for (const { pooled, offset, size: length } of memory.windows(0, size)) {
      this.#add((encoder) => encoder.clearBuffer(pooled.buffer, offset, length), [memory]);
    }
    return memory;
  }

  /** Frees memory before the job ends, so that its next allocation can reuse it. */
  free(memory: Memory): void {
    this.#owned.delete(memory);
    memory.free();
  }

  /** Lets `memories` outlive the job if it succeeds. Returns the verdicts that they must carry. */
  keep(memories: readonly Memory[]): Verdict[] {
    for (const memory of memories) this.#kept.add(memory);
    return this.verdictsFor(memories[0]);
  }

  /** The job's open verdicts. Their flags stay in memory for as long as `owner` does. */
  verdictsFor(owner: Memory): Verdict[] {
    return passOn(this.#verdicts, owner);
  }

  /** Takes on the open verdicts of an input, so that an error in the work behind it is reported. */
  inherit(verdicts: readonly Verdict[]): void {
    inherit(this.#verdicts, verdicts);
  }

  /** Four zero words for kernels to set on finding bad data. `explain` turns them into an error. */
  async flag(explain: Flag["explain"]): Promise<Memory> {
    if (this.tape) return this.tape.addFlag({ memory: await this.zeros(4 * FLAG_WORDS), explain });
    if (withUnreadFlags(this.#verdicts).length >= MOST_UNREAD_FLAGS) await this.#readFlags();
    const memory = await this.zeros(4 * FLAG_WORDS);
    const verdict = { cleared: false, flag: { memory, explain } };
    this.#flags.push(verdict);
    this.#verdicts.add(verdict);
    return memory;
  }

  /** Copies `data` into new memory. */
  async upload(data: ArrayBufferView): Promise<Memory> {
    const memory = await this.allocate(data.byteLength);
    await this.write(memory, bytesOf(data));
    return memory;
  }

  /** Copies host bytes to the start of `span`. */
  async write(span: Span, bytes: Uint8Array): Promise<void> {
    if (span.memory.spilled) return spilledBytes(span).set(bytes);
    if (this.tape) {
      // A tape keeps the bytes in memory of their own, since its other buffers are written again.
      const constant = await this.onTape(undefined, () => this.upload(bytes));
      await this.copy(constant, span);
      return this.free(constant);
    }
    for (const [start, length] of runs(bytes.byteLength, TRANSFER_BYTES)) {
      this.signal?.throwIfAborted();
      let at = start;
      for (const window of span.memory.windows(span.offset + start, length)) {
        await this.gpu.queue.write(window, bytes.subarray(at, at += window.size));
      }
      this.#backlog += length;
      if (this.#backlog < BACKLOG_BYTES[this.gpu.limits.hardware ? "hardware" : "software"]) {
        continue;
      }
      await this.gpu.queue.drain();
      this.#backlog = 0;
    }
  }

  /** Copies `from` to the start of `to`, which lies in other memory. */
  async copy(from: Span, to: Span): Promise<void> {
    if (from.memory.spilled || to.memory.spilled) {
      return await this.write(to, await this.read(from));
    }
    let at = to.offset;
    for (const source of from.memory.windows(from.offset, from.size)) {
      let offset = source.offset;
      for (const target of to.memory.windows(at, source.size)) {
        this.#add(copyCommand({ ...source, offset }, target), [from.memory, to.memory]);
        offset += target.size;
      }
      at += source.size;
    }
  }

  /** Starts filling `into` from `span`. It is complete after `settle`, or when the job resolves. */
  async startRead(span: Span, into: ArrayBufferView): Promise<void> {
    if (this.tape) throw new GpuFailure(NO_WAITING);
    if (!span.memory.spilled) return await this.#readback.add(span, bytesOf(into));
    bytesOf(into).set(spilledBytes(span).subarray(0, into.byteLength));
  }

  /** The bytes of `span`. This waits for the GPU, which takes 11 ms or more. */
  async read(span: Span): Promise<Uint8Array<ArrayBuffer>> {
    const bytes = new Uint8Array(span.size);
    await this.startRead(span, bytes);
    await this.settle();
    return bytes;
  }

  /** Completes every read, and throws the earliest error in the work that the job depends on. */
  async settle(): Promise<void> {
    if (this.tape) throw new GpuFailure(NO_WAITING);
    await this.#readFlags();
    for (const { error } of this.#verdicts) if (error) throw error;
  }

  /** Queues a launch of `kernel`. */
  async dispatch(kernel: Kernel, { buffers, params = {}, workgroups }: Launch): Promise<void> {
    if (workgroups === 0) return;
    const pipeline = this.gpu.compiled(kernel) ?? await this.gpu.compile(kernel);
    const bound = pipeline.storage.map(({ name }) => {
      if (!(name in buffers)) throw new Error(`Cannot run ${pipeline.label}: no ${name} given`);
      return buffers[name] ?? this.gpu.placeholder;
    });
    let inPlace = bound.map((bytes) => this.#windowOnto(bytes));
    const standIns: { memory: Memory; result?: Bytes }[] = [];
    if (inPlace.includes(undefined)) {
      for (const [slot, { writable }] of pipeline.storage.entries()) {
        if (inPlace[slot]) continue;
        const memory = await this.#standIn(bound[slot], writable);
        standIns.push({ memory, result: writable ? bound[slot] : undefined });
        bound[slot] = memory;
      }
      // A window must not outlast an await, during which its tensor may be disposed. A destroyed
      // buffer would make the device refuse the whole batch, with the work of other calls in it.
      inPlace = bound.map((bytes) => this.#windowOnto(bytes));
    }
    const windows = inPlace as Window[];
    const memories = bound.map((bytes) => (bytes as Span).memory);
    // Too many workgroups for one dispatch become several, each told its first.
    for (const [first, count] of runs(workgroups, this.gpu.limits.workgroups)) {
      const structs = structsOf(pipeline, params, first);
      this.#add(
        { pipeline, windows, structs, workgroups: count, bound: undefined, queuedAt: -1 },
        memories,
      );
    }
    for (const flag of this.#flags) flag.cleared = false; // This launch may set a flag already read.
    for (const { memory, result } of standIns) {
      if (result instanceof Uint8Array) await this.startRead(memory, result);
      else if (result) await this.copy(memory, result);
      this.free(memory);
    }
  }

  /** Frees what the job still holds. For `runJob` alone. */
  close(succeeded: boolean): void {
    this.#readback.discard();
    for (const memory of this.#owned) {
      if (succeeded && this.#kept.has(memory)) memory.outliveJob();
      else memory.free();
    }
  }

  #add(command: Command, memories: readonly Memory[]): void {
    if (this.tape) this.tape.add(command, memories);
    else this.#verdicts.add(this.gpu.queue.add(command));
  }

  /** Completes every read, and concludes the verdicts that have a flag. */
  async #readFlags(): Promise<void> {
    const flags = new Map<Verdict, Uint32Array>();
    for (const verdict of withUnreadFlags(this.#verdicts)) {
      flags.set(verdict, new Uint32Array(FLAG_WORDS));
      await this.startRead(verdict.flag!.memory, flags.get(verdict)!);
    }
    await this.#readback.collect();
    if (this.gpu.lost) throw this.gpu.lost;
    for (const verdict of this.#verdicts) await verdict.submitted;
    // The flags of a refused submission hold nothing meaningful.
    for (const { submitted, error } of this.#verdicts) if (submitted && error) throw error;
    for (const [verdict, words] of flags) conclude(verdict, verdict.flag!.explain(words));
  }

  /**
   * The window that binds `bytes` where they lie, if there is one. It is grown to whole 16-byte
   * vectors, so that a kernel can read its tail.
   */
  #windowOnto(bytes: Bytes): Window | undefined {
    if (bytes instanceof Uint8Array || bytes.memory.spilled) return undefined;
    const windows = bytes.memory.windows(bytes.offset, bytes.size);
    const { pooled, offset } = windows[0];
    if (windows.length > 1 || offset % this.gpu.limits.bindingAlignment !== 0) return undefined;
    return { pooled, offset, size: Math.min(roundUp(bytes.size || 1, 16), pooled.size - offset) };
  }

  #noRoomFor(size: number): OutOfGpuMemory {
    return new OutOfGpuMemory(
      `the GPU has no room for ${size} more bytes beside the ${this.gpu.storage.lentBytes} that ` +
        "fewbits holds. Dispose of the tensors that are no longer needed, or of all with disposeAll()",
    );
  }

  /** One buffer in place of bytes that are on the host, unaligned, or spread over two buffers. */
  async #standIn(bytes: Bytes, writable: boolean): Promise<Memory> {
    const size = sizeOf(bytes);
    if (size > this.gpu.limits.bindingBytes) {
      // A retry for lack of memory has made the bindings too small for work that cannot be split.
      if (this.gpu.spills) throw this.#noRoomFor(size);
      throw new GpuFailure(`${size} bytes exceed a binding`);
    }
    const memory = await this.allocate(size);
    if (!(bytes instanceof Uint8Array)) await this.copy(bytes, memory);
    else if (!writable) await this.write(memory, bytes);
    return memory;
  }
}

function spilledBytes({ memory, offset, size }: Span): Uint8Array {
  return memory.spilled!.subarray(offset, offset + size);
}
