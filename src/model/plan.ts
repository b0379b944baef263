// Decides the format of each tensor of a model, before any is read.

import { describeFormat } from "../tensors/describe.ts";
import type { Format } from "../formats/types.ts";
import { isElementType } from "../io/elements.ts";
import { fitsRows, type GgmlType, ggmlTypeNamed, ggmlTypes } from "../io/gguf/ggml_types.ts";
import { isBitsandbytesFormat } from "../io/safetensors/quant_arrays.ts";
import type { Contents, Entry, TensorInfo } from "../io/types.ts";
import { weightMatrices } from "./weight_matrices.ts";

/**
 * One format for every weight matrix, or a format per tensor: by name, or from a function. A tensor
 * that gets none is copied as it is.
 */
export type ModelPlan =
  | Format
  | Readonly<Record<string, Format>>
  | ReadonlyMap<string, Format>
  | ((tensor: TensorInfo) => Format | undefined);

/** What becomes of one tensor. */
export interface Step {
  entry: Entry;
  /** The format to quantize to. Without one, the tensor is copied. */
  format?: Format;
  /** Why it does not get the format that was asked for. */
  note?: string;
}

/** Embeddings and the head tied to them, which transformers does not load in 4 bits. */
const NOT_LINEAR = /(embed[^.]*|\bw[tp]e|\blm_head|\bshared|_attention_bias)\.weight$/;

/** Turns a plan into one step per tensor. */
export function planSteps(
  source: string,
  contents: Contents,
  plan: ModelPlan,
  toGguf: boolean,
): Step[] {
  const matrices = new Set(weightMatrices(contents.kind, contents.entries));
  const formats = requestedFormats(source, contents, plan, matrices);
  if (formats.size === 0) {
    throw new RangeError(`Cannot quantize "${source}": no tensor of it is given a format`);
  }
  return contents.entries.map((entry) => {
    const format = formats.get(entry.name);
    if (format === undefined) return { entry };
    if (!isElementType(entry.type) && entry.type !== "bf16") {
      throw new TypeError(
        `Cannot quantize "${source}": tensor "${entry.name}" is ${entry.type}. ` +
          "Start from the model in f32, f16 or bf16",
      );
    }
    const { name } = describeFormat(format).format;
    if (!toGguf) return { entry, format };
    const type = ggmlTypeNamed(name);
    if (!type) {
      throw new RangeError(
        `Cannot quantize "${source}": GGUF has no type ${name}. Write a .safetensors file instead`,
      );
    }
    if (contents.kind === "gguf" && !matrices.has(entry)) {
      return { entry, note: `llama.cpp needs it as ${entry.type}` };
    }
    return fitsRows(type, entry.shape) ? { entry, format } : nearestLegal(entry, type);
  });
}

function requestedFormats(
  source: string,
  { kind, entries }: Contents,
  plan: ModelPlan,
  matrices: Set<Entry>,
): ReadonlyMap<string, Format> {
  if (typeof plan === "function") {
    return new Map(entries.flatMap(({ name, shape, type }) => {
      const format = plan({ name, shape, type });
      return format === undefined ? [] : [[name, format]];
    }));
  }
  if (isFormat(plan)) {
    const linearOnly = kind === "safetensors" &&
      isBitsandbytesFormat(describeFormat(plan).format.name);
    const isLinear = ({ name, shape }: Entry) => shape.length === 2 && !NOT_LINEAR.test(name);
    const chosen = [...matrices].filter((entry) =>
      !linearOnly || matrices.size === 1 || isLinear(entry)
    );
    return new Map(chosen.map(({ name }) => [name, plan]));
  }
  if ("plan" in plan && plan.plan instanceof Map) {
    throw new TypeError(
      `Cannot quantize "${source}": the plan is the whole result of planBudget. Pass its .plan`,
    );
  }
  const formats = plan instanceof Map ? plan : new Map(Object.entries(plan));
  assertTensorNames(source, "plan", formats.keys(), entries);
  return formats;
}

function isFormat(plan: ModelPlan): plan is Format {
  return typeof plan !== "object" || plan === null || "name" in plan;
}

/** Throws if `what` has a key that names no tensor, as when it was made for another file. */
export function assertTensorNames(
  source: string,
  what: string,
  names: Iterable<string>,
  entries: readonly Entry[],
): void {
  const [unknown] = new Set(names).difference(new Set(entries.map(({ name }) => name)));
  if (unknown === undefined) return;
  throw new RangeError(
    `Cannot quantize "${source}": it has no tensor "${unknown}", which the ${what} names`,
  );
}

/** The cheapest type of the same series (q or iq) that fits the rows and has no fewer bits. */
function nearestLegal(entry: Entry, wanted: GgmlType): Step {
  const bits = ({ blockBytes, blockSize }: GgmlType) => 8 * blockBytes / blockSize;
  const series = ({ name }: GgmlType) => name.replace(/\d.*/, "");
  const [nearest] = ggmlTypes
    .filter((type) => series(type) === series(wanted) && bits(type) >= bits(wanted))
    .filter((type) => fitsRows(type, entry.shape))
    .sort((a, b) => bits(a) - bits(b));
  return {
    entry,
    format: nearest?.name ?? (entry.type === "bf16" ? "bf16" : "f16"),
    note: `${wanted.name} needs rows in multiples of ${wanted.blockSize}, not ${
      entry.shape.at(-1) ?? 1
    }`,
  };
}
