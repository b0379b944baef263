// `deno task manual [PAGE…]`: runs the manual's programs and `fewbits` commands as they are written,
// each block in a folder of its own, and compares what they print with what the page shows.

import { execFile } from "node:child_process";
import { cpSync, globSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { scratch } from "../io/support.ts";
import { type Example, examplesIn, isAsShown } from "./examples.ts";
import { writeStandIns } from "./stand_ins.ts";

const ROOT = join(import.meta.dirname!, "../..");
const INSTALL = /^deno install --global .*/m;

using installed = scratch();
using standIns = scratch();
await writeStandIns(standIns.folder, ROOT);
await shell(ROOT, INSTALL.exec(await read("docs/command-line.md"))![0]);

const pages = Deno.args.length > 0
  ? Deno.args
  : globSync(["README.md", "docs/*.md"], { cwd: ROOT });
for (const page of pages) {
  for (const example of examplesIn(page, await read(page))) {
    try {
      await run(example);
      console.log(`${example.place}: ok`);
    } catch (error) {
      console.error(`${example.place}: ${(error as Error).message}`);
      Deno.exitCode = 1;
    }
  }
}

function read(page: string): Promise<string> {
  return Deno.readTextFile(join(ROOT, page));
}

async function run({ program, commands }: Example): Promise<void> {
  using dir = scratch();
  cpSync(standIns.folder, dir.folder, { recursive: true });
  if (program) {
    dir.write("deno.json", JSON.stringify({ links: [ROOT] }));
    dir.write("example.ts", program);
    await shell(dir.folder, "deno run --check --allow-all example.ts");
  }
  for (const { line, shown } of commands) {
    const printed = await shell(dir.folder, line);
    if (shown && !isAsShown(printed, shown)) throw new Error(`${line} now prints:\n${printed}`);
  }
}

/** What a line prints to standard output. It must succeed. */
async function shell(cwd: string, line: string): Promise<string> {
  const env = {
    ...Deno.env.toObject(),
    DENO_INSTALL_ROOT: installed.folder,
    PATH: installed.path("bin") + delimiter + Deno.env.get("PATH"),
    NO_COLOR: "1",
  };
  return (await promisify(execFile)("bash", ["-o", "pipefail", "-c", line], { cwd, env })).stdout;
}
