// fewbits evaluate

import { textTable } from "../base/text.ts";
import { evaluateModel, type Evaluation } from "../model/evaluation/evaluate_model.ts";
import type { Command } from "./arguments.ts";
import { toJson } from "./records.ts";
import { DEVICE_FLAG, deviceOf } from "./shared_flags.ts";
import { counted, showStages } from "./terminal.ts";
import { textOptions } from "./text_flags.ts";

export const evaluateCommand: Command = {
  name: "evaluate",
  summary: "Measure how far a model's predictions lie from the original's",
  operands: ["MODEL"],
  flags: {
    reference: { value: "MODEL", help: "The original: hf:owner/name, a folder or a GGUF" },
    text: { value: "FILE", help: "The text to predict. Default: one that the reference samples" },
    tokens: { value: "N", help: "The most tokens to run. Default: all of --text, or 8192" },
    seed: { value: "N", help: "Decides the sampled text. Default: 0" },
    json: { help: "Print JSON" },
    ...DEVICE_FLAG,
  },
  examples: [
    "evaluate q4_k_m.gguf --reference hf:HuggingFaceTB/SmolLM2-135M-Instruct",
    "evaluate q4_0.gguf --reference f16.gguf --text notes.txt --tokens 512 --json",
  ],
  async run(args) {
    const reference = args.text("reference");
    if (reference === undefined) throw args.mistake("name the original model with --reference");
    const evaluation = await evaluateModel(args.operands[0], reference, {
      ...await textOptions(args),
      device: await deviceOf(args),
      onProgress: showStages(),
    });
    return args.has("json") ? toJson(evaluation) : describe(evaluation);
  },
};

function describe(evaluation: Evaluation): string {
  const { klDivergence, perplexity, referencePerplexity, topTokenAgreement } = evaluation;
  const row = (name: string, digits: number, ...figures: number[]): string[] => [
    name,
    ...figures.map((figure) => figure.toFixed(digits)),
  ];
  const percent = [topTokenAgreement, evaluation.topTokenAgreementError].map((each) => 100 * each);
  return `${counted(evaluation.predictions, "prediction")} in ${
    counted(evaluation.tokens, "token")
  }\n` +
    textTable(["measure", ">mean", ">standard error"], [
      row("KL divergence (nats)", 6, klDivergence, evaluation.klDivergenceError),
      row("perplexity", 3, perplexity, evaluation.perplexityError),
      row("reference's perplexity", 3, referencePerplexity, evaluation.referencePerplexityError),
      row("same top token (%)", 1, ...percent),
    ]);
}
