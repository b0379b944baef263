// Maps of a slice of a field: the original, what was decoded, and the error.

import { runs } from "../../base/integers.ts";
import { checkOptions, type OptionNames } from "../../base/options.ts";
import type { Field } from "../../io/types.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { countOf, show } from "../../tensors/shape.ts";
import { escapeHtml } from "../jupyter.ts";
import type { FieldAxis, LabelledField } from "../read_field.ts";
import { isValid, onHost } from "../tensors.ts";
import { Chart, CHART_OPTIONS, type ChartOptions } from "./chart.ts";
import type { Figure } from "./figure.ts";
import { slopesOf } from "./slopes.ts";
import { axis, DIVERGING_SCALE, MARGIN, SHADE, WIDTH } from "./style.ts";

/** Options of {@link plotField}. */
export interface FieldOptions extends ChartOptions {
  /** The index along each axis before the last two. Default: the middle of each. */
  slice?: readonly number[];
  /** The unit of the values, for the colour bars. Default: the original's own `unit`, if any. */
  unit?: string;
  /** Marks missing values, which are left blank. Default: the original's own `fillValue`. */
  fillValue?: number;
  /** The most cells that a map has along an axis. Default: 200. */
  resolution?: number;
  /** Whether to map the length of the gradient, for each cell, in place of the values. */
  gradient?: boolean;
}

const OPTIONS: OptionNames<FieldOptions> = {
  ...CHART_OPTIONS,
  slice: true,
  unit: true,
  fillValue: true,
  resolution: true,
  gradient: true,
};

/** The three maps, with a cell for every `steps` rows and columns of the slice. */
interface Maps {
  shape: number[];
  steps: number[];
  original: Float64Array;
  decoded: Float64Array;
  error: Float64Array;
}

const ACTION = "plot a field";
const MAPS = [
  { name: "Original", map: "original", domain: [0, 0.32] },
  { name: "Decoded", map: "decoded", domain: [0.34, 0.66] },
  { name: "Error", map: "error", domain: [0.68, 1] },
] as const;
/** The pixels under the maps, for their axes and colour bars. */
const FOOT = 124;

/**
 * Draws the last two axes of a field, with row 0 at the bottom. Where a cell stands for several
 * values, all three maps show the one with the worst error, so that no spike is averaged away.
 * A field from `readField` brings its name, unit and coordinates. The maps zoom together.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { prequantize } from "@fewbits/fewbits";
 * import { plotField } from "@fewbits/fewbits/notebook";
 *
 * const field = { data: Float32Array.from({ length: 600 }, (_, i) => i / 7), shape: [20, 30] };
 * const { figure } = await plotField(field, await prequantize(field, { abs: 0.5 }));
 * assert.deepEqual(figure.data.map(({ name }) => name), ["Original", "Decoded", "Error"]);
 * ```
 */
export async function plotField(
  original: AnyTensor,
  decoded: AnyTensor,
  options: FieldOptions = {},
): Promise<Chart> {
  checkOptions(ACTION, options, OPTIONS);
  const field = await onHost(ACTION, original, options.fillValue);
  const labels: Partial<LabelledField> = original as Field;
  const { title = labels.name ?? "Original, decoded and error", unit = labels.unit } = options;
  const slices = slicesOf(field, await onHost(ACTION, decoded), options.slice);
  const [before, after] = options.gradient ? slices.map(slopesOf) : slices;
  const maps = mapsOf(before, after, options);
  const axes = ["Row", "Column"].map((name, index): FieldAxis => {
    const given = labels.axes?.at(index - 2);
    return given && given.coordinates?.length === before.shape[index] ? given : { name };
  });
  const data = MAPS.map(({ name, map }, index) => ({
    type: "heatmap",
    name,
    z: packed(maps[map], maps.shape, field.data instanceof Float64Array),
    ...placesOf("y", axes[0], maps.steps[0]),
    ...placesOf("x", axes[1], maps.steps[1]),
    xaxis: `x${index === 0 ? "" : index + 1}`,
    coloraxis: name === "Error" ? "coloraxis2" : "coloraxis",
    hoverongaps: false,
  }));
  const barUnit = options.gradient ? `${unit ?? "change"} per cell` : unit;
  return new Chart({ data, layout: layoutOf(maps, before.shape, axes, barUnit) }, { title });
}

/** Where the cells of a map lie along one axis, when each stands for `step` values. */
function placesOf(letter: "x" | "y", { coordinates }: FieldAxis, step: number): object {
  if (!coordinates) return { [`d${letter}`]: step, [`${letter}0`]: (step - 1) / 2 };
  const centres = [...runs(coordinates.length, step)]
    .map(([first, length]) => (coordinates[first] + coordinates[first + length - 1]) / 2);
  return { [letter]: centres };
}

function withUnit(name: string, unit?: string): string {
  return unit ? `${name} (${unit})` : name;
}

/** Three maps side by side, the first two of which share a colour bar. */
function layoutOf(
  maps: Maps,
  [rows, cols]: readonly number[],
  axes: FieldAxis[],
  unit?: string,
): Figure["layout"] {
  const [low, high] = extremesOf(maps.original);
  const worst = Math.max(...extremesOf(maps.error).map(Math.abs)) || 1;

  const mapWidth = (WIDTH - MARGIN.l - MARGIN.r) * MAPS[0].domain[1];
  const mapHeight = Math.round(mapWidth * Math.min(Math.max(rows / cols, 0.6), 1.6));
  const colorbar = (name: string, from: number, to: number): object => ({
    title: { text: escapeHtml(withUnit(name, unit)), side: "top" },
    orientation: "h",
    thickness: 10,
    outlinewidth: 0,
    exponentformat: "power",
    x: from,
    xanchor: "left",
    len: to - from,
    y: -48 / mapHeight,
    yanchor: "top",
  });
  const [yTitle, xTitle] = axes.map(({ name, unit }) => withUnit(name, unit));
  const [left, middle, right] = MAPS.map(({ domain }) => ({ domain, showgrid: false }));
  return {
    height: 72 + mapHeight + FOOT,
    margin: { ...MARGIN, t: 72, b: FOOT },
    plot_bgcolor: SHADE,
    xaxis: left,
    xaxis2: axis(xTitle, { ...middle, matches: "x" }),
    xaxis3: { ...right, matches: "x" },
    yaxis: axis(yTitle, { showgrid: false }),
    coloraxis: {
      cmin: low,
      cmax: high,
      colorscale: "Viridis",
      colorbar: colorbar("Value", 0, 0.66),
    },
    coloraxis2: {
      cmin: -worst,
      cmax: worst,
      colorscale: DIVERGING_SCALE,
      colorbar: colorbar("Error", 0.68, 1),
    },
    annotations: MAPS.map(({ name, domain }) => ({
      text: name,
      showarrow: false,
      xref: "paper",
      yref: "paper",
      x: (domain[0] + domain[1]) / 2,
      xanchor: "center",
      y: 1,
      yanchor: "bottom",
    })),
  };
}

/** Where the slice starts among a field's values. */
function startOf(shape: readonly number[], given?: readonly number[]): number {
  if (shape.length < 2 || countOf(shape) === 0) {
    throw new RangeError(`Cannot ${ACTION}: shape ${show(shape)} has no rows and columns to map`);
  }
  const leading = shape.slice(0, -2);
  const slice = given ?? leading.map((length) => Math.floor(length / 2));
  const isInside = slice.length === leading.length &&
    slice.every((index, i) => Number.isInteger(index) && index >= 0 && index < leading[i]);
  if (!isInside) {
    throw new RangeError(
      `Cannot ${ACTION}: slice must be an index into ${show(leading)}, not ${
        JSON.stringify(slice)
      }`,
    );
  }
  return slice.reduce((flat, index, i) => flat * leading[i] + index, 0) * countOf(shape.slice(-2));
}

/** The chosen slice of each of the two, as a matrix. */
function slicesOf(field: Field, decoded: Field, slice?: readonly number[]): Field[] {
  if (show(field.shape) !== show(decoded.shape)) {
    throw new RangeError(
      `Cannot ${ACTION}: the shapes ${show(field.shape)} and ${show(decoded.shape)} differ`,
    );
  }
  const start = startOf(field.shape, slice);
  const shape = field.shape.slice(-2);
  return [field, decoded].map(({ data }) => (
    { data: data.subarray(start, start + countOf(shape)), shape, fillValue: field.fillValue }
  ));
}

function mapsOf(field: Field, decoded: Field, { resolution = 200 }: FieldOptions): Maps {
  if (!Number.isInteger(resolution) || resolution < 1) {
    throw new RangeError(`Cannot ${ACTION}: resolution must be 1 or more cells, not ${resolution}`);
  }
  const [rows, cols] = field.shape;
  const steps = [rows, cols].map((length) => Math.ceil(length / resolution));
  const shape = [Math.ceil(rows / steps[0]), Math.ceil(cols / steps[1])];
  const blank = (): Float64Array => new Float64Array(countOf(shape)).fill(NaN);
  const maps = { shape, steps, original: blank(), decoded: blank(), error: blank() };
  for (let row = 0; row < rows; row++) {
    for (let col = 0; col < cols; col++) {
      const at = row * cols + col;
      const cell = Math.floor(row / steps[0]) * shape[1] + Math.floor(col / steps[1]);
      const error = decoded.data[at] - field.data[at];
      if (!isValid(field, field.data[at]) || Math.abs(error) <= Math.abs(maps.error[cell])) {
        continue;
      }
      maps.original[cell] = field.data[at];
      maps.decoded[cell] = decoded.data[at];
      maps.error[cell] = error;
    }
  }
  return maps;
}

function extremesOf(values: Float64Array): [low: number, high: number] {
  const sorted = values.filter(Number.isFinite).sort();
  return [sorted[0] ?? 0, sorted.at(-1) ?? 0];
}

/** plotly's binary form of an array, which is a third the size of its JSON. */
function packed(values: Float64Array, shape: number[], isDouble: boolean): object {
  const { buffer } = isDouble ? values : new Float32Array(values);
  const bdata = new Uint8Array(buffer).toBase64();
  return { dtype: isDouble ? "f8" : "f4", shape: shape.join(","), bdata };
}
