// The package's manifest, and Deno as a subprocess.

import assert from "node:assert/strict";
import manifest from "../../deno.json" with { type: "json" };

export { manifest };

/** The URL of one of the package's exports. */
export function entryOf(name) {
  return import.meta.resolve(`../../${manifest.exports[name]}`);
}

/** What a command of Deno's prints. It must succeed. */
export async function deno(args, env = {}) {
  const command = new Deno.Command(Deno.execPath(), { args, env: { ...env, NO_COLOR: "1" } });
  const { success, stdout, stderr } = await command.output();
  assert(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout);
}
