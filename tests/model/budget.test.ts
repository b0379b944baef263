import assert from "node:assert/strict";
import { upload } from "../../mod.ts";
import { planWithin } from "../../src/model/calibration/budget.ts";
import { calibrate } from "../../src/model/calibration/calibrate.ts";
import { measureEffects } from "../../src/model/calibration/effects.ts";
import { convertModel, modelLogits, openModel } from "../../src/model/mod.ts";
import { fileBytes } from "../../src/model/write_model.ts";
import { fewbits } from "../cli/support.ts";
import { scratch } from "../io/support.ts";
import { withValue, writeTinyModel } from "./tiny_model.ts";

const cpu = { device: "cpu" };
const SMALL = { width: 32, layers: 1 };
const TOKENS = Array.from({ length: 16 }, (_, i) => (37 * i + 5) % 384);
const text = [{ data: Float32Array.from(TOKENS), shape: [1, 16] }];

const matricesIn = ({ tensors }) =>
  [...tensors.keys()].filter((name) => tensors.get(name).shape.length === 2);

/** The probabilities at each position that is scored. */
async function predictions(model, weights) {
  const { data } = await modelLogits(model, TOKENS, { weights, ...cpu });
  return Array.from({ length: 7 }, (_, i) => {
    const masses = Array.from(data.subarray(384 * (8 + i), 384 * (9 + i)), Math.exp);
    const total = masses.reduce((sum, mass) => sum + mass);
    return masses.map((mass) => mass / total);
  }).flat();
}

for (const name of ["llama", "qwen2"]) {
  Deno.test(`each effect in ${name} is the divergence with that matrix alone replaced`, async () => {
    using files = scratch();
    const model = await openModel(
      await writeTinyModel(files.folder, name, { ...SMALL, layers: 2 }),
    );
    const some = matricesIn(model).filter((name) =>
      /^(token|output)|0.ffn_down|1.attn_k/.test(name)
    );
    const plan = new Map(some.map((name) => [name, "q4_0"]));
    const effects = await measureEffects(model, plan, text, cpu);
    assert.deepEqual([...effects.keys()], some);

    const p = await predictions(model);
    for await (const [name, tensor] of calibrate(model, plan, text, { alone: true, ...cpu })) {
      const q = await predictions(model, { [name]: await upload(tensor, cpu) });
      const expected = p.reduce((sum, each, i) => sum + each * Math.log(each / q[i]), 0) / 7;
      assert(Math.abs(effects.get(name) / expected - 1) < 1e-4, name);
    }
  });
}

Deno.test("a matrix that cannot change the predictions gets the fewest bits", async () => {
  using files = scratch();
  const model = await openModel(await writeTinyModel(files.folder, "llama", SMALL));
  const down = model.tensors.get("blk.0.ffn_down.weight");
  const zeros = {
    ...down,
    read: () => Promise.resolve({ data: new Float32Array(32 * 64), shape: down.shape }),
  };
  const silenced = { ...model, tensors: new Map(model.tensors).set(down.name, zeros) };
  const bytes = fileBytes(model, new Map(matricesIn(model).map((name) => [name, "q8_0"]))) - 3000;

  const { plan } = await planWithin(silenced, bytes, () => Promise.resolve(text), cpu);
  assert(fileBytes(model, plan) <= bytes);
  for (const [name, format] of plan) assert.equal(format === "iq4_nl", name.includes("ffn"), name);
});

Deno.test("a budget names a weight that is NaN, and avoids a format that overflows", async () => {
  using files = scratch();
  const model = await openModel(await writeTinyModel(files.folder, "llama", SMALL));
  const name = "blk.0.ffn_up.weight";
  const plan = (value) =>
    planWithin(withValue(model, name, value), 1e9, () => Promise.resolve(text), cpu);
  await assert.rejects(plan(NaN), /tensor "blk.0.ffn_up.weight": the value at \[0, 0\] is NaN/);
  assert.notEqual((await plan(7e4)).plan.get(name), "f16");
});

Deno.test("a budget is never exceeded, and one that is too small is told the least", async () => {
  using files = scratch();
  const source = await writeTinyModel(files.path("model"), "gpt2", {
    ...SMALL,
    config: { n_positions: 16 },
  });
  const output = files.path("out.gguf");
  const quantize = (...flags) =>
    fewbits("quantize", source, output, "--tokens", "16", "--device", "cpu", "--force", ...flags);

  const { code, err } = await quantize("--size", "1kB");
  const [least, bits] = /least is (\d+) bytes .* or ([\d.]+) bits/.exec(err).slice(1).map(Number);
  assert.deepEqual([code, files.list()], [1, ["model"]]);
  await assert.rejects(convertModel(source, output, { size: least - 1, ...cpu }), /the least is/);

  await quantize("--size", `${least}`);
  assert.equal(Deno.statSync(output).size, least);
  const { out } = await quantize("--bits", `${bits + 1}`);
  const spent = Number(/([\d.]+) bits per weight/.exec(out)[1]);
  assert(spent <= bits + 1 && spent > bits + 0.9, `${spent}`);
});

Deno.test("a budget's report has the sensitivity of what it could quantize, a mix's none", async () => {
  using files = scratch();
  const source = await writeTinyModel(files.path("source"), "llama", { ...SMALL, width: 48 });
  const convert = (name, options) =>
    convertModel(source, files.path(name), { calibrate: true, tokens: 64, ...cpu, ...options });
  for (
    const { name, shape, sensitivity } of (await convert("budget.gguf", { size: 1e9 })).tensors
  ) {
    assert(shape[1] % 32 === 0 ? sensitivity > 0 : sensitivity === undefined, name);
  }
  const { tensors } = await convert("mix.gguf", { mix: "q4_0" });
  assert(tensors.every((tensor) => !("sensitivity" in tensor)));
});
