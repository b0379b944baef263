import assert from "node:assert/strict";
import { saveTensors } from "../../src/io/mod.ts";
import { scratch } from "../io/support.ts";
import { gaussian } from "../support/inputs.ts";
import { ENTRY } from "./support.ts";

const unixOnly = { ignore: Deno.build.os === "windows" };
const RUN = ["run", "--allow-all", "--quiet", "--no-check", ENTRY];

async function saveModel(path, layers) {
  const matrix = { data: gaussian(256 * 1024), shape: [256, 1024] };
  await saveTensors(
    path,
    Object.fromEntries(Array.from({ length: layers }, (_, i) => [`${i}.weight`, matrix])),
  );
}

Deno.test("an interrupt leaves the old output and no partial file", unixOnly, async () => {
  using dir = scratch();
  await saveModel(dir.path("in.gguf"), 32);
  const output = dir.write("out.gguf", "old");
  const flags = ["--format", "q4_k", "--effort", "best", "--device", "cpu", "--force"];
  const child = new Deno.Command(Deno.execPath(), {
    args: [...RUN, "quantize", dir.path("in.gguf"), output, ...flags],
  }).spawn();
  let hasExited = false;
  const status = child.status.finally(() => hasExited = true);
  while (!hasExited && dir.list().length < 3) await new Promise((resume) => setTimeout(resume, 5));
  child.kill("SIGINT");
  assert.equal((await status).code, 130);
  assert.deepEqual(dir.list(), ["in.gguf", "out.gguf"]);
  assert.equal(Deno.readTextFileSync(output), "old");
});

Deno.test(
  "running out of room gives one line, exit code 1 and no partial file",
  unixOnly,
  async () => {
    using dir = scratch();
    await saveModel(dir.path("in.gguf"), 2);
    // A limit on file size makes a write fail part way, as a full disk does.
    const script = `trap "" XFSZ; ulimit -f 256; exec "$@"`;
    const job = [
      "quantize",
      dir.path("in.gguf"),
      dir.path("out.gguf"),
      "--format",
      "q8_0",
      "--device",
      "cpu",
    ];
    const { code, stderr } = await new Deno.Command("sh", {
      args: ["-c", script, "sh", Deno.execPath(), ...RUN, ...job],
    }).output();
    assert.equal(code, 1);
    assert.match(
      new TextDecoder().decode(stderr),
      /^fewbits: Cannot write ".*out\.gguf": file too large\n$/,
    );
    assert.deepEqual(dir.list(), ["in.gguf"]);
  },
);
