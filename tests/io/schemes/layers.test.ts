import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { dequantize, download, gemm, gemv, quantize, upload } from "../../../mod.ts";
import { openTensors, readTensor, saveTensors } from "../../../src/io/mod.ts";
import { cramped, testOnGpu } from "../../support/backends.ts";
import { assertProduct, assertSame, matrix } from "../../support/checks.ts";
import { pickRows } from "../../../src/model/pick_rows.ts";
import { CASES, checkpoint, editArrays, LAYER, WEIGHT } from "./support.ts";

const CPU = { device: "cpu" };

async function layerOf(name, changes) {
  using files = checkpoint(name, changes);
  return await readTensor(files.folder, { name: WEIGHT });
}

async function assertOwnersValues(name, tensor, device = "cpu") {
  const { data, shape } = await dequantize(tensor, { device });
  assert.deepEqual(shape, CASES[name].shape);
  const hash = createHash("sha256").update(data.map((value) => value + 0)).digest("hex");
  assert.equal(hash, CASES[name].sha256, `${name} differs from ${CASES[name].owner}`);
}

for (const name of Object.keys(CASES)) {
  Deno.test(`${name} is one tensor, with its owner's values to the bit`, async () => {
    using files = checkpoint(name);
    const file = await openTensors(files.folder);
    assert.deepEqual(file.tensors.map(({ name, shape }) => [name, shape]), [
      [WEIGHT, CASES[name].shape],
    ]);
    const layer = await file.read(WEIGHT);
    await assertOwnersValues(name, layer);
    await saveTensors(files.path("copy.safetensors"), { layer });
    assert.deepEqual(await readTensor(files.path("copy.safetensors")), layer);
  });
}

// One for each path through the WGSL of `scaled`.
for (
  const name of [
    "autogptq_3_ordered",
    "ct_int4_zeros",
    "mlx_4_experts",
    "ct_fp8_ragged",
    "ct_nvfp4",
  ]
) {
  testOnGpu(`${name} is decoded and multiplied as it is stored`, async (device) => {
    const layer = await layerOf(name);
    using resident = await upload(layer, { device });
    assert.deepEqual(await download(resident), layer);
    await assertOwnersValues(name, layer, device);
    const x = matrix(1, layer.shape.at(-1)).data;
    await assertProduct(await gemv(resident, x), layer, x, { device });
  });
}

testOnGpu("a layer in activation order is split to fit the device", async () => {
  const rows = Array.from({ length: 3000 }, (_, row) => row * 7 % 32);
  const layer = pickRows(await layerOf("autogptq_3_ordered"), rows);
  const x = matrix(40, 96);
  await assertProduct(await gemm(layer, x, { device: cramped }), layer, x.data, {
    device: cramped,
  });
  const [onGpu, onCpu] = [
    await dequantize(layer, { device: cramped }),
    await dequantize(layer, CPU),
  ];
  assertSame(onGpu.data, onCpu.data);
});

Deno.test("a layer has a format of fewbits' own where one holds it", async () => {
  const formatOf = async (name) => (await layerOf(name)).format;
  assert.deepEqual(await formatOf("awq"), { name: "int4", blockSize: 32, symmetric: false });
  assert.deepEqual(await formatOf("ct_int8_by_row"), {
    name: "int8",
    blockSize: "row",
    symmetric: true,
  });
  assert.deepEqual(await formatOf("gpt_oss"), { name: "mxfp4" });
});

Deno.test("scaled is checked like any format, and is no target", async () => {
  const layer = await layerOf("gptqmodel_4_v1_ordered");
  const decode = (changes) =>
    dequantize({ ...layer, format: { ...layer.format, ...changes } }, CPU);
  await assert.rejects(decode({ groups: layer.format.groups.with(5, 3) }), /96 numbers below 3/);
  await assert.rejects(decode({ codes: "int9" }), /scaled needs codes/);
  await assert.rejects(decode({ shift: undefined }), /has shifts, but its format has no shift/);
  await assert.rejects(quantize(matrix(2, 96), layer.format), /only read from checkpoints/);
});

Deno.test("the raw arrays are read by their own names", async () => {
  using gptq = checkpoint("autogptq_2");
  assert.deepEqual((await readTensor(gptq.folder, { name: `${LAYER}.qweight` })).shape, [6, 32]);
  using mlx = checkpoint("mlx_2");
  const file = await openTensors(mlx.folder, { rawArrays: true });
  assert.deepEqual(file.tensors.map(({ type }) => type).sort(), ["f16", "f16", "u32"]);
  assert.deepEqual((await file.read(WEIGHT)).shape, [8, 6]);
});

Deno.test("a config is found wherever its library puts it", async () => {
  for (
    const [name, file, config] of [
      ["autogptq_2", "quantize_config.json", { bits: 2, group_size: 32 }],
      ["awq", "quant_config.json", { w_bit: 4, q_group_size: 32, version: "GEMM" }],
      ["modelopt_nvfp4", "hf_quant_config.json", { quantization: { quant_algo: "NVFP4" } }],
      ["fp8_tiles", "config.json", { text_config: CASES.fp8_tiles.config }],
      ["ct_fp8_by_row", "config.json", { quantization_config: { quant_method: "fbgemm_fp8" } }],
    ]
  ) {
    using files = checkpoint(name);
    files.write("config.json", "{}");
    files.write(file, JSON.stringify(config));
    await assertOwnersValues(name, await readTensor(files.folder, { name: WEIGHT }));
  }
});

Deno.test("a layer may have settings of its own", async () => {
  const { group_0: own } = CASES.ct_int4.config.quantization_config.config_groups;
  const other = CASES.ct_fp8_by_row.config.quantization_config.config_groups.group_0;
  for (
    const [name, changes] of Object.entries({
      autogptq_2: { bits: 4, dynamic: { "-:.*down_proj": {}, "+:.*\\.mlp\\.": { bits: 2 } } },
      mlx_3: { bits: 4, group_size: 64, [LAYER]: { bits: 3, group_size: 32 } },
      ct_int4: { config_groups: { other, own: { ...own, targets: ["re:.*up_proj$"] } } },
    })
  ) await assertOwnersValues(name, await layerOf(name, changes));
});

Deno.test("compressed-tensors' older group index is followed", async () => {
  using files = checkpoint("ct_int4_zeros");
  const before = await readTensor(files.folder);
  const data = new Int32Array(96).map((_, col) => col % 3);
  await editArrays(files.folder, (arrays) => {
    arrays.set(`${LAYER}.weight_g_idx`, { type: "i32", shape: [96], data });
  });
  const after = await readTensor(files.folder);
  assert.deepEqual(after, { ...before, format: { ...before.format, groups: [...data] } });
});
