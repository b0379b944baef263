// The public `replayable`.

import { kindOf } from "../base/errors.ts";
import { checkOptions, type OptionNames } from "../base/options.ts";
import type { Gpu } from "../gpu/gpu.ts";
import { type AnyTensor, GpuTensor } from "./gpu_tensor.ts";
import { type Operand, operandOf } from "./operand.ts";
import { backendOf, type DeviceOptions, homeOf } from "./placement.ts";
import { ACTION, type Input, Recording } from "./recording.ts";
import { TENSOR } from "./results.ts";
import { watchBorrowed } from "./source.ts";
import { Trace } from "./trace.ts";
import { copyOnHost } from "./values.ts";

/** What {@link replayable} returns. */
export interface Replayable<Result> extends Disposable {
  /** Takes plain floats from either side of the bus. The results are resident, and the caller's. */
  (...inputs: AnyTensor[]): Promise<Result>;
  /** Frees the memory that a replay uses. A later call starts afresh. */
  dispose(): void;
}

type Results = GpuTensor | readonly GpuTensor[];
type Work = (...inputs: GpuTensor[]) => Promise<Results>;

const OPTIONS: OptionNames<DeviceOptions> = { device: true };

/**
 * Makes a function of resident tensors cheap to call. The first call runs `work` and notes what it
 * asks of the GPU. Later calls with inputs of the same shapes and types only queue that again, so
 * **whatever changes between calls must be an input.**
 *
 * All that `work` computes from its inputs is disposed of when it returns. It cannot download any
 * of that, or combine it with a tensor on the host. On the CPU, every call runs `work`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { download, gemv, quantize, replayable } from "@fewbits/fewbits";
 *
 * const swap = { data: Float32Array.of(0, 2, 2, 0), shape: [2, 2] };
 * using weights = await quantize(swap, "f16", { resident: true });
 * using twice = replayable(async (x) => await gemv(weights, await gemv(weights, x)));
 * for (const first of [1, 2]) {
 *   using y = await twice(Float32Array.of(first, 10));
 *   assert.deepEqual((await download(y)).data, Float32Array.of(4 * first, 40));
 * }
 * ```
 */
export function replayable<
  Inputs extends GpuTensor[],
  Result extends GpuTensor | readonly GpuTensor[] | [],
>(work: (...inputs: Inputs) => Promise<Result>, options?: DeviceOptions): Replayable<Result>;
export function replayable(work: Work, options: DeviceOptions = {}): Replayable<Results> {
  if (typeof work !== "function") {
    throw new TypeError(`Cannot ${ACTION}: expected a function, not ${kindOf(work)}`);
  }
  checkOptions(ACTION, options, OPTIONS);
  const player = new Player(work, options);
  const dispose = (): void => player.forget();
  const call = (...inputs: AnyTensor[]): Promise<Results> => player.call(inputs);
  return Object.assign(call, { dispose, [Symbol.dispose]: dispose });
}

function inputOf(tensor: AnyTensor): Input {
  const operand = operandOf(ACTION, tensor);
  if (operand.body.kind === "dense") return operand as Input;
  throw new TypeError(`Cannot ${ACTION}: an input is quantized. Only plain floats can be inputs`);
}

/** The state behind a replayable function. */
class Player {
  #recording?: Recording;
  /** Whether the function gave a list. */
  #givesList = false;
  /** Calls share the recording's memory, so each waits until the one before has been queued. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly work: Work, private readonly options: DeviceOptions) {}

  async call(tensors: AnyTensor[]): Promise<Results> {
    const inputs = tensors.map(inputOf);
    // Inside another replayable function, the calls are that one's.
    if (inputs.some(({ trace }) => trace)) return await this.work(...tensors as GpuTensor[]);
    const home = homeOf(ACTION, inputs);
    const turn = this.#turn;
    const results = watchBorrowed(ACTION, inputs, async () => {
      await turn;
      const backend = await backendOf(ACTION, home, this.options.device);
      const all = await (backend === "cpu" ? this.#onCpu(inputs) : this.#onGpu(backend, inputs));
      return this.#givesList ? all : all[0];
    });
    this.#turn = results.then(() => {}, () => {});
    return await results;
  }

  forget(): void {
    this.#recording?.[Symbol.dispose]();
    this.#recording = undefined;
  }

  async #onCpu(inputs: Input[]): Promise<GpuTensor[]> {
    const copy = (operand: Operand, trace?: Trace): GpuTensor =>
      TENSOR.hold({ backend: "cpu", host: copyOnHost(operand), trace });
    using trace = new Trace();
    const results = await this.#run(inputs.map((input) => copy(input, trace)), trace);
    return results.map((result) => copy(result));
  }

  async #onGpu(gpu: Gpu, inputs: Input[]): Promise<GpuTensor[]> {
    if (!this.#recording?.suits(gpu, inputs)) {
      this.forget();
      this.#recording = await Recording.of(gpu, inputs, (...given) => this.#run(...given));
    }
    return await this.#recording.play(inputs);
  }

  async #run(inputs: GpuTensor[], trace: Trace): Promise<Operand[]> {
    const returned = await this.work(...inputs);
    this.#givesList = Array.isArray(returned);
    return [returned].flat().map((tensor) => {
      const result = tensor instanceof GpuTensor ? operandOf(ACTION, tensor) : undefined;
      if (result?.trace === trace) return result;
      throw new TypeError(
        `Cannot ${ACTION}: the function must return a tensor that it computed from its inputs, ` +
          `or a list of them, not ${result ? "one that is independent of them" : kindOf(tensor)}`,
      );
    });
  }
}
