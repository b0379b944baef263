// Which tensors of a checkpoint quantizeModel quantizes, and what it says of the others.
// .ci/transformers loads such checkpoints in transformers itself.

import assert from "node:assert/strict";
import { countOf } from "../../src/tensors/shape.ts";
import { openTensors, quantizeModel, saveTensors } from "../../src/io/mod.ts";
import { scratch } from "../io/support.ts";
import { gaussian } from "../support/inputs.ts";

const MATRIX = [2, 64];

/** Quantizes tensors of these shapes. Gives, by name, the type in the file and the report's note. */
async function outcomes(shapes, plan, { config, ...options } = {}) {
  using dir = scratch();
  const tensors = Object.entries(shapes)
    .map(([name, shape]) => [name, { data: gaussian(countOf(shape)), shape }]);
  const [source, output] = [dir.path("model.safetensors"), dir.path("q.safetensors")];
  await saveTensors(source, new Map(tensors), { metadata: { format: "pt" } });
  if (config) dir.write("config.json", JSON.stringify(config));
  const report = await quantizeModel(source, output, plan, { device: "cpu", ...options });
  const file = await openTensors(output);
  assert.deepEqual(file.metadata, { format: "pt" });
  return Object.fromEntries(report.tensors.map(({ name, note }) => {
    const { type } = file.tensors.find((tensor) => tensor.name === name);
    return [name, note ? `${type}: ${note}` : type];
  }));
}

Deno.test("nf4 goes to the layers that transformers quantizes, and a note names each other kind", async () => {
  const floats = (layer) => `f32: transformers loads ${layer} only as floats`;
  const rows = [
    ["model.embed_tokens.weight", MATRIX, floats("an embedding")],
    ["embedding_hidden_mapping_in.weight", MATRIX, "nf4"],
    ["embedding_hidden_mapping_in.bias", [2], "f32"],
    ["layers.0.q_proj.weight", MATRIX, "nf4"],
    ["layers.0.mask", MATRIX, "f32"],
    ["layers.0.conv.weight", [2, 4, 3], floats("a convolution")],
    ["layers.0.DenseReluDense.wo.weight", MATRIX, floats("T5's wo")],
    ["layers.0.attention.in_proj_weight", MATRIX, floats("a bare parameter")],
    ["layers.0.mlp.gate.weight", MATRIX, "nf4"],
    ["layers.1.mlp.gate.weight", MATRIX, floats("a router")],
    ["layers.1.mlp.experts.0.up_proj.weight", MATRIX, floats("an expert")],
    ["layers.1.mlp.shared_expert_gate.weight", [1, 64], "nf4"],
    ["layers.2.mlp.experts.down_proj", [2, 2, 64], floats("an expert")],
    ["score.weight", MATRIX, floats("the output layer")],
    ["lm_head.weight", MATRIX, floats("the output layer")],
  ];
  assert.deepEqual(
    await outcomes(Object.fromEntries(rows), "nf4"),
    Object.fromEntries(rows.map(([name, , outcome]) => [name, outcome])),
  );
});

Deno.test("nf4 goes to every matrix of a file that is no checkpoint", async () => {
  assert.deepEqual(
    await outcomes({ a: MATRIX, b: MATRIX, c: [64] }, "nf4"),
    { a: "nf4", b: "nf4", c: "f32" },
  );
});

Deno.test("GPT-2 is said not to load unless just its linear layers are transposed", async () => {
  const gpt2 = { "wte.weight": MATRIX, "h.0.c_fc.weight": MATRIX, "h.0.c_fc.bias": [64] };
  const said = async (shapes, transpose) =>
    Object.values(await outcomes(shapes, "nf4", { transpose })).join("\n");
  assert.match(await said(gpt2), /^nf4: transformers will not load it: .*Transpose/m);
  assert.match(await said(gpt2, true), /^f32: transformers will not load it: it is transposed/);
  assert.doesNotMatch(await said(gpt2, /c_fc/), /will not load/);
  assert.doesNotMatch(await said({ ...gpt2, "h.0.c_fc.bias": [2] }), /will not load/);
});

Deno.test("a plan that transformers cannot load is carried out, with the reasons", async () => {
  const rows = [
    ["wte.weight", "nf4", /^nf4: .*not load it: an embedding must stay floats/],
    ["b.weight", "q8_0", /^q8_0: .*not load it: bitsandbytes has no q8_0/],
    ["c.weight", "f16", /^f16: .*not load it: .*llm_int8_skip_modules/],
    ["d.weight", "fp4:doubleQuant", /^fp4$/],
  ];
  const shapes = Object.fromEntries(rows.map(([name]) => [name, MATRIX]));
  const said = await outcomes(shapes, Object.fromEntries(rows));
  for (const [name, , pattern] of rows) assert.match(said[name], pattern);
});

Deno.test("an architecture whose names mislead is said not to load", async () => {
  const config = { model_type: "falcon" };
  const said = await outcomes({ "dense.weight": MATRIX }, "nf4", { config });
  assert.match(said["dense.weight"], /will not load it: .*falcon/);
});

Deno.test("another format goes to fused experts, and not to their biases or their router", async () => {
  const shapes = {
    "mlp.experts.down_proj": [2, 2, 64],
    "mlp.experts.down_proj_bias": MATRIX,
    "mlp.gate.weight": MATRIX,
  };
  assert.deepEqual(Object.values(await outcomes(shapes, "q8_0")), [
    "q8_0",
    "f32",
    "f32: an error in a router changes which experts run",
  ]);
});

Deno.test("a convolution that would grow is copied, and what is made to grow is noted", async () => {
  const shapes = { "conv.weight": [2, 2, 3, 3], "wide.weight": [2, 2, 32], "thin.weight": [2, 3] };
  const note = "its rows of 3 take more bytes when quantized";
  assert.deepEqual(
    Object.values(await outcomes(shapes, "q4_0")),
    [`f32: ${note}`, "q4_0", `q4_0: ${note}`],
  );
  assert.equal((await outcomes(shapes, () => "q4_0"))["conv.weight"], `q4_0: ${note}`);
});
