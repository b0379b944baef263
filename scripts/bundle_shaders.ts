// Writes the files in shaders/ into one TypeScript module, since JSR refuses text imports.

import { readdirSync, readFileSync } from "node:fs";

const FOLDER = new URL("../shaders/", import.meta.url);

/** Where the module goes. */
export const BUNDLE: URL = new URL("../src/gpu/shaders.generated.ts", import.meta.url);

/** The module's text, for the shaders as they are now. */
export function bundleShaders(): string {
  const entries = readdirSync(FOLDER, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".wgsl"))
    .map((path) => path.replaceAll("\\", "/"))
    .sort()
    .map((path) => {
      const text = readFileSync(new URL(path, FOLDER), "utf8").replace(/[\\`$]/g, "\\$&");
      return `"${path.slice(0, -".wgsl".length)}": \`${text}\`,\n`;
    });
  return "// Generated from shaders/ by `deno task shaders`. Edit the .wgsl files instead.\n\n" +
    `export const SHADERS: Readonly<Record<string, string>> = {\n${entries.join("\n")}};\n`;
}

if (import.meta.main) Deno.writeTextFileSync(BUNDLE, bundleShaders());
