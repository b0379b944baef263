// Runs the Python scripts in this folder.

import { fileURLToPath } from "node:url";

/** The line of JSON that `script` prints for each of `cases`. */
export async function runScript<Result>(
  python: string,
  script: string,
  cases: readonly unknown[],
): Promise<Result[]> {
  const { success, stdout, stderr } = await new Deno.Command(python, {
    args: [fileURLToPath(new URL(script, import.meta.url)), JSON.stringify(cases)],
  }).output();
  const lines = (bytes: Uint8Array): string[] => new TextDecoder().decode(bytes).trim().split("\n");
  if (!success) throw new Error(lines(stderr).at(-1) || "a peer crashed");
  return lines(stdout).filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}
