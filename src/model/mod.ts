/**
 * Language models: from the Hugging Face Hub, a folder or a GGUF to a GGUF that llama.cpp runs.
 *
 * @module
 */

export { convertModel, type ConvertModelOptions } from "./convert_model.ts";
export { type ImatrixOptions, makeImatrix } from "./mixes/make_imatrix.ts";
export { mixNames } from "./mixes/mixes.ts";
export type { ModelReport, TensorReport } from "./quantize_model.ts";
export type { StageOptions, StageProgress } from "./stages.ts";
export type { Architecture, Hyperparameters } from "./architecture.ts";
export {
  evaluateModel,
  type EvaluateOptions,
  type Evaluation,
} from "./evaluation/evaluate_model.ts";
export { type GenerateOptions, generateText } from "./forward/generate_text.ts";
export { type LogitsOptions, modelLogits } from "./forward/logits.ts";
export type { HubOptions } from "../io/hub/options.ts";
export type { Entry } from "../io/types.ts";
export { openModel } from "./open_model.ts";
export type { Tokenizer } from "./tokenizer/tokenizer.ts";
export type { Model, StoredModel } from "./types.ts";
