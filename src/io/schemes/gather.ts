// Puts one tensor in place of the arrays of each quantized layer of a checkpoint.

import type { CheckpointFiles } from "../checkpoint_files.ts";
import { isAboutFile, unsupported } from "../errors.ts";
import type { StoredArray } from "../safetensors/quant_state.ts";
import type { Settings } from "../settings.ts";
import type { Contents, Entry, FileKind, TensorInfo } from "../types.ts";
import { LayerArrays, splitName } from "./layer_arrays.ts";
import { readQuantization, schemeIn } from "./table.ts";
import type { Scheme } from "./types.ts";

const CODE_TYPES = /^([iu](8|16|32)|f8_.*|f4)$/;

/** The names that schemes give to codes, and to the arrays without which those mean nothing. */
const CODES = /(\.(q_?)?weight|\.weight_packed|\.W_q|_blocks)$/;
const COMPANIONS = /(scale|zero|SCB)[^.]*$/;

/** What some schemes store to round activations and the KV cache, which fewbits leaves as floats. */
const FOR_ACTIVATIONS =
  /\.((input|output|[qkv]|kv)_(global_)?(scale(_ub)?|zero_point)|(\w+_)?activation_scale)$/;

/** Whether an array may hold a layer's codes. Older models store an attention mask as `bias`. */
export function mayHoldCodes({ name, type, shape }: TensorInfo): boolean {
  return CODE_TYPES.test(type) && shape.length >= 2 && name.includes(".") &&
    !/\.(bias|position_ids)$/.test(name);
}

/** The contents with their layers gathered, or with the obstacle. Throws if the scheme is unknown. */
export async function gatherLayers(
  path: string,
  contents: Contents,
  openFiles: () => Promise<CheckpointFiles>,
): Promise<Contents> {
  const { entries } = contents;
  if (!entries.some((entry) => mayHoldCodes(entry) || entry.name.endsWith("_scale_inv"))) {
    return contents;
  }
  const config = await readQuantization(await openFiles());
  if (!config) {
    const stray = strayCodes(entries);
    if (!stray) return contents;
    throw unsupported(
      path,
      `"${stray.name}" holds the codes of a quantized layer, and no config.json beside it says ` +
        "by which scheme",
    );
  }

  const scheme = schemeIn(path, config.values);
  try {
    return {
      ...contents,
      entries: await gathered(path, entries, scheme, config),
      rawArrays: entries,
    };
  } catch (error) {
    if (!isAboutFile(error)) throw error;
    return { ...contents, obstacle: error as Error, hasKnownScheme: true };
  }
}

/** The layers and the plain tensors. Throws if any array is left whose meaning is unknown. */
async function gathered(
  path: string,
  entries: readonly Entry[],
  scheme: Scheme,
  config: Settings,
): Promise<Entry[]> {
  const arrays = new Map(entries.map((entry) => [entry.name, entry as StoredArray]));
  const layers = new Map<Entry, Entry>(), taken = new Set<string>();
  for (const codes of arrays.values()) {
    if (!mayHoldCodes(codes) || !scheme.codes.test(splitName(codes.name)[1])) continue;
    const own = new LayerArrays(path, codes, arrays);
    const { kind, ...layer } = await scheme.layerOf(own, config);
    const name = codes.name.replace(CODES, ".weight");
    if (name !== codes.name && arrays.has(name)) throw own.fault("has a plain weight too");
    layers.set(codes, { ...layer, name, type: `${scheme.name}:${kind}`, isGathered: true });
    for (const name of own.taken) taken.add(name);
  }

  const rest = entries.filter(({ name }) => !taken.has(name) && !FOR_ACTIVATIONS.test(name));
  const stray = strayAmong(rest, [...layers.values()]);
  if (stray) throw unsupported(path, `its scheme ${scheme.name} has no place for "${stray.name}"`);
  const kept = new Set(rest);
  return entries.flatMap((entry) => layers.get(entry) ?? (kept.has(entry) ? entry : []));
}

/** Wider integers under another name may be a table, such as one from tokens to experts. */
function holdsCodes(array: TensorInfo): boolean {
  return mayHoldCodes(array) &&
    (CODES.test(array.name) || /^(f8|f4|[iu]8)/.test(array.type));
}

/** Codes that have a companion, beside them or under their own name. */
function strayCodes(arrays: readonly TensorInfo[]): TensorInfo | undefined {
  const layerOf = (array: TensorInfo): string => moduleOf(array).replace(/\.weight[^.]*$/, "");
  const scaled = new Set(
    arrays.filter(({ name }) => COMPANIONS.test(name)).map(layerOf),
  );
  return arrays.find((array) =>
    holdsCodes(array) && /weight|\.W_q$|_blocks$|_proj$/.test(array.name) &&
    scaled.has(layerOf(array))
  );
}

/** Throws if tensors that are to be taken for weights are the raw arrays of quantized layers. */
export function assertNotRaw(action: string, kind: FileKind, tensors: readonly TensorInfo[]): void {
  const stray = kind === "safetensors" && strayCodes(tensors);
  if (!stray) return;
  throw new TypeError(
    `Cannot ${action}: "${stray.name}" holds the codes of a quantized layer, and raw arrays are ` +
      "not weights",
  );
}

/** Codes or a weight's scale that no layer took, or anything but a bias in a layer's module. */
function strayAmong(rest: readonly Entry[], layers: readonly Entry[]): Entry | undefined {
  const modules = new Set(layers.map(moduleOf));
  return rest.find((entry) =>
    holdsCodes(entry) ||
    /\.(qzeros|weight_scale\w*)$/.test(entry.name) ||
    modules.has(moduleOf(entry)) && !entry.name.endsWith("bias")
  );
}

function moduleOf({ name }: TensorInfo): string {
  return splitName(name)[0];
}
