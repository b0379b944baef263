import assert from "node:assert/strict";
import { Gpu } from "../../src/gpu/gpu.ts";
import { calibrate } from "../../src/model/calibration/calibrate.ts";
import { calibrationText } from "../../src/model/calibration/calibration_text.ts";
import { convertModel, evaluateModel, openModel } from "../../src/model/mod.ts";
import { fewbits } from "../cli/support.ts";
import { scratch } from "../io/support.ts";
import { plainDevice, testOnGpu } from "../support/backends.ts";
import { assertSame } from "../support/checks.ts";
import { warningsOf } from "../support/warnings.ts";
import { writeTinyModel } from "./tiny_model.ts";

const cpu = { device: "cpu" };
const SMALL = { width: 32, layers: 1, config: { max_position_embeddings: 16 } };
const text = "Few bits are enough, if they are the right ones. Which are those? ".repeat(4);

// Random weights give nearly uncorrelated inputs, so calibration gains far less than on a real model.

/** The divergence of what these options make of a model, on a text that calibration never saw. */
async function divergence(source, options) {
  await convertModel(source, `${source}.gguf`, { ...options, overwrite: true });
  return (await evaluateModel(`${source}.gguf`, source, { tokens: 256, ...cpu })).klDivergence;
}

Deno.test("calibration lowers the divergence of a model with an output layer of its own", async () => {
  using files = scratch();
  const source = await writeTinyModel(files.path("model"), "qwen2", { ...SMALL, layers: 2 });
  const plain = await divergence(source, { mix: "q4_0", effort: "best", ...cpu });
  const calibrated = await divergence(source, {
    mix: "q4_0",
    calibrate: true,
    tokens: 512,
    ...cpu,
  });
  assert(calibrated < 0.9 * plain, `${calibrated} against ${plain}`);
});

testOnGpu("calibration lowers the divergence of a tied model", async (device) => {
  using files = scratch();
  const source = await writeTinyModel(files.path("model"), "llama", { config: SMALL.config });
  const plain = await divergence(source, { mix: "q4_0", effort: "best", ...cpu });
  const calibrated = await divergence(source, {
    mix: "q4_0",
    calibrate: true,
    tokens: 1024,
    device,
  });
  assert(calibrated < 0.9 * plain, `${calibrated} against ${plain}`);
});

Deno.test("a mix is calibrated where lattices and other formats share an input", async () => {
  using files = scratch();
  const source = await writeTinyModel(files.path("model"), "llama", { ...SMALL, width: 256 });
  const options = { mix: "iq2_xs", calibrate: true, tokens: 64, ...cpu };
  assert.deepEqual(
    await warningsOf(() => convertModel(source, files.path("out.gguf"), options)),
    [],
  );
  const { tensors } = await openModel(files.path("out.gguf"));
  assert.deepEqual(["q", "v"].map((x) => tensors.get(`blk.0.attn_${x}.weight`).type), [
    "iq2_xs",
    "q2_k",
  ]);
});

Deno.test("a seed decides the file, and even the fewest tokens give a sound one", async () => {
  using files = scratch();
  const source = await writeTinyModel(files.path("model"), "gpt2", { width: 32, layers: 1 });
  const bytesFor = async (seed) => {
    const options = { mix: "q4_0", calibrate: true, tokens: 16, seed, overwrite: true, ...cpu };
    await convertModel(source, files.path("out.gguf"), options);
    return Deno.readFileSync(files.path("out.gguf"));
  };
  assertSame(await bytesFor(1), await bytesFor(1));
  assert.notDeepEqual(await bytesFor(1), await bytesFor(2));
  const { klDivergence } = await evaluateModel(files.path("out.gguf"), source, { text, ...cpu });
  assert(klDivergence < 0.05, `${klDivergence}`);
});

Deno.test("a given text has half of the tokens, from all through it", async () => {
  using files = scratch();
  const model = await openModel(await writeTinyModel(files.folder, "llama", SMALL));
  const tokens = (await model.tokenizer()).encode(text);
  const [own, given] = await calibrationText(model, { text, tokens: 64, ...cpu })();
  assert.deepEqual([own.shape, given.shape], [[2, 16], [2, 16]]);
  const middle = 16 * Math.floor(tokens.length / 32);
  assert.deepEqual([...given.data], [...tokens.slice(0, 16), ...tokens.slice(middle, middle + 16)]);
});

testOnGpu(
  "calibration takes no more of the GPU's memory at ten times the depth",
  async (device) => {
    using files = scratch();
    const { storage } = Gpu.of(device);
    const peakFor = async (layers) => {
      const model = await openModel(
        await writeTinyModel(files.path(`${layers}`), "llama", { layers }),
      );
      const plan = new Map(
        [...model.tensors.keys()].filter((name) => /attn_q/.test(name)).map((
          name,
        ) => [name, "q4_0"]),
      );
      const before = storage.lentBytes;
      let peak = 0;
      storage.take = (bytes) => {
        peak = Math.max(peak, storage.lentBytes - before + bytes);
        return Object.getPrototypeOf(storage).take.call(storage, bytes);
      };
      const sequences = { data: new Float32Array(48).map((_, i) => i), shape: [3, 16] };
      await Array.fromAsync(calibrate(model, plan, [sequences], { device })).finally(() =>
        delete storage.take
      );
      assert.equal(storage.lentBytes, before);
      return peak;
    };
    assert.equal(await peakFor(10), await peakFor(1));
  },
);

testOnGpu(
  "a model that is too large for the GPU asks for a text, and then uses it alone",
  async () => {
    using files = scratch();
    const model = await openModel(await writeTinyModel(files.folder, "llama"));
    const device = await plainDevice({ memoryBytes: 4096 });
    await assert.rejects(
      calibrationText(model, { tokens: 64, device })(),
      /no room .* Give a text/,
    );

    const { warn } = console, warnings = [];
    console.warn = (warning) => warnings.push(warning);
    const texts = await calibrationText(model, { text, tokens: 64, device })().finally(() =>
      console.warn = warn
    );
    assert.deepEqual(texts.map(({ shape }) => shape), [[2, 32]]);
    assert.match(warnings.join(), /the given text alone/);
    device.destroy();
  },
);

Deno.test("a signal stops each stage, and leaves no file", async () => {
  using files = scratch();
  const source = await writeTinyModel(files.path("model"), "llama", SMALL);
  for (const last of ["Sampling", "Measuring", "Calibrating"]) {
    const stop = new AbortController();
    const onProgress = ({ stage, done }) =>
      stage === last && done > 0 && stop.abort(new Error(last));
    const options = { bits: 12, tokens: 32, signal: stop.signal, onProgress, ...cpu };
    await assert.rejects(convertModel(source, files.path("out.gguf"), options), { message: last });
    assert.deepEqual(files.list(), ["model"]);
  }
});

Deno.test("without a GPU, the default tokens bring a warning before the long part", async () => {
  using files = scratch();
  const source = await writeTinyModel(files.path("model"), "llama", SMALL);
  const warningsFor = (tokens) => {
    const stop = new AbortController();
    const onProgress = () => stop.abort(new Error("enough"));
    const options = {
      mix: "q4_0",
      calibrate: true,
      tokens,
      signal: stop.signal,
      onProgress,
      ...cpu,
    };
    return warningsOf(() =>
      assert.rejects(convertModel(source, files.path("out.gguf"), options), /enough/)
    );
  };
  assert.match((await warningsFor(undefined)).join(), /takes hours/);
  assert.deepEqual(await warningsFor(16), []);
});

Deno.test("flags that contradict each other are refused before any work", async () => {
  const refusals = [
    [["--mix", "q4_0", "--size", "9MB"], /--mix and --size exclude each other/],
    [["--format", "q4_0", "--calibrate"], /--format and --calibrate exclude each other/],
    [["--mix", "q4_0", "--seed", "1"], /seed has no use without calibration/],
    [
      ["--mix", "q4_0", "--calibrate", "--imatrix", "i.gguf"],
      /imatrix has no use with calibration/,
    ],
    [["--mix", "q4_0", "--calibrate", "--tokens", "2"], /whole number from 16 to 16777216/],
    [["--size", "big"], /--size is written like 90MB/],
    [["--bits", "0"], /a number above 0/],
  ];
  for (const [flags, message] of refusals) {
    assert.match((await fewbits("quantize", "absent", "out.gguf", ...flags)).err, message);
  }
});
