import assert from "node:assert/strict";
import { compareFiles, openTensors, quantizeModel, readTensor } from "../../../src/io/mod.ts";
import { openChosen } from "../../../src/notebook/studies/model.ts";
import { fewbits } from "../../cli/support.ts";
import { warningsOf } from "../../support/warnings.ts";
import { checkpoint, editArrays, LAYER, WEIGHT } from "./support.ts";

/** Nothing that takes the arrays for weights may succeed. */
async function assertRefused(files, cause) {
  await assert.rejects(readTensor(files.folder, { name: WEIGHT }), cause);
  await assertModelRefused(files, cause);
}

async function assertModelRefused({ folder, path }, cause) {
  await assert.rejects(quantizeModel(folder, path("out.safetensors"), "f32"), cause);
  await assert.rejects(compareFiles(folder, folder), cause);
}

Deno.test("a scheme that is unknown, or a config that disagrees, is refused by name", async () => {
  for (
    const [name, changes, cause] of [
      ["awq", { quant_method: "hqq" }, /quantized by hqq, and fewbits knows only gptq, awq/],
      ["mlx_2", { mode: "ternary" }, /"mode": "ternary"/],
      ["awq", { version: "gemv" }, /"version": "gemv"/],
      ["autogptq_2", { checkpoint_format: "marlin" }, /"checkpoint_format": "marlin"/],
      ["modelopt_nvfp4", { quant_algo: "W4A8_AWQ" }, /"quant_algo": "W4A8_AWQ"/],
      ["ct_int4", { transform_config: { config_groups: {} } }, /"transform_config"/],
      ["ct_int4", { config_groups: {} }, /is in none of its config's groups/],
      [
        "autogptq_2",
        { bits: 4 },
        /disagrees with its config: "qweight" is \[6, 32\], not \[12, 32\]/,
      ],
      ["autogptq_2", { group_size: 64 }, /"scales" is \[3, 32\], not \[2, 32\]/],
      ["autogptq_2", { group_size: 0 }, /"group_size" in its config.json is not a number above/],
      ["awq", { quant_method: "gptq" }, /disagrees with its config/],
      ["mlx_2", { bits: 4 }, /disagrees with its config/],
      ["mlx_mxfp4", { mode: "nvfp4" }, /"scales" is \[8, 3\], not \[8, 6\]/],
      ["fp8_tiles", { weight_block_size: [128, 128] }, /"weight_scale_inv" is \[2, 3\]/],
      ["fp8_tiles", { quant_method: "gptq" }, /gptq has no place for/],
    ]
  ) {
    using files = checkpoint(name, changes);
    await assertRefused(files, cause);
  }
});

Deno.test("a missing, stray or damaged array is refused", async () => {
  const vector = { type: "f32", shape: [96], data: new Float32Array(96) };
  const fp8Matrix = { type: "f8_e4m3", shape: [2, 4], data: new Uint8Array(8) };
  const groups = (last) => ({ type: "i32", shape: [96], data: new Int32Array(96).fill(last, 95) });
  for (
    const [name, array, content, cause] of [
      ["fp8_tiles", "weight_scale_inv", undefined, /lacks "weight_scale_inv"/],
      ["ct_nvfp4", "weight_global_scale", undefined, /lacks "weight_global_scale"/],
      ["ct_int4_zeros", "weight_zero_point", undefined, /lacks "weight_zero_point"/],
      ["autogptq_3_ordered", "g_idx", undefined, /lacks "g_idx"/],
      ["modelopt_nvfp4", "pre_quant_scale", vector, /no place for ".*pre_quant_scale"/],
      ["ct_fp8_by_row", "experts.up_proj", fp8Matrix, /no place for ".*experts.up_proj"/],
      ["autogptq_2", "g_idx", groups(3), /out of range: "g_idx" puts input 95 in group 3/],
      ["autogptq_2", "g_idx", groups(-1), /out of range/],
    ]
  ) {
    using files = checkpoint(name);
    await editArrays(files.folder, (arrays) => {
      if (content) arrays.set(`${LAYER}.${array}`, content);
      else arrays.delete(`${LAYER}.${array}`);
    });
    await assertRefused(files, cause);
  }
});

Deno.test("without its config, a layer's codes are not taken for weights", async () => {
  for (const name of ["fp8_tiles", "awq", "gpt_oss"]) {
    using files = checkpoint(name);
    Deno.removeSync(files.path("config.json"));
    await assertRefused(files, /holds the codes of a quantized layer, and no config.json/);
  }
});

Deno.test("with no known scheme, integers named .weight are read raw, with a warning", async () => {
  for (const name of ["ct_int8_by_row", "mlx_2"]) {
    for (
      const [config, cause] of [
        ["{}", /no config.json beside it says/],
        ['{"quantization_config":{"quant_method":"eetq"}}', /quantized by eetq/],
        ["{", /not valid JSON/],
      ]
    ) {
      using files = checkpoint(name);
      files.write("config.json", config);
      const raw = await readTensor(files.folder, { name: WEIGHT, rawArrays: true });
      const warnings = await warningsOf(async () => {
        assert.deepEqual(await readTensor(files.folder, { name: WEIGHT }), raw);
        assert.deepEqual(await (await openTensors(files.folder)).read(WEIGHT), raw);
      });
      assert.equal(warnings.length, 2);
      for (const warning of warnings) assert.match(warning, cause);
      await assertModelRefused(files, cause);
    }
  }
});

Deno.test("raw arrays are read even if the config cannot be opened", async () => {
  using files = checkpoint("awq");
  Deno.removeSync(files.path("config.json"));
  Deno.symlinkSync("config.json", files.path("config.json"));
  assert.deepEqual((await readTensor(files.folder, { name: `${LAYER}.scales` })).shape, [3, 32]);
});

Deno.test("a raw array can be transposed", async () => {
  using files = checkpoint("awq");
  for (const transpose of [true, /scales/]) {
    const { shape } = await readTensor(files.folder, { name: `${LAYER}.scales`, transpose });
    assert.deepEqual(shape, [32, 3]);
  }
});

Deno.test("codes are noticed without a config, whatever their scales are called", async () => {
  for (
    const [codes, type, scales] of [
      ["W_q", "u8", "scale"],
      ["weight._data", "i8", "weight._scale"],
      ["q_weight", "i32", "q_scale"],
      ["weight", "f8_e4m3", "qscale_weight"],
      ["weight", "f8_e4m3", "weight.scale"],
      ["weight", "f8_e4m3", "weight_quantizer._scale"],
    ]
  ) {
    using files = checkpoint("awq");
    Deno.removeSync(files.path("config.json"));
    await editArrays(files.folder, (arrays) => {
      arrays.clear();
      const data = new Uint8Array(type === "i32" ? 32 : 8);
      arrays.set(`${LAYER}.${codes}`, { type, shape: [2, 4], data });
      arrays.set(`${LAYER}.${scales}`, { type: "f32", shape: [2, 1], data: new Float32Array(2) });
    });
    await assertRefused(files, /holds the codes of a quantized layer/);
  }
});

Deno.test("a refused checkpoint still lists its raw arrays, with a warning", async () => {
  using files = checkpoint("awq", { quant_method: "hqq" });
  let file;
  const warnings = await warningsOf(async () => file = await openTensors(files.folder));
  assert.match(warnings.join(), /quantized by hqq.*Its raw arrays are listed/);
  assert.deepEqual((await file.read(`${LAYER}.scales`)).shape, [3, 32]);
  const { code, err } = await fewbits("sweep", files.folder);
  assert.equal(code, 1);
  assert.match(err, /quantized by hqq/);
});

Deno.test("raw arrays are neither quantized nor studied", async () => {
  for (const name of ["awq", "fp8_tiles"]) {
    using files = checkpoint(name);
    const [options, cause] = [{ rawArrays: true }, /raw arrays are not weights/];
    const output = files.path("out.safetensors");
    await assert.rejects(quantizeModel(files.folder, output, "f16", options), cause);
    await assert.rejects(openChosen("sweep", await openTensors(files.folder, options), {}), cause);
    const { chosen } = await openChosen("sweep", await openTensors(files.folder), {});
    assert.deepEqual(chosen.map(({ name }) => name), [WEIGHT]);
  }
});

Deno.test("sweep takes a layer, and never its scales", async () => {
  using files = checkpoint("awq");
  const sweep = (...flags) =>
    fewbits("sweep", files.folder, "--formats=f32", "--device=cpu", ...flags);
  assert.match((await sweep()).out, /up_proj.weight, 3,072 values/);
  assert.match((await sweep(`--tensor=${LAYER}.scales`)).err, /has no tensor/);
});
