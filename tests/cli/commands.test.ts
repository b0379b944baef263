import assert from "node:assert/strict";
import manifest from "../../deno.json" with { type: "json" };
import { listAdapters, quantize } from "../../mod.ts";
import { compare } from "../../src/metrics/compare/compare.ts";
import { openTensors, saveTensors } from "../../src/io/mod.ts";
import { fixture, scratch } from "../io/support.ts";
import { gaussian } from "../support/inputs.ts";
import { fewbits } from "./support.ts";

const CPU = ["--device", "cpu"];
const COMMANDS = ["inspect", "sweep", "quantize", "compare", "compress", "decompress", "devices"];

Deno.test("the help has an example of every command", async () => {
  const overview = await fewbits("--help");
  assert.equal(overview.code, 0);
  for (const command of COMMANDS) {
    assert.match(overview.out, new RegExp(`^  fewbits ${command}`, "m"));
    assert.match(
      (await fewbits(command, "--help")).out,
      new RegExp(`Examples:\n  fewbits ${command}`),
    );
  }
});

Deno.test("the version is the package's", async () => {
  assert.equal((await fewbits("--version")).out, `fewbits ${manifest.version}`);
});

Deno.test("a mistake in the command line gets one line and exit code 2", async () => {
  const mistakes = [
    ["", /no command/],
    ["squash", /no command "squash"/],
    ["inspect", /takes FILE/],
    ["inspect a --fast", /unknown option '--fast'/],
    ["inspect a --shape 2x3", /both --shape and --type/],
    ["inspect a --shape 2.5 --type f32", /like 100x500x500/],
    ["quantize a b.gguf", /give a format/],
    ["quantize a b.gguf --format q9_9", /q9_9/],
    ["compress a b", /give a bound/],
    ["compress a b --abs 1 --rel 1", /exclude each other/],
    ["compress a b --abs 0,01", /takes a number/],
    ["compress a b --abs 1 --mode tiny", /one of small, .*fast/],
  ];
  for (const [line, cause] of mistakes) {
    const { code, out, err } = await fewbits(...line.split(" ").filter(Boolean));
    assert.deepEqual({ code, out }, { code: 2, out: "" }, line);
    assert.match(err, /^fewbits: Cannot [^\n]*--help"$/);
    assert.match(err, cause);
  }
});

Deno.test("a file that cannot be read gets one line and exit code 1", async () => {
  const { code, err } = await fewbits("inspect", fixture("big_endian.gguf"));
  assert.equal(code, 1);
  assert.match(err, /^fewbits: Cannot read [^\n]*big-endian[^\n]*$/);
});

Deno.test("a choice among a file's tensors names the flag that makes it", async () => {
  using dir = scratch();
  const compressed = await fewbits("compress", fixture("types.npz"), dir.path("out"), "--abs", "1");
  assert.match(compressed.err, /several tensors\. With --variable, name one of "/);
  const swept = await fewbits("sweep", fixture("types.npz"), "--tensor", "none", ...CPU);
  assert.match(swept.err, /no tensor "none"\. With --tensor, name one of "/);
  const field = await fewbits("sweep", fixture("types.npz"), "--field", ...CPU);
  assert.match(field.err, /several tensors\. With --variable, name one of "/);
});

Deno.test("devices lists every adapter, and the CPU", async () => {
  const { out } = await fewbits("devices");
  for (const { name } of await listAdapters()) assert(out.includes(name));
  assert.match(out, /^cpu /m);
});

Deno.test("inspect lists tensors and metadata, for people or as JSON", async () => {
  const { out } = await fewbits("inspect", fixture("model.gguf"));
  assert.match(out, /^token_embd\.weight +f16 +3x256$/m);
  assert.match(out, /^general\.architecture +llama$/m);
  const json = JSON.parse((await fewbits("inspect", fixture("model.gguf"), "--json")).out);
  assert.deepEqual(json.tensors, (await openTensors(fixture("model.gguf"))).tensors);
  assert.equal(json.metadata["test.large"], "9223372036854775809");
});

Deno.test("sweep reports what quantize and compare find, padding counted", async () => {
  using dir = scratch();
  const weights = { data: gaussian(8 * 48), shape: [8, 48] };
  await saveTensors(dir.path("w.npy"), weights);
  const { out } = await fewbits(
    "sweep",
    dir.path("w.npy"),
    "--formats",
    "Q4_0,nf4:blockSize=32",
    "--json",
    ...CPU,
  );
  const { sqnr, maxAbs } = await compare(
    weights,
    await quantize(weights, "q4_0", { device: "cpu" }),
    { device: "cpu" },
  );
  const [first, second] = JSON.parse(out);
  assert.deepEqual(first, { tensor: "w", format: "q4_0", bitsPerWeight: 6, sqnr, maxAbs });
  assert.deepEqual([second.format, second.bitsPerWeight], ["nf4:blockSize=32", 5]);
});

Deno.test("a format's number may start with a zero", async () => {
  using dir = scratch();
  await saveTensors(dir.path("w.npy"), gaussian(64));
  const formats = ["--formats", "nf4:blockSize=032"];
  const { out } = await fewbits("sweep", dir.path("w.npy"), ...formats, "--json", ...CPU);
  assert.equal(JSON.parse(out)[0].format, "nf4:blockSize=32");
});

Deno.test("sweep of a model gives one table over all its matrices", async () => {
  using dir = scratch();
  const data = gaussian(512).map((value, i) => i < 128 ? 10 * value : value);
  await saveTensors(dir.path("m.safetensors"), {
    "a.weight": { data: data.subarray(0, 128), shape: [2, 64] },
    "a.bias": gaussian(2),
    "b.weight": { data: data.subarray(128), shape: [6, 64] },
  });
  const { sqnr } = await compare(data, await quantize(data, "q5_0", { device: "cpu" }), {
    device: "cpu",
  });
  const { out } = await fewbits("sweep", dir.folder, ...CPU);
  assert.match(out, /^2 tensors, 512 values$/m);
  assert.match(out, new RegExp(`^q5_0 +5.500 +${sqnr.toFixed(2)} `, "m"));
});

Deno.test("a tensor's name stays text in CSV and on a terminal", async () => {
  using dir = scratch();
  const name = '=SUM(A1,"%s")\n\x1b[2J';
  await saveTensors(dir.path("m.safetensors"), { [name]: gaussian(32) });
  const csv = await fewbits("sweep", dir.folder, "--formats", "q8_0", "--csv", ...CPU);
  assert(
    csv.out.startsWith(
      `tensor,format,bitsPerWeight,sqnr,maxAbs\n"'=SUM(A1,""%s"")\\x0a\\x1b[2J","q8_0",8.5,`,
    ),
  );
  assert((await fewbits("inspect", dir.folder)).out.includes('=SUM(A1,"%s")\\x0a\\x1b[2J'));
});

Deno.test("quantize reports its substitutions, and replaces a file only with --force", async () => {
  using dir = scratch();
  const line = [
    "quantize",
    fixture("model.gguf"),
    dir.path("modèle q.GGUF"),
    "--format",
    "q4_k",
    ...CPU,
  ];
  assert.match((await fewbits(...line)).out, /blk\.0\.ffn_up\.weight is q4_0: q4_k needs rows/);
  const again = await fewbits(...line);
  assert.equal(again.code, 1);
  assert.match(again.err, /already exists.*--force/);
  assert.equal((await fewbits(...line, "--force")).code, 0);
});

Deno.test("quantize follows a plan from a JSON file", async () => {
  using dir = scratch();
  const plan = dir.write("plan.json", '{ "token_embd.weight": "q6_k" }');
  await fewbits("quantize", fixture("model.gguf"), dir.path("q.gguf"), "--plan", plan, ...CPU);
  assert.equal((await openTensors(dir.path("q.gguf"))).tensors[0].type, "q6_k");
});

Deno.test("a plan writes formats as the command line does, and must be an object", async () => {
  using dir = scratch();
  const output = dir.path("q.safetensors");
  const follow = (plan) =>
    fewbits(
      "quantize",
      fixture("model.gguf"),
      output,
      "--plan",
      dir.write("plan.json", plan),
      ...CPU,
    );
  assert.match((await follow('["q4_0"]')).err, /not a JSON object/);
  await follow('{ "token_embd.weight": "nf4:blockSize=128" }');
  const { format } = await (await openTensors(output)).read("token_embd.weight");
  assert.equal(format.blockSize, 128);
});
