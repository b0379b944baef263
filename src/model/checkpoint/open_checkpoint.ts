// Opens a checkpoint, which is a model as transformers saves it, as the GGUF that it would become.

import { basename, dirname, resolve } from "node:path";
import { listContents } from "../../io/contents.ts";
import { unsupported } from "../../io/errors.ts";
import { withPairs } from "../../io/gguf/pairs.ts";
import type { TypedValue } from "../../io/gguf/values.ts";
import type { HubOptions } from "../../io/hub/options.ts";
import type { ModelFolder } from "../../io/model_folder.ts";
import { readQuantization, schemeIn } from "../../io/schemes/table.ts";
import { hyperparameterKeys } from "../hyperparameter_keys.ts";
import { chatTemplateKeys, vocabularyKeys } from "../tokenizer/metadata.ts";
import { createTokenizer } from "../tokenizer/tokenizer.ts";
import type { Model } from "../types.ts";
import { parseConfig } from "./config.ts";
import { CheckpointFiles } from "../../io/checkpoint_files.ts";
import { pad, readVocabulary } from "./read_vocabulary.ts";
import { convertTensors } from "./tensors.ts";

/** The config and the tokenizer are checked before any weights are downloaded. */
export async function openCheckpoint(
  source: string,
  folder: ModelFolder,
  options: HubOptions,
): Promise<Model> {
  const files = new CheckpointFiles(source, folder);
  const json = await files.json("config.json");
  if (!json && await files.bytes("adapter_config.json")) {
    throw unsupported(source, "it is an adapter, such as a LoRA. Merge it into its model first");
  }
  if (!json) {
    throw new Deno.errors.NotFound(
      `Cannot read "${source}": there is no config.json beside its weights, so its ` +
        "architecture is unknown",
    );
  }
  const config = parseConfig(source, json);
  const quantization = await readQuantization(files);
  if (quantization) schemeIn(source, quantization.values);
  const { family: { architecture }, hyperparameters } = config;
  const { vocabularySize, slidingWindow } = hyperparameters;
  const { vocabulary, chatTemplates, warnings } = await readVocabulary(files, json, vocabularySize);
  const stored = await listContents(source, options);
  const entries = await convertTensors(source, config, stored.entries);
  pad(vocabulary, vocabularySize);
  if (slidingWindow) {
    warnings.push(
      `llama.cpp slides no window here, so the context is cut to ${slidingWindow} tokens`,
    );
  }

  const keys: Record<string, TypedValue> = {
    ...hyperparameterKeys(architecture, hyperparameters),
    "general.type": { type: "string", value: "model" },
    "general.name": { type: "string", value: nameOf(source, folder) },
    ...vocabularyKeys(vocabulary),
    ...chatTemplateKeys(chatTemplates),
  };
  return {
    source,
    files: stored.sources,
    architecture,
    hyperparameters,
    metadata: Object.fromEntries(Object.entries(keys).map(([key, { value }]) => [key, value])),
    pairs: withPairs(keys),
    tensors: new Map(entries.map((entry) => [entry.name, entry])),
    warnings,
    tokenizer: () => createTokenizer(source, vocabulary),
  };
}

/** The name of the repository or the folder. */
function nameOf(source: string, { weights }: ModelFolder): string {
  const path = resolve(source.replace(/^hf:/, ""));
  return basename(basename(path) === weights ? dirname(path) : path);
}
