import assert from "node:assert/strict";
import { readTensor, saveTensors } from "../../src/io/mod.ts";
import { RAMP, scratch } from "../io/support.ts";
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

/** Starts a long quantization over an old output, and waits until it has begun to write. */
async function startWriting(dir, script) {
  await saveModel(dir.path("in.gguf"), 32);
  const output = dir.write("out.gguf", "old");
  const flags = ["--format", "q4_k", "--effort", "best", "--device", "cpu", "--force"];
  const job = [Deno.execPath(), ...RUN, "quantize", dir.path("in.gguf"), output, ...flags];
  const child = new Deno.Command("sh", { args: ["-c", script, "sh", ...job], stderr: "null" })
    .spawn();
  let hasExited = false;
  child.status.finally(() => hasExited = true);
  while (!hasExited && dir.list().length < 3) await new Promise((resume) => setTimeout(resume, 5));
  return child;
}

for (const [signal, code] of [["SIGINT", 130], ["SIGHUP", 129]]) {
  Deno.test(`${signal} leaves the old output and no partial file`, unixOnly, async () => {
    using dir = scratch();
    // Perl restores the default action, in case the tests themselves run under nohup.
    const child = await startWriting(dir, `exec perl -e '$SIG{HUP} = "DEFAULT"; exec @ARGV' "$@"`);
    child.kill(signal);
    assert.equal((await child.status).code, code);
    assert.deepEqual(dir.list(), ["in.gguf", "out.gguf"]);
    assert.equal(Deno.readTextFileSync(dir.path("out.gguf")), "old");
  });
}

Deno.test("under nohup, a hang-up does not stop the command", unixOnly, async () => {
  using dir = scratch();
  const child = await startWriting(dir, `trap "" HUP; exec "$@"`);
  child.kill("SIGHUP");
  await new Promise((resume) => setTimeout(resume, 200));
  child.kill("SIGTERM");
  assert.equal((await child.status).code, 143);
});

Deno.test("a dash is standard input or output, and leaves no file behind", unixOnly, async () => {
  using dir = scratch();
  const script =
    `"$@" compress - - --abs 0 --device cpu < in.npy | "$@" decompress - - --device cpu`;
  dir.copy("version1.npy", "in.npy");
  const { stdout, stderr } = await new Deno.Command("sh", {
    args: ["-c", script, "sh", Deno.execPath(), ...RUN],
    cwd: dir.folder,
    env: { TMPDIR: dir.folder },
  }).output();
  assert.match(new TextDecoder().decode(stderr), /Wrote -: 2x3x4 values of f32/);
  assert.deepEqual(dir.list(), ["in.npy"]);
  assert.deepEqual([...(await readTensor(dir.write("out.npy", stdout))).data], RAMP);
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
