// Checks the core in Chromium, on its software adapter: the bundled mod.ts gives the CPU's results,
// and every kernel compiles. It takes the browser's path as its argument.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { MODES } from "../../src/bounded/modes.ts";
import { collectKernels, unusedShaders } from "./kernels.ts";
import type { Sources } from "./page.ts";

async function bundle(path: string): Promise<string> {
  const entry = fileURLToPath(import.meta.resolve(path));
  const args = ["bundle", "--quiet", "--platform=browser", entry];
  const command = new Deno.Command(Deno.execPath(), { args, stderr: "inherit" });
  const { success, stdout } = await command.output();
  assert(success, `Cannot bundle ${entry}`);
  return new TextDecoder().decode(stdout);
}

const scripts = new Map([
  ["/fewbits.js", await bundle("../../mod.ts")],
  ["/page.js", await bundle("./page.ts")],
]);

// WebGPU needs a secure context, which a page from loopback is.
await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
  const script = scripts.get(new URL(url).pathname);
  const headers = { "content-type": script ? "text/javascript" : "text/html" };
  return new Response(script ?? "<!DOCTYPE html>", { headers });
});
await using browser = await chromium.launch({
  executablePath: Deno.args[0],
  args: ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"],
});
const page = await browser.newPage();
page.on("console", (message) => message.type() === "log" && console.log(message.text()));
await page.goto(`http://127.0.0.1:${server.addr.port}/`);
await page.evaluate(`(async () => {
  Object.assign(globalThis, await import("/page.js"), { fewbits: await import("/fewbits.js") });
})()`);

const collected = await collectKernels();
const errors = await page.evaluate<string[]>(`compileErrors(${JSON.stringify(collected)})`);
assert(errors.length === 0, `Chromium refuses these kernels:\n${errors.join("\n")}`);

const modes = JSON.stringify(Object.keys(MODES));
const sources = {
  ...collected,
  ...await page.evaluate<Sources>(`compareWithCpu(fewbits, ${modes})`),
};
const unused = unusedShaders(sources);
assert(
  unused.length === 0,
  `No kernel had ${unused.join(", ")}. Add a call to scripts/browser/kernels.ts`,
);
console.log(`Chromium ${browser.version()} compiled ${Object.keys(sources).length} kernels.`);
