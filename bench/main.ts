// `deno task bench`: times fewbits on this machine's GPU.

import { openDevice } from "../mod.ts";
import { measureReadCeiling } from "../src/metrics/timing/speed.ts";
import { OPTIONS, readFlags } from "./flags.ts";
import { PARTS } from "./parts.ts";
import { printTable } from "./table.ts";

const HELP = `Usage: deno task bench [PART...] [OPTION...]

Parts: ${Object.keys(PARTS).join(", ")}, or all. The default is gemv.

${OPTIONS}`;

async function main(): Promise<void> {
  const flags = readFlags();
  if (flags.help) return console.log(HELP);
  const names = flags.parts.includes("all") ? Object.keys(PARTS) : flags.parts;
  const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
  if (unknown) throw new RangeError(`There is no part ${unknown}.\n\n${HELP}`);
  if (names.includes("chain") && flags.shape && flags.shape.rows !== flags.shape.cols) {
    throw new RangeError("The part chain needs a square --shape, since each result is fed back");
  }
  if (flags.json) Deno.writeTextFileSync(flags.json, "", { append: true }); // Fails now, if it will.

  const device = await openDevice({ adapter: flags.adapter });
  const { description: adapter, isFallbackAdapter: software } = device.adapterInfo;
  const schedule = { ...flags.schedule, device };
  const ceiling = await measureReadCeiling({ ...schedule, warmUpMs: undefined });
  console.log(`${adapter}, Deno ${Deno.version.deno}, reads ${(ceiling / 1e9).toFixed(0)} GB/s`);

  const tables = [];
  for (const part of names.length > 0 ? names : ["gemv"]) {
    for (const table of PARTS[part]({ ...flags, schedule, software, ceiling })) {
      tables.push({ part, title: table.title, rows: await printTable(table) });
      // After each table, so that a run which is cut short leaves what it has.
      const json = JSON.stringify({ adapter, ceiling, tables }, null, 2);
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
