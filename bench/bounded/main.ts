// `deno task bench:bounded`: ratios beside SZ3 and zfp, and the speed of error-bounded compression.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { FIELD_FILL, FIELD_PATH } from "../../examples/field.ts";
import { defaultDevice, openDevice } from "../../mod.ts";
import { readNpy } from "../../src/io/npy.ts";
import { printTable, type Row } from "../table.ts";
import { hasPeers, ratioRows } from "./ratios.ts";
import { repeated, speedRows } from "./speed.ts";

const HELP = `Usage: deno task bench:bounded [FOLDER | FILE.npy]... [OPTION...]

Without a path it uses the example field. Speed is measured on the largest field, repeated.

  --rel A,B        the bounds (1e-2,1e-3,1e-4); speed is measured at the middle one
  --fill VALUE     the value that marks missing data
  --only PART      ratios or speed
  --repeat N       copies of the field to time (enough for 1 GB; on a software adapter, one)
  --warm-up MS     load before each timed call (150; none on a software adapter)
  --iterations N   calls to take the median of (5)
  --python PATH    a Python with hdf5plugin, for SZ3 and zfp (python3)
  --adapter NAME   part of the adapter's name
  --json FILE      also write the results there`;

function numberOf(name: string, text: string, least = -Infinity): number {
  if (text.trim() !== "" && +text >= least) return +text;
  throw new RangeError(
    `--${name} must be a number${least > -Infinity ? ` of ${least} or more` : ""}, not ${text}`,
  );
}

function npyFilesIn(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => name.endsWith(".npy")).sort();
  if (names.length === 0) throw new Error(`There is no .npy file in ${path}`);
  return names.map((name) => join(path, name));
}

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const { values: flags, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      "rel": { ...text, default: "1e-2,1e-3,1e-4" },
      "warm-up": { ...text, default: "150" },
      "iterations": { ...text, default: "5" },
      "python": { ...text, default: "python3" },
      "help": { type: "boolean" },
      ...{ fill: text, only: text, repeat: text, adapter: text, json: text },
    },
  });
  if (flags.help) return console.log(HELP);
  if (![undefined, "ratios", "speed"].includes(flags.only)) {
    throw new RangeError(`--only must be ratios or speed, not ${flags.only}`);
  }
  const paths = positionals.length > 0 ? positionals.flatMap(npyFilesIn) : [FIELD_PATH];
  const fillValue = flags.fill
    ? numberOf("fill", flags.fill)
    : positionals.length > 0
    ? undefined
    : FIELD_FILL;
  const bounds = flags.rel.split(",").map((rel) => numberOf("rel", rel, 0));
  const warmUpMs = numberOf("warm-up", flags["warm-up"], 0);
  const iterations = numberOf("iterations", flags.iterations, 1);
  const repeat = flags.repeat && Math.round(numberOf("repeat", flags.repeat, 1));
  const device = flags.adapter
    ? await openDevice({ adapter: flags.adapter })
    : await defaultDevice();
  const adapter = device === "cpu" ? "CPU" : device.adapterInfo.description;
  console.log(`${adapter}, Deno ${Deno.version.deno}`);

  const tables: { title: string; rows: Row[] }[] = [];
  const print = async (title: string, rows: AsyncIterable<Row>): Promise<void> => {
    tables.push({ title, rows: (await printTable(title, rows)).map(trimmed) });
  };
  if (flags.only !== "speed") {
    const python = await hasPeers(flags.python) ? flags.python : undefined;
    for (const rel of bounds) {
      await print(
        `Ratios at rel ${rel}, and worst errors in units of the bound`,
        ratioRows({ paths, device, fillValue, python }, rel),
      );
    }
  }
  if (flags.only !== "ratios" && device !== "cpu") {
    const path = paths.reduce((a, b) => statSync(b).size > statSync(a).size ? b : a);
    const field = await readNpy(path);
    const software = device.adapterInfo.isFallbackAdapter;
    const times = repeat ||
      (software ? 1 : Math.ceil(1e9 / field.data.byteLength));
    const plan = { device, fillValue, iterations, warmUpMs: software ? 0 : warmUpMs };
    const rel = bounds[bounds.length >> 1];
    const megabytes = Math.round(times * field.data.byteLength / 1e6);
    const title = `Speed on ${path} × ${times}, ${megabytes} MB, at rel ${rel}`;
    await print(
      title,
      speedRows(repeated(field, times), { ...plan, rel }),
    );
  }
  if (flags.json) Deno.writeTextFileSync(flags.json, JSON.stringify({ adapter, tables }, null, 2));
}

/** A row without the padding that lines it up. */
function trimmed(row: Row): Row {
  return Object.fromEntries(
    Object.entries(row).map((
      [key, cell],
    ) => [key.trim(), typeof cell === "string" ? cell.trim() : cell]),
  );
}

try {
  await main();
} catch (error) {
  console.error((error as Error).message);
  Deno.exit(1);
}
