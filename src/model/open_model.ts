// Opens a Hugging Face model, a folder or a GGUF as the same thing.

import { listContents, pathOf } from "../io/contents.ts";
import { damaged, unsupported, unsupportedType } from "../io/errors.ts";
import type { HubOptions } from "../io/hub/options.ts";
import { openModelFolder } from "../io/model_folder.ts";
import { EMBEDDING, tensorShapes } from "./architecture.ts";
import { checkSizes, checkTensors } from "./check_tensors.ts";
import { openCheckpoint } from "./checkpoint/open_checkpoint.ts";
import { ARCHITECTURE_KEY, architectureIn, hyperparametersIn } from "./hyperparameter_keys.ts";
import { ROPE_DIVISORS } from "./rope.ts";
import { Settings } from "../io/settings.ts";
import { vocabularyIn } from "./tokenizer/metadata.ts";
import { createTokenizer } from "./tokenizer/tokenizer.ts";
import type { Model, StoredModel } from "./types.ts";

/**
 * Opens a model of an architecture that fewbits runs. Its tensors stay on disk until read.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openModel } from "@fewbits/fewbits/model";
 *
 * const model = await openModel("examples/data/tiny_llama.gguf"); // Or "hf:owner/name".
 * assert.deepEqual([model.architecture.name, model.hyperparameters.layers], ["llama", 1]);
 * ```
 */
export async function openModel(
  source: string | URL,
  options: HubOptions = {},
): Promise<Model> {
  return runnable(await openStoredModel(source, options));
}

/** Like {@link openModel}, but a GGUF may be of any architecture. */
export async function openStoredModel(
  given: string | URL,
  options: HubOptions = {},
): Promise<StoredModel> {
  const source = pathOf(given);
  const folder = await openModelFolder(source, options);
  if (/\.(safetensors|json)$/i.test(folder.weights)) {
    return await openCheckpoint(source, folder, options);
  }
  const { kind, metadata, ggufPairs: pairs, entries, sources } = await listContents(
    source,
    options,
  );
  if (!pairs) throw unsupported(source, `it is a ${kind} file, and not a language model`);
  if (typeof metadata[ARCHITECTURE_KEY] !== "string") {
    throw unsupported(source, "it names no architecture. Start from the model's own folder");
  }
  const tensors = new Map(entries.map((entry) => [entry.name, entry]));
  return { source, files: sources, metadata, pairs, tensors, warnings: [] };
}

/** Adds what the forward pass needs. Throws, naming the obstacle, if fewbits cannot run the model. */
export function runnable(model: StoredModel | Model): Model {
  if ("architecture" in model) return model;
  const { source, tensors } = model;
  const metadata = new Settings(source, "its metadata", model.metadata);
  const architecture = architectureIn(metadata);
  const embedding = tensors.get(EMBEDDING);
  if (!embedding) throw damaged(source, `it has no tensor "${EMBEDDING}"`);
  const hyperparameters = hyperparametersIn(metadata, architecture, embedding.shape[0]);
  checkSizes(metadata, architecture, hyperparameters, tensors.size);
  const shapes = tensorShapes(architecture, hyperparameters, (name) => tensors.has(name));
  if (tensors.has(ROPE_DIVISORS)) shapes.set(ROPE_DIVISORS, [hyperparameters.headSize / 2]);
  checkTensors(metadata, shapes, [...tensors.values()]);
  const tokenizer = async () => await createTokenizer(source, vocabularyIn(metadata));
  const unknown = tensors.values().find(({ readBytes }) => !readBytes);
  if (unknown) throw unsupportedType(source, unknown.name, unknown.type);
  return { ...model, architecture, hyperparameters, tokenizer };
}
