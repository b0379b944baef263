// `deno task bench`: times fewbits on this machine's GPU.

import { openDevice } from "../mod.ts";
import { measureReadCeiling } from "../src/metrics/timing/speed.ts";
import type { Bench } from "./bench.ts";
import { type Flags, OPTIONS, readFlags } from "./flags.ts";
import { CPU_PARTS, PARTS } from "./parts.ts";
import { printTable } from "./table.ts";

const NAMES = Object.keys({ ...PARTS, ...CPU_PARTS });
const HELP = `Usage: deno task bench [PART...] [OPTION...]

Parts: ${NAMES.join(", ")}, or all. The default is gemv.

${OPTIONS}`;

async function openGpu(flags: Flags): Promise<Bench & { description: string }> {
  const device = await openDevice({ adapter: flags.adapter });
  const { description, isFallbackAdapter: software } = device.adapterInfo;
  const schedule = { ...flags.schedule, device };
  const ceiling = await measureReadCeiling({ ...schedule, warmUpMs: undefined });
  console.log(
    `${description}, Deno ${Deno.version.deno}, reads ${(ceiling / 1e9).toFixed(0)} GB/s`,
  );
  return { ...flags, schedule, software, ceiling, description };
}

async function main(): Promise<void> {
  const flags = readFlags();
  if (flags.help) return console.log(HELP);
  const names = flags.parts.includes("all") ? NAMES : flags.parts;
  const unknown = names.find((name) => !NAMES.includes(name));
  if (unknown) throw new RangeError(`There is no part ${unknown}.\n\n${HELP}`);
  if (names.includes("chain") && flags.shape && flags.shape.rows !== flags.shape.cols) {
    throw new RangeError("The part chain needs a square --shape, since each result is fed back");
  }
  if (flags.json) Deno.writeTextFileSync(flags.json, "", { append: true }); // Fails now, if it will.

  let gpu: (Bench & { description: string }) | undefined;
  const tables = [];
  for (const part of names.length > 0 ? names : ["gemv"]) {
    for (const table of CPU_PARTS[part]?.(flags) ?? PARTS[part](gpu ??= await openGpu(flags))) {
      tables.push({ part, title: table.title, rows: await printTable(table) });
      // After each table, so that a run which is cut short leaves what it has.
      const json = JSON.stringify(
        { adapter: gpu?.description, ceiling: gpu?.ceiling, tables },
        null,
        2,
      );
      if (flags.json) Deno.writeTextFileSync(flags.json, json);
    }
  }
}

try {
  await main();
} catch (error) {
  console.error((error as Error).message);
  Deno.exit(1);
}
