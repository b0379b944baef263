// The statistics of one input of a model, gathered batch by batch, and shared by the matrices that
// read that input.

import type { ProgressOptions } from "../../base/progress.ts";
import { tensorOf } from "../../formats/stored.ts";
import { traitsOf } from "../../formats/table.ts";
import type { Format } from "../../formats/types.ts";
import type { Memory } from "../../gpu/memory.ts";
import {
  type AnyTensor,
  type Downloaded,
  type GpuTensor,
  TensorOnGpu,
} from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import type { DeviceOptions } from "../../tensors/placement.ts";
import { heldBy, OnGpu, Resident } from "../../tensors/resident.ts";
import { TENSOR } from "../../tensors/results.ts";
import { type Operation, type ResultKind, run } from "../../tensors/run.ts";
import { float32Of, hostFloat32 } from "../../tensors/values.ts";
import { recipeOf } from "../recipe.ts";
import { type DenseMatrix, memoriesOfMatrices } from "./matrices.ts";
import { needsOctets, type Sums } from "./method.ts";
import { type FactoredOnCpu, factorOnCpu, feedbackOnCpu, type Rows, sumOnCpu } from "./on_cpu.ts";
import { feedbackOnGpu } from "./on_gpu.ts";
import { type FactoredOnGpu, factorOnGpu, sumOnGpu } from "./sums_on_gpu.ts";
import { type Batch, operandsOf, requireFit, type Tokens, tokensOf } from "./tokens.ts";

export type { Batch };

type StateOnCpu = Sums<Rows> | FactoredOnCpu;

function neverMoved(): never {
  throw new Error("Cannot move statistics: they stay on the device that gathered them");
}

class StateOnGpu<State> extends OnGpu<StateOnCpu> {
  toHost = neverMoved;

  constructor(readonly state: State, readonly memories: readonly Memory[]) {
    super();
  }
}

const STATE: ResultKind<StateOnCpu, Resident<StateOnCpu>> = {
  toGpu: neverMoved,
  hold: (holding) => new Resident(holding),
};

const ACTION = "quantize";

function widthsOf({ cols, originalInputs, residuals }: Tokens): string {
  return `inputs of ${cols}` + (originalInputs ? ", original inputs" : "") +
    (residuals ? `, residuals of ${residuals.rows}` : "");
}

/** Options of {@link InputStatistics}. */
export interface StatisticsOptions extends DeviceOptions, Pick<ProgressOptions, "signal"> {
  /** The formats that will be asked for. Lattices must be among them, since they order the columns. */
  formats?: readonly Format[];
}

/**
 * Rounds with error feedback and corrects drift: add all the batches, and then quantize each matrix
 * that reads them. Await each call before the next. On a GPU none of them waits for the device.
 */
export class InputStatistics implements Disposable {
  readonly #options: DeviceOptions & ProgressOptions & { resident: true };
  /** The first batch, for its widths. */
  #first?: Tokens;
  /** Each step updates the memory of the one before in place, and so takes it over. */
  #state?: Resident<StateOnCpu>;
  #factored = false;
  readonly #inOctets: boolean;

  constructor({ device, signal, formats = [] }: StatisticsOptions = {}) {
    this.#inOctets = formats.some((format) => needsOctets(traitsOf(ACTION, format)));
    this.#options = { device, signal, resident: true };
  }

  /** Adds tokens. Every batch must have the same arrays, of the same widths. */
  async add(batch: Batch): Promise<void> {
    if (this.#factored) throw new Error(`Cannot ${ACTION}: a batch came after the first matrix`);
    const tokens = tokensOf(batch);
    const [first, next] = [this.#first ??= tokens, tokens].map(widthsOf);
    if (first !== next) {
      throw new RangeError(`Cannot ${ACTION}: a batch has ${next}, but the first had ${first}`);
    }
    const held = this.#state && heldBy(ACTION, this.#state);
    await this.#advance({
      operands: [held, ...operandsOf(tokens)],
      definition: (task) => sumOnCpu(tokens, task, held?.value as Sums<Rows> | undefined),
      async kernels(job) {
        const before = held?.value as StateOnGpu<Sums<DenseMatrix>> | undefined;
        const sums = await sumOnGpu(job, tokens, before?.state);
        const { hessian, inputDrift, residualDrift } = sums;
        return new StateOnGpu(sums, memoriesOfMatrices(hessian, inputDrift, residualDrift));
      },
    });
  }

  /** Quantizes `[rows, cols]` weights. The first call factors the Hessian for all. */
  async quantize(weights: AnyTensor, format: Format): Promise<GpuTensor> {
    if (!this.#state) throw new RangeError(`Cannot ${ACTION}: the activations hold no tokens`);
    const operand = operandOf(ACTION, weights);
    const { shape } = operand;
    const recipe = await recipeOf(operand, format, { effort: "best" });
    requireFit(recipe.layout, this.#first!);
    if (needsOctets(recipe.layout.traits) && !this.#inOctets) {
      throw new Error(`Cannot ${ACTION}: the statistics were not told of a lattice format`);
    }
    if (!this.#factored) await this.#factor(this.#state);
    const held = heldBy(ACTION, this.#state);
    return await run<Downloaded, GpuTensor>({
      action: ACTION,
      operands: [held, operand],
      options: this.#options,
      async definition(task) {
        const factored = held.value as FactoredOnCpu;
        return tensorOf(await feedbackOnCpu(hostFloat32(operand), recipe, factored, task), shape);
      },
      async kernels(job) {
        const { state } = held.value as StateOnGpu<FactoredOnGpu>;
        const values = await float32Of(job, operand);
        return new TensorOnGpu(shape, await feedbackOnGpu(job, values, recipe, state));
      },
    }, TENSOR) as GpuTensor;
  }

  /** Frees the statistics. The tensors that came of them stay. */
  [Symbol.dispose](): void {
    this.#state?.dispose();
  }

  async #factor(sums: Resident<StateOnCpu>): Promise<void> {
    const held = heldBy(ACTION, sums), inOctets = this.#inOctets;
    await this.#advance({
      operands: [held],
      definition: (task) => factorOnCpu(held.value as Sums<Rows>, inOctets, task),
      async kernels(job) {
        const { state, memories } = held.value as StateOnGpu<Sums<DenseMatrix>>;
        const factored = await factorOnGpu(job, state, inOctets);
        const { order, ranks, importance } = factored;
        return new StateOnGpu(factored, [...memories, order, ranks, importance]);
      },
    });
    this.#factored = true;
  }

  /** Runs a step that changes the state. If it fails halfway, nothing of the state is kept. */
  async #advance(step: Omit<Operation<StateOnCpu>, "action" | "options">): Promise<void> {
    try {
      const state = await run({ ...step, action: ACTION, options: this.#options }, STATE);
      this.#state = state as Resident<StateOnCpu>;
    } catch (error) {
      this.#state?.dispose();
      throw error;
    }
  }
}
