// `deno task bench`: times fewbits on this machine's GPU.

import { parseArgs } from "node:util";
import { formatNames, openDevice } from "../mod.ts";
import type { Matrix } from "../src/formats/layout.ts";
import { measureReadCeiling } from "../src/metrics/speed.ts";
import { type Bench, productRows } from "./products.ts";
import { hostRows, residentRows } from "./quantizing.ts";
import { printTable, type Row } from "./table.ts";

interface Part {
  readonly title: string;
  readonly shape: string;
  readonly formats: readonly string[];
  rows(bench: Bench, formats: readonly string[], shape: Matrix): AsyncIterable<Row>;
}

const products = (options: { samples?: number; chain?: boolean }): Part["rows"] => (
  (bench, formats, shape) => productRows(bench, formats, { ...shape, ...options })
);

const PARTS: Record<string, Part> = {
  gemv: { title: "gemv", shape: "122753x2304", formats: formatNames, rows: products({}) },
  chain: {
    title: "One link of a chain of gemv",
    shape: "4096x4096",
    formats: formatNames,
    rows: products({ chain: true }),
  },
  batch: {
    title: "gemm with 4 rows of activations",
    shape: "4096x4096",
    formats: ["q4_0", "int4"],
    rows: products({ samples: 4 }),
  },
  gemm: {
    title: "gemm with as many rows of activations as of weights",
    shape: "4096x4096",
    formats: ["q4_k", "int4"],
    rows: (bench, formats, shape) => productRows(bench, formats, { ...shape, samples: shape.rows }),
  },
  quantize: {
    title: "quantize, resident",
    shape: "32768x4096",
    formats: ["q4_0", "q8_0", "nf4", "int4", "q2_k", "q3_k", "q4_k", "q5_k", "q6_k", "iq4_xs"],
    rows: ({ schedule }, formats, shape) => residentRows(schedule, formats, shape),
  },
  transfer: {
    title: "quantize, typed array to bytes",
    shape: "61036x4096",
    formats: ["q4_k"],
    rows: ({ schedule }, formats, shape) => hostRows(schedule, formats, shape),
  },
};

const HELP = `Usage: deno task bench [PART...] [OPTION...]

Parts: ${Object.keys(PARTS).join(", ")}, or all. The default is gemv.

  --shape ROWSxCOLS   the weights' shape (a software adapter gets 1024x1024)
  --format A,B        the formats
  --warm-up MS        load before each measurement (3000)
  --pass MS           the least length of a timed pass (100)
  --iterations N      passes to take the median of (5)
  --adapter NAME      part of the adapter's name
  --no-ggml           leave out ggml's Vulkan back end, which is fetched from npm
  --json FILE         also write the results there`;

function parse() {
  const text = { type: "string" } as const, flag = { type: "boolean" } as const;
  return parseArgs({
    allowPositionals: true,
    options: {
      "shape": text,
      "format": text,
      "warm-up": text,
      "pass": text,
      "iterations": text,
      "adapter": text,
      "json": text,
      "no-ggml": flag,
      "help": flag,
    },
  });
}

function countOf(name: string, text: string | undefined, least: number): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && +text >= least) return +text;
  throw new RangeError(`${name} must be a whole number of ${least} or more, not ${text}`);
}

async function loadPeer(): Promise<Bench["peer"]> {
  try {
    return (await import("./peers/ggml_vulkan.ts")).timeGgmlVulkan;
  } catch (error) {
    console.warn(`ggml is left out: ${(error as Error).message}`);
  }
}

async function main(): Promise<void> {
  const { values: flags, positionals } = parse();
  if (flags.help) return console.log(HELP);
  const names = positionals.includes("all") ? Object.keys(PARTS) : positionals;
  const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
  if (unknown) throw new RangeError(`There is no part ${unknown}.\n\n${HELP}`);
  if (flags.shape && !/^[1-9]\d*x[1-9]\d*$/.test(flags.shape)) {
    throw new RangeError(`--shape must look like 4096x4096, not ${flags.shape}`);
  }

  const device = await openDevice({ adapter: flags.adapter });
  const { description: adapter, isFallbackAdapter: software } = device.adapterInfo;
  const schedule = {
    device,
    warmUpMs: countOf("--warm-up", flags["warm-up"], 0),
    passMs: countOf("--pass", flags.pass, 1),
    passes: countOf("--iterations", flags.iterations, 1),
  };
  const ceiling = await measureReadCeiling({ ...schedule, warmUpMs: undefined });
  console.log(`${adapter}, Deno ${Deno.version.deno}, reads ${(ceiling / 1e9).toFixed(0)} GB/s`);
  const bench = {
    schedule,
    ceiling,
    peer: flags["no-ggml"] || software ? undefined : await loadPeer(),
  };

  const tables = [];
  for (const name of names.length > 0 ? names : ["gemv"]) {
    const part = PARTS[name];
    const shape = flags.shape ?? (software ? "1024x1024" : part.shape);
    const [rows, cols] = shape.split("x").map(Number);
    const formats = flags.format?.split(",") ?? part.formats;
    const results = part.rows(bench, formats, { rows, cols });
    tables.push({ part: name, shape, rows: await printTable(`${part.title}, ${shape}`, results) });
  }
  if (flags.json) {
    Deno.writeTextFileSync(flags.json, JSON.stringify({ adapter, ceiling, tables }, null, 2));
  }
}

try {
  await main();
} catch (error) {
  console.error((error as Error).message);
  Deno.exit(1);
}
