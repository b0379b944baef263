// Spends a budget of bytes on the tensors where it removes the most error.

import { lengthOf } from "../../base/arrays.ts";
import { checkOptions, type OptionNames } from "../../base/options.ts";
import { CALL_OPTIONS } from "../../tensors/placement.ts";
import { byteLength, describeFormat } from "../../tensors/describe.ts";
import type { Format, ResolvedFormat } from "../../formats/types.ts";
import { isElementType } from "../../io/elements.ts";
import { dtypeByteLength } from "../../io/safetensors/dtypes.ts";
import type { TensorInfo } from "../../io/types.ts";
import { sweep, type SweepOptions, type SweepRow } from "../../metrics/sweep/sweep.ts";
import { dequantize } from "../../quantize/dequantize.ts";
import type { QuantizeOptions } from "../../quantize/recipe.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { countOf } from "../../tensors/shape.ts";
import { withProgress } from "../progress.ts";
import { stoppable } from "../stop.ts";
import { type Table, tableOf } from "../table.ts";
import { onHost } from "../tensors.ts";
import { cheapestChoice, leastBytes, type Option } from "../../base/knapsack.ts";
import { assertList } from "./lists.ts";
import { assertCovers, type ByName, mapTensors, openChosen } from "./model.ts";
import type { Model, ModelOptions } from "./model.ts";

/** The most that a plan may take. Give exactly one. */
export interface Budget {
  /** The size of all the model's tensors, those outside the plan included. Headers do not count. */
  bytes?: number;
  /** The average over the planned tensors, scales included. */
  bitsPerWeight?: number;
}

/** Options of {@link planBudget}. */
export interface PlanBudgetOptions extends Budget, ModelOptions, Pick<QuantizeOptions, "effort"> {
  /** The formats to choose from. Default: q2_k to q6_k, iq4_xs, q4_0, q5_0, q8_0 and f16. */
  formats?: readonly Format[];
  /** By tensor name, a weight for each column's squared error. Default: all 1. */
  importance?: ByName;
}

/** A table with a row per tensor: `tensor`, `format`, `bitsPerWeight`, `bytes`, `sqnr`, `error`. */
export interface BudgetPlan extends Table {
  /** The format of each planned tensor, as `quantizeModel` takes it. */
  readonly plan: ReadonlyMap<string, ResolvedFormat>;
  /** What the plan takes, in both measures of a {@link Budget}. */
  readonly spent: Required<Budget>;
  /** The plan for another budget, from the same measurements. */
  replan(budget: Budget): BudgetPlan;
}

type Candidate = SweepRow & Option;

/** The model as a budget sees it. */
interface Scope {
  readonly planned: readonly TensorInfo[];
  /** How many values the planned tensors have. */
  readonly count: number;
  /** The size of the other tensors. */
  readonly fixedBytes: number;
}

const BUDGET_OPTIONS: OptionNames<Budget> = { bytes: true, bitsPerWeight: true };
const OPTIONS: OptionNames<PlanBudgetOptions> = {
  ...BUDGET_OPTIONS,
  ...CALL_OPTIONS,
  tensors: true,
  transpose: true,
  effort: true,
  formats: true,
  importance: true,
};

const ACTION = "plan a budget";
const GGUF_FORMATS = "q2_k q3_k iq4_xs q4_0 q4_k q5_0 q5_k q6_k q8_0 f16".split(" ");

/**
 * Measures each weight matrix of a model in each format, and picks the formats with the least total
 * of importance-weighted squared error that fit the budget.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { quantizeModel, saveTensors } from "@fewbits/fewbits/io";
 * import { planBudget } from "@fewbits/fewbits/notebook";
 *
 * const folder = await Deno.makeTempDir();
 * const matrix = (size: number) => (
 *   { data: Float32Array.from({ length: 64 }, (_, i) => size * Math.sin(i)), shape: [2, 32] }
 * );
 * await saveTensors(`${folder}/float.gguf`, { "a.weight": matrix(1), "b.weight": matrix(9) });
 *
 * const formats = ["q4_0", "q8_0"];
 * const { plan } = await planBudget(`${folder}/float.gguf`, { bitsPerWeight: 6.5, formats });
 * const { tensors } = await quantizeModel(`${folder}/float.gguf`, `${folder}/small.gguf`, plan);
 * assert.deepEqual(tensors.map(({ type }) => type), ["q4_0", "q8_0"]);
 * ```
 */
export async function planBudget(model: Model, options: PlanBudgetOptions): Promise<BudgetPlan> {
  assertBudget(options, OPTIONS);
  options = stoppable(options);
  const { formats = GGUF_FORMATS, importance } = options;
  assertList(ACTION, "formats", formats);
  const { file, chosen: planned } = await openChosen(ACTION, model, options);
  assertCovers(ACTION, "importance", importance, planned);
  planned.forEach(assertUnquantized);
  const isPlanned = new Set(planned);
  const scope = {
    planned,
    count: sumOf(planned, ({ shape }) => countOf(shape)),
    fixedBytes: sumOf(file.tensors.filter((info) => !isPlanned.has(info)), storedBytes),
  };

  // Sizes are known without measuring, so a hopeless budget is refused now.
  const sizesOf = ({ shape }: TensorInfo): { bytes: number }[] =>
    fitting(formats, shape).map((format) => ({ bytes: byteLength({ format, shape }) }));
  spareBytes(scope, sumOf(planned.map(sizesOf), leastBytes), options);

  const candidates = await withProgress(
    "Measuring each tensor in each format",
    (report) =>
      mapTensors(
        file,
        planned,
        report,
        (tensor, { name, shape }, onProgress) =>
          candidatesOf(tensor, shape, {
            ...options,
            formats: fitting(formats, shape),
            importance: importance?.[name],
            onProgress,
          }),
      ),
    { device: options.device, onProgress: options.onProgress },
  );
  return solve(scope, candidates, options);
}

function sumOf<Item>(items: readonly Item[], figure: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + figure(item), 0);
}

function assertUnquantized({ name, type }: TensorInfo): void {
  if (isElementType(type) || type === "bf16") return;
  throw new TypeError(
    `Cannot ${ACTION}: tensor "${name}" is ${type}. Start from the model in f32, f16 or bf16`,
  );
}

function storedBytes(info: TensorInfo): number {
  return dtypeByteLength(info) ?? byteLength({ format: info.type, shape: info.shape });
}

/** GGUF cannot pad rows, so ggml formats that would are left out, and f16 stands in if all are. */
function fitting(formats: readonly Format[], shape: readonly number[]): readonly Format[] {
  const fit = formats.filter((format) => {
    const { ggml, blockSize } = describeFormat(format);
    return !ggml || (shape.at(-1) ?? 1) % Number(blockSize) === 0;
  });
  return fit.length > 0 ? fit : ["f16"];
}

function assertBudget(options: Budget, known: OptionNames<Budget>): void {
  checkOptions(ACTION, options ?? {}, known);
  const { bytes, bitsPerWeight } = options ?? {};
  if ((bytes === undefined) === (bitsPerWeight === undefined)) {
    throw new TypeError(`Cannot ${ACTION}: give exactly one of bytes and bitsPerWeight`);
  }
  const amount = bytes ?? bitsPerWeight;
  if (!Number.isFinite(amount)) {
    throw new RangeError(`Cannot ${ACTION}: the budget must be a finite number, not ${amount}`);
  }
}

/** What a budget leaves once the planned tensors have taken `least` bytes. */
function spareBytes({ count, fixedBytes }: Scope, least: number, budget: Budget): number {
  const { bytes, bitsPerWeight } = budget;
  // The margin keeps a plan's own bits per weight from rounding to a byte too few.
  const allowed = bytes === undefined ? bitsPerWeight! * count / 8 + 1e-3 : bytes - fixedBytes;
  if (allowed >= least) return Math.floor(allowed) - least;
  throw new RangeError(
    `Cannot ${ACTION}: the smallest plan takes ${least + fixedBytes} bytes, at ` +
      `${Math.ceil(8000 * least / count) / 1000} bits per weight. ` +
      "Raise the budget, or offer a smaller format",
  );
}

async function candidatesOf(
  tensor: AnyTensor,
  shape: readonly number[],
  options: SweepOptions,
): Promise<Candidate[]> {
  const measure = options.importance && await weightedErrorFrom(tensor, options.importance);
  const rows = await sweep(tensor, { ...options, measure });
  return rows.filter(({ refusal }) => !refusal).map((row) => ({
    ...row,
    bytes: byteLength({ format: row.format, shape }),
    error: row.measured ?? row.count * row.rmse ** 2,
  }));
}

/** The function Σ importance[column] · (quantized − tensor)². */
async function weightedErrorFrom(
  tensor: AnyTensor,
  importance: AnyTensor,
): Promise<(quantized: GpuTensor) => Promise<number>> {
  const { data: exact } = await onHost(ACTION, tensor);
  const { data: weights } = await onHost(ACTION, importance);
  return async (quantized) => {
    const { data } = await dequantize(quantized, { resident: false });
    let sum = 0;
    for (let row = 0, end = lengthOf(data); row < end; row += weights.length) {
      for (let col = 0; col < weights.length; col++) {
        const error = data[row + col] - exact[row + col];
        sum += weights[col] * error * error;
      }
    }
    return sum;
  };
}

function solve(scope: Scope, candidates: Candidate[][], budget: Budget): BudgetPlan {
  const spare = spareBytes(scope, sumOf(candidates, leastBytes), budget);
  const chosen = cheapestChoice(candidates, spare);
  const names = scope.planned.map(({ name }) => name);
  const bytes = sumOf(chosen, (candidate) => candidate.bytes);
  const rows = chosen.map(({ label, bitsPerWeight, bytes, sqnr, error }, index) => (
    { tensor: names[index], format: label, bitsPerWeight, bytes, sqnr, error }
  ));
  return Object.assign(tableOf(rows), {
    plan: new Map(chosen.map(({ format }, index) => [names[index], format])),
    spent: { bytes: bytes + scope.fixedBytes, bitsPerWeight: 8 * bytes / scope.count },
    replan(other: Budget) {
      assertBudget(other, BUDGET_OPTIONS);
      return solve(scope, candidates, other);
    },
  });
}
