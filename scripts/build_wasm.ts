// Formats the C in wasm/, and compiles it into one TypeScript module. It needs Debian's clang-19,
// lld-19 and clang-format-19.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";

const FOLDER = new URL("../wasm/", import.meta.url);
const MODULE = new URL("../src/bounded/cpu/wasm.generated.ts", import.meta.url);

const FLAGS = [
  ...["--target=wasm32", "-std=c23", "-O2", "-msimd128", "-mbulk-memory", "-nostdlib"],
  ...["-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing", "-fvisibility=hidden"],
  ...["-Wall", "-Werror", "-Wl,--no-entry,--export-dynamic,--strip-all"],
];

function sources(): string[] {
  return readdirSync(FOLDER, { recursive: true, encoding: "utf8" })
    .filter((path) => /\.[ch]$/.test(path))
    .map((path) => path.replaceAll("\\", "/"))
    .sort();
}

/** A digest of all that goes into the module, by which a test finds it stale without a compiler. */
export function sourceDigest(): string {
  const texts = sources().map((path) => readFileSync(new URL(path, FOLDER), "utf8"));
  return createHash("sha256").update(JSON.stringify([FLAGS, texts])).digest("hex");
}

if (import.meta.main) {
  execFileSync("clang-format-19", ["-i", ...sources()], { cwd: FOLDER });
  const files = sources().filter((path) => path.endsWith(".c"));
  const wasm = execFileSync("clang-19", [...FLAGS, ...files, "-o", "-"], { cwd: FOLDER });
  Deno.writeTextFileSync(
    MODULE,
    "// Generated from wasm/ by `deno task wasm`. Edit the C there instead.\n\n" +
      `export const SOURCE_DIGEST = "${sourceDigest()}";\n\n` +
      `export const WASM_BASE64: string = \`\n${
        wasm.toString("base64").replace(/.{1,100}/g, "$&\n")
      }\`;\n`,
  );
}
