import assert from "node:assert/strict";
import { decode as decodePng } from "fast-png";
import { bitsPerWeight, describeFormat, formatNames, quantize } from "../../mod.ts";
import { placeLabels } from "../../src/notebook/charts/labels.ts";
import {
  Chart,
  plotAccuracy,
  plotBandwidth,
  plotCodebooks,
  plotErrors,
  plotField,
  plotLayers,
  plotLines,
  plotOutliers,
  plotRateDistortion,
} from "../../src/notebook/mod.ts";
import { scratch } from "../io/support.ts";
import { DISPLAY, MARKUP, matrix } from "./support.ts";

const FORMATS = [
  { format: "q4_0", family: "ggml", bitsPerWeight: 4.5, sqnr: 21 },
  { format: "q4_k", family: "k-quant", bitsPerWeight: 4.5, sqnr: 23 },
  { format: "q8_0", family: "ggml", bitsPerWeight: 8.5, sqnr: 45 },
  { format: "f16", family: "float", bitsPerWeight: 16, sqnr: Infinity },
];

/** happy-dom keeps timers of its own. */
function drawingTest(name, fn) {
  Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });
}

/** The texts that a picture shows. */
async function textsOf(chart) {
  const entities = { lt: "<", gt: ">", amp: "&", quot: '"' };
  return [...(await chart.toSVG()).matchAll(/<text(?:[^>"]|"[^"]*")*>([^<]*)<\/text>/g)].map((
    [, text],
  ) => text.replace(/&#?(\w+);/g, (_, name) => entities[name] ?? String.fromCharCode(name)));
}

const traceNamed = ({ figure }, name) => figure.data.find((trace) => trace.name.startsWith(name));
const valuesOf = ({ z }) => [...new Float32Array(Uint8Array.fromBase64(z.bdata).buffer)];

drawingTest("the accuracy chart has named axes, labels, the front and the limit", async () => {
  const chart = plotAccuracy(FORMATS);
  const texts = await textsOf(chart);
  for (const text of ["Size (bits per weight)", "SQNR (dB)", "q4_0", "q4_k", "q8_0"]) {
    assert(texts.includes(text), text);
  }
  assert(!texts.includes("f16"));
  assert.deepEqual(traceNamed(chart, "Pareto").y, [23, 45]);
  const { x, y } = traceNamed(chart, "Gaussian limit");
  assert.equal((y[1] / x[1]).toFixed(4), "6.0206");
});

Deno.test("the labels of a crowd of points do not overlap", () => {
  const points = [0, 1, 2, 3, 4, 5].map((i) => ({
    x: 150 + i % 2 * 20,
    y: 150 + 4 * i,
    text: "iq4",
  }));
  const labels = placeLabels(points, { width: 300, height: 300 });
  labels.forEach((a, index) => {
    for (const b of labels.slice(index + 1)) {
      assert(Math.abs(a.x - b.x) >= a.width || Math.abs(a.y - b.y) >= a.height);
    }
  });
});

Deno.test("a family has one colour in every chart", async () => {
  const rows = FORMATS.map((row) => ({ ...row, gigabytesPerSecond: 1, ceiling: 2 }));
  const { color } = traceNamed(plotAccuracy(rows), "k-quant").marker;
  assert.notEqual(color, traceNamed(plotAccuracy(rows), "ggml").marker.color);
  assert.equal(traceNamed(plotBandwidth(rows), "k-quant").marker.color, color);
  const lines = plotLines(rows.slice(1), { x: "bitsPerWeight", y: "sqnr", series: "format" });
  assert.equal(traceNamed(lines, "q4_k").line.color, color);
  const zeros = { format: "q4_k", shape: [1, 256], data: new Uint8Array(144) };
  assert.equal(traceNamed(await plotErrors(matrix(1, 256), { zeros }), "zeros").line.color, color);
});

drawingTest("markup in a name or a title stays text", async () => {
  const row = { ...FORMATS[0], format: MARKUP, tensor: MARKUP, gigabytesPerSecond: 1, ceiling: 2 };
  const weights = matrix(4, 64);
  const charts = [
    plotAccuracy([row], { title: MARKUP }),
    plotBandwidth([row], { title: MARKUP }),
    plotLayers([row], { title: MARKUP }),
    plotLines([row], { x: "sqnr", y: "sqnr", series: "format", xTitle: MARKUP }),
    await plotErrors(weights, { [MARKUP]: weights }, { title: MARKUP }),
    await plotCodebooks(weights, { [MARKUP]: "nf4" }, { title: MARKUP }),
  ];
  for (const chart of charts) {
    const shown = (await textsOf(chart)).filter((text) => text === MARKUP);
    assert.equal(shown.length, 2);
    assert.doesNotMatch(JSON.stringify(chart.figure), /<a |<\/script/);
  }
  assert.equal((await charts[0].toHTML()).match(/<\/script>/g).length, 1);
});

drawingTest("a chart displays as a figure, a picture and a page that loads nothing", async () => {
  const chart = plotRateDistortion([{ mode: "fast", bitsPerValue: 4, psnr: 60 }]);
  const bundle = await chart[DISPLAY]();
  assert.deepEqual(JSON.parse(JSON.stringify(bundle)), bundle);
  assert.deepEqual(bundle["application/vnd.plotly.v1+json"].data[0].y, [60]);
  assert.match(bundle["image/svg+xml"], /^<svg .*PSNR \(dB\)/s);
  assert.match(bundle["text/html"], /<img [^>]*src="data:image\/svg\+xml/);
  assert.doesNotMatch(bundle["text/html"], /https?:/);
});

drawingTest("a chart is saved as SVG or HTML, and replaces a file only when told to", async () => {
  using dir = scratch();
  const chart = plotOutliers([{ kind: "abs", bound: 1, outliersAt8: 0.5 }]);
  await chart.save(dir.path("a.SVG"));
  await chart.save(dir.path("a.html"));
  assert.match(await Deno.readTextFile(dir.path("a.SVG")), /^<svg /);
  assert.match(await Deno.readTextFile(dir.path("a.html")), /^<!DOCTYPE html>.*Plotly\.react/s);
  await assert.rejects(chart.save(dir.path("a.html")), Deno.errors.AlreadyExists);
  await chart.save(dir.path("a.html"), { overwrite: true });
  await assert.rejects(chart.save(dir.path("a.png")), /name a .svg or .html file/);
});

Deno.test("a histogram of errors counts each valid value once", async () => {
  const reference = { data: Float32Array.of(0, 0, 0, 0, 1e20, NaN), shape: [6], fillValue: 1e20 };
  const chart = await plotErrors(reference, { off: Float32Array.of(-1, 0, 1, 1, 5, 5) });
  const { y } = chart.figure.data[0];
  assert.deepEqual([y[0], y[50], y.at(-1), y.filter(Boolean).length], [25, 25, 50, 3]);
});

Deno.test("a fill value is rounded as a bf16 field holds it", async () => {
  const field = await quantize({ data: Float32Array.of(1, 1e20), shape: [1, 2] }, "bf16", {
    device: "cpu",
  });
  const chart = await plotField(field, field, { fillValue: 1e20 });
  assert.deepEqual(valuesOf(traceNamed(chart, "Original")), [1, NaN]);
});

Deno.test("codebooks are drawn over weights that are scaled by block", async () => {
  const format = { name: "codebook", values: [-1, 0.25, 1], blockSize: 2 };
  const { figure } = await plotCodebooks(Float32Array.of(-4, 0, 0, 100), { three: format });
  const [{ y }, { x }] = figure.data;
  assert.deepEqual([y[0], y[50], y.at(-1)], [25, 50, 25]);
  assert.deepEqual(x, format.values);
  await assert.rejects(plotCodebooks(matrix(1, 64), { a: "q4_0" }), /q4_0 is not a codebook/);
  await assert.rejects(plotCodebooks(matrix(1, 64), { format, b: "nf4" }), /share a blockSize/);
});

Deno.test("a large field is downsampled without losing its worst error", async () => {
  const field = matrix(1000, 410);
  const decoded = { ...field, data: field.data.with(123_457, field.data[123_457] - 64) };
  const errors = traceNamed(await plotField(field, decoded), "Error");
  assert.equal(errors.z.shape, "200,137");
  assert.deepEqual(valuesOf(errors).filter(Boolean).map(Math.round), [-64]);
});

drawingTest("a map shows the chosen slice, and leaves missing values blank", async () => {
  const data = Float32Array.of(0, 0, 0, 0, 1, 2, 3, 1e20);
  const field = { data, shape: [2, 2, 2], fillValue: 1e20 };
  const chart = await plotField(field, field, { slice: [1] });
  assert.deepEqual(valuesOf(traceNamed(chart, "Original")), [1, 2, 3, NaN]);
  const [, png] = /data:image\/png;base64,([^"]+)/.exec(await chart.toSVG());
  const { data: pixels } = decodePng(Uint8Array.fromBase64(png));
  const blank = pixels.filter((alpha, i) => i % 4 === 3 && alpha === 0).length;
  assert.equal((4 * blank / pixels.length).toFixed(2), "0.25");

  await assert.rejects(plotField(field, field, { slice: [2] }), /an index into \[2\]/);
  await assert.rejects(plotField(data, data), /no rows and columns/);
  await assert.rejects(plotField(field, matrix(2, 4)), /shapes .* differ/);
});

Deno.test("a heat map sets kinds against layers, or tensors against formats", () => {
  const mapOf = (rows) => {
    const [{ x, y, z }] =
      plotLayers(rows.map(([tensor, format, sqnr]) => ({ tensor, format, sqnr })))
        .figure.data;
    return { x, y, z };
  };
  assert.deepEqual(mapOf([["h.10.fc1", "a", 1], ["h.2.fc1", "a", 2], ["head", "a", 3]]), {
    x: ["2", "10", "none"],
    y: ["h.*.fc1", "head"],
    z: [[2, 1, null], [null, null, 3]],
  });
  assert.deepEqual(mapOf([["w", "a", 1], ["w", "b", 2]]), { x: ["a", "b"], y: ["w"], z: [[1, 2]] });
});

drawingTest("a heat map shows exact tensors, and leaves only refused ones blank", async () => {
  const rows = [20, Infinity, NaN].map((sqnr, layer) => ({ tensor: `h.${layer}.up`, sqnr }));
  const chart = plotLayers(rows);
  assert.deepEqual(chart.figure.data.map(({ z }) => z), [[[20, null, null]], [[null, 1, null]]]);
  assert((await textsOf(chart)).includes("exact"));
  assert((await textsOf(plotLayers([rows[1]]))).includes("exact"));
});

Deno.test("a chart says what its table lacks", () => {
  assert.throws(() => plotAccuracy(FORMATS, { y: "outputSqnr" }), /no column outputSqnr, only/);
  assert.throws(() => plotAccuracy([]), /has no rows/);
  assert.throws(() => plotAccuracy(Promise.resolve(FORMATS)), /once awaited/);
});

Deno.test("no character that XML forbids reaches an SVG", async () => {
  const charts = [
    plotLayers([{ tensor: "a\x1b\uffff\ud800b", sqnr: 1 }]),
    new Chart({ data: [{ type: "bar", x: ["a\x1b\uffff\ud800b"], y: [1] }], layout: {} }),
  ];
  for (const chart of charts) assert.match(await chart.toSVG(), /a\\x1b\\uffff\\ud800b/);
});

Deno.test("text along the bottom makes categories, in the order of the rows", () => {
  const rows = [["b", 1], [MARKUP, 2], ["4", 3]].map(([name, y]) => ({ name, y }));
  const { data: [{ x, y }], layout } = plotLines(rows, { x: "name", y: "y" }).figure;
  assert.deepEqual([x[0], x[2], y, layout.xaxis.type], ["b", "4", [1, 2, 3], "category"]);
  assert.doesNotMatch(x[1], /</);
  assert.throws(() => plotLines(rows, { x: "name", y: "y", log: "x" }), /name holds text/);
});

Deno.test("all the formats together have a label and a style each", () => {
  const rows = formatNames.map((format) => {
    const bits = bitsPerWeight({ format, shape: [256, 256] });
    return { format, family: describeFormat(format).family, bitsPerWeight: bits, sqnr: 5 * bits };
  }).filter(({ bitsPerWeight }) => bitsPerWeight < 16);
  const { layout } = plotAccuracy(rows).figure;
  assert.equal(layout.annotations.length, rows.length);
  const { data } = plotLines(rows, { x: "bitsPerWeight", y: "sqnr", series: "format" }).figure;
  const styles = data.map(({ marker, line }) => [marker.color, marker.symbol, line.dash].join());
  assert.equal(new Set(styles).size, rows.length);
});

Deno.test("maps share their axes, and can show the gradient of the valid values", async () => {
  const field = { data: Float32Array.of(0, 3, -9, 4, 7, 1), shape: [2, 3], fillValue: -9 };
  const chart = await plotField(field, field, { gradient: true });
  assert.deepEqual(valuesOf(traceNamed(chart, "Decoded")), [5, NaN, NaN, NaN, NaN, NaN]);
  const { xaxis2, xaxis3 } = chart.figure.layout;
  assert.deepEqual([xaxis2.matches, xaxis3.matches], ["x", "x"]);
});
