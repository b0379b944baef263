// Every parser of the project, and how many inputs it gets of about a million.

import { gpu } from "../support/backends.ts";
import { ARGUMENT_PARSERS } from "./arguments.ts";
import { FILE_PARSERS } from "./files.ts";
import { HUB_PARSER } from "./hub.ts";
import { streamParser, streamsOf } from "./streams.ts";

const streams = await streamsOf();

export const PARSERS = {
  "stream": streamParser("cpu", streams),
  ...gpu && { "stream-on-gpu": streamParser(gpu, streams) },
  ...FILE_PARSERS,
  ...ARGUMENT_PARSERS,
  "hub": HUB_PARSER,
};

/** The stream gets the most time. The others get more inputs where each is quick. */
export const INPUTS = {
  "stream": 200_000,
  "stream-on-gpu": 3_000,
  "npy": 80_000,
  "npz": 10_000,
  "safetensors": 70_000,
  "quant-state": 50_000,
  "scheme": 10_000,
  "shard-index": 25_000,
  "gguf": 20_000,
  "gguf-split": 5_000,
  "gguf-copy": 5_000,
  "netcdf": 80_000,
  "hdf5": 5_000,
  "raw": 20_000,
  "format": 50_000,
  "quantized-tensor": 150_000,
  "dual-codes": 150_000,
  "region": 30_000,
  "flags": 40_000,
  "plan": 5_000,
  "hub": 5_000,
};
