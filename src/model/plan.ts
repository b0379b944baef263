// Decides the format of each tensor of a model, before any is read.

import type { Format } from "../formats/types.ts";
import { isElementType } from "../io/elements.ts";
import {
  describeMisfit,
  fitsRows,
  type GgmlType,
  ggmlTypeNamed,
  ggmlTypes,
} from "../io/gguf/ggml_types.ts";
import { dtypeByteLength } from "../io/safetensors/dtypes.ts";
import { isBitsandbytesFormat } from "../io/safetensors/quant_arrays.ts";
import type { Contents, Entry, TensorInfo } from "../io/types.ts";
import { byteLength, describeFormat } from "../tensors/describe.ts";
import { layersOf } from "./transformers_layers.ts";
import { routersOf, weightMatrices } from "./weight_matrices.ts";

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
export interface Decision {
  entry: Entry;
  /** The format to quantize to. Without one, the tensor is copied. */
  format?: Format;
  /** Why it does not get the format that was asked for, or what is wrong with getting it. */
  note?: string;
}

/** Turns a plan into one decision per tensor. */
export function decideEach(
  source: string,
  contents: Contents,
  plan: ModelPlan,
  toGguf: boolean,
): Decision[] {
  const { kind, entries } = contents;
  const matrices = new Set(weightMatrices(kind, entries));
  const decisions = isFormat(plan)
    ? decisionsOfFormat(contents, plan, matrices)
    : decisionsOfPlan(source, entries, plan);
  if (decisions.every(({ format }) => format === undefined)) {
    throw new RangeError(`Cannot quantize "${source}": no tensor of it is given a format`);
  }
  return decisions.map((decision) => {
    const { entry, format } = decision;
    if (format === undefined) {
      // Only a safetensors file can hold a checkpoint's layer as it is, and only a plan asks for that.
      return entry.isGathered && (toGguf || isFormat(plan))
        ? { ...decision, format: floatFormatFor(plan) }
        : decision;
    }
    if (!entry.isGathered && !isElementType(entry.type) && entry.type !== "bf16") {
      throw new TypeError(
        `Cannot quantize "${source}": tensor "${entry.name}" is ${entry.type}. ` +
          "Start from the model in f32, f16 or bf16",
      );
    }
    if (!toGguf) {
      const mayCopy = isFormat(plan) && entries.length > 1 && entry.shape.length > 2;
      return safetensorsDecision(entry, format, mayCopy);
    }
    const type = ggmlTypeOf(source, format);
    if (kind === "gguf" && !matrices.has(entry)) {
      return { entry, note: `llama.cpp needs it as ${entry.type}` };
    }
    return fitsRows(type, entry.shape) ? decision : nearestLegal(entry, type);
  });
}

/** For a quantized layer that is not to be quantized. */
function floatFormatFor(plan: ModelPlan): Format {
  return isFormat(plan) && /^b?f16$/.test(describeFormat(plan).format.name) ? plan : "f32";
}

/** Whether a decision makes a tensor for bitsandbytes. */
export function isForBitsandbytes({ format }: Pick<Decision, "format">): boolean {
  return format !== undefined && isBitsandbytesFormat(describeFormat(format).format.name);
}

function decisionsOfFormat(
  { kind, entries }: Contents,
  format: Format,
  matrices: Set<Entry>,
): Decision[] {
  const layers = layersOf(kind === "safetensors" && isForBitsandbytes({ format }) ? entries : []);
  const routers = routersOf(entries);
  return entries.map((entry) => {
    const layer = layers.get(entry.name);
    if (layer === "a linear layer") return { entry, format };
    if (layer) return { entry, note: `transformers loads ${layer} only as floats` };
    if (matrices.has(entry)) return { entry, format };
    if (routers.has(entry.name)) {
      return { entry, note: "an error in a router changes which experts run" };
    }
    return { entry };
  });
}

function decisionsOfPlan(source: string, entries: Entry[], plan: ModelPlan): Decision[] {
  if (typeof plan === "function") {
    return entries.map((entry) => {
      const { name, shape, type } = entry;
      return { entry, format: plan({ name, shape, type }) };
    });
  }
  if (Object(plan).plan instanceof Map) {
    throw new TypeError(
      `Cannot quantize "${source}": the plan is the whole result of planBudget. Pass its .plan`,
    );
  }
  const formats = plan instanceof Map ? plan : new Map(Object.entries(plan));
  assertTensorNames(source, "plan", formats.keys(), entries);
  return entries.map((entry) => ({ entry, format: formats.get(entry.name) }));
}

function isFormat(plan: ModelPlan): plan is Format {
  return typeof plan !== "function" &&
    (typeof plan !== "object" || plan === null || "name" in plan);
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

/** Padding and scales can make short rows larger than they were, as in a convolution. */
function safetensorsDecision(entry: Entry, format: Format, mayCopy: boolean): Decision {
  const grows = !entry.isGathered && describeFormat(format).family !== "float" &&
    byteLength({ format, shape: entry.shape }) > dtypeByteLength(entry)!;
  if (!grows) return { entry, format };
  const note = `its rows of ${entry.shape.at(-1) ?? 1} take more bytes when quantized`;
  return mayCopy ? { entry, note } : { entry, format, note };
}

function ggmlTypeOf(source: string, format: Format): GgmlType {
  const { name } = describeFormat(format).format;
  const type = ggmlTypeNamed(name);
  if (type) return type;
  throw new RangeError(
    `Cannot quantize "${source}": GGUF has no type ${name}. Write a .safetensors file instead`,
  );
}

/** The cheapest type of 32 values that fits and has no fewer bits: an iq for an iq, and else a q. */
function nearestLegal(entry: Entry, wanted: GgmlType): Decision {
  const bits = ({ blockBytes, blockSize }: GgmlType) => 8 * blockBytes / blockSize;
  const series = wanted.name.startsWith("iq") ? "iq" : "q";
  const [nearest] = ggmlTypes
    .filter((type) => type.name.startsWith(series) && bits(type) >= bits(wanted))
    .filter((type) => type.blockSize === 32 && fitsRows(type, entry.shape))
    .sort((a, b) => bits(a) - bits(b));
  return {
    entry,
    format: nearest?.name ?? (entry.type === "bf16" ? "bf16" : "f16"),
    note: describeMisfit(wanted, entry.shape),
  };
}
