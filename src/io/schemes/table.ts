// The one table of schemes, and how a checkpoint says which of them it has.

import type { CheckpointFiles } from "../checkpoint_files.ts";
import { unsupported } from "../errors.ts";
import { Settings } from "../settings.ts";
import { awq } from "./awq.ts";
import { compressedTensors } from "./compressed_tensors.ts";
import { fp8 } from "./fp8.ts";
import { gptOss } from "./gpt_oss.ts";
import { gptq } from "./gptq.ts";
import { mlx } from "./mlx.ts";
import { modelOpt } from "./model_opt.ts";
import type { Scheme } from "./types.ts";

export const SCHEMES: readonly Scheme[] = [
  gptq,
  awq,
  compressedTensors,
  mlx,
  gptOss,
  modelOpt,
  fp8,
];

/** Where libraries put their config, and the method that it means if it names none. */
const PLACES: readonly [file: string, keys: string[], method?: string][] = [
  ["config.json", ["quantization"], "mlx"],
  ["config.json", ["quantization_config"]],
  ["config.json", ["text_config", "quantization_config"]],
  ["config.json", ["compression_config"], "compressed-tensors"],
  ["quantize_config.json", [], "gptq"],
  ["quant_config.json", [], "awq"],
  ["hf_quant_config.json", ["quantization"], "modelopt"],
];

/** The config of a checkpoint's quantization, with its `quant_method`, if it has one. */
export async function readQuantization(files: CheckpointFiles): Promise<Settings | undefined> {
  for (const [file, places] of Map.groupBy(PLACES, ([file]) => file)) {
    const json = await files.json(file);
    for (const [, keys, method] of places) {
      const found = keys.reduce((values, key) => Object(values)[key], json);
      if (!(found instanceof Object)) continue;
      const implied = method ?? ("quant_algo" in found ? "modelopt" : "an unnamed method");
      const values = { ...found, quant_method: found.quant_method ?? implied };
      return new Settings(files.source, `its ${file}`, values);
    }
  }
}

/** The scheme that a config names. Throws if there is none of that name. */
export function schemeIn(source: string, { quant_method: method }: Settings["values"]): Scheme {
  const scheme = SCHEMES.find(({ methods }) => methods.includes(String(method).toLowerCase()));
  if (scheme) return scheme;
  const known = SCHEMES.map(({ name }) => name).join(", ");
  throw unsupported(source, `it is quantized by ${method}, and fewbits knows only ${known}`);
}
