// `deno task manual [PAGE…]`: runs the manual's programs and `fewbits` commands as they are written,
// each block in a folder of its own, and compares what they print with what the page shows.

import { cpSync, globSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Example, examplesIn, isAsShown } from "./examples.ts";
import { writeStandIns } from "./stand_ins.ts";

const ROOT = join(import.meta.dirname!, "../..");
const INSTALL = /^deno install --global .*/m;

const scratch = await Deno.makeTempDir({ prefix: "fewbits-manual-" });
addEventListener("unload", () => Deno.removeSync(scratch, { recursive: true }));
const standIns = join(scratch, "stand-ins");
await writeStandIns(standIns, ROOT);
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
  const folder = await Deno.makeTempDir({ dir: scratch });
  cpSync(standIns, folder, { recursive: true });
  if (program) {
    await Deno.writeTextFile(join(folder, "deno.json"), JSON.stringify({ links: [ROOT] }));
    await Deno.writeTextFile(join(folder, "example.ts"), program);
    await shell(folder, "deno run --check --allow-all example.ts");
  }
  for (const { line, shown } of commands) {
    const printed = await shell(folder, line);
    if (shown && !isAsShown(printed, shown)) throw new Error(`${line} now prints:\n${printed}`);
  }
}

/** What a line prints to standard output. It must succeed. */
async function shell(cwd: string, line: string): Promise<string> {
  const env = {
    DENO_INSTALL_ROOT: scratch,
    PATH: join(scratch, "bin") + delimiter + Deno.env.get("PATH"),
    NO_COLOR: "1",
  };
  const args = ["-o", "pipefail", "-c", line];
  const { success, stdout, stderr } = await new Deno.Command("bash", { args, cwd, env }).output();
  const [out, err] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!success) throw new Error(`${line} failed:\n${out}${err}`);
  return out;
}
