/**
 * Studies that return arquero tables, and plotly charts of them, for Jupyter and for scripts.
 *
 * @module
 */

export { type AccuracyOptions, plotAccuracy } from "./charts/accuracy.ts";
export { plotBandwidth } from "./charts/bandwidth.ts";
export { Chart, type ChartOptions } from "./charts/chart.ts";
export { plotCodebooks } from "./charts/codebooks.ts";
export type { Rows } from "./charts/columns.ts";
export { type ErrorsOptions, plotErrors } from "./charts/errors.ts";
export { type FieldOptions, plotField } from "./charts/field.ts";
export type { Figure } from "./charts/figure.ts";
export { type LayersOptions, plotLayers } from "./charts/layers.ts";
export { type LinesOptions, plotLines, plotOutliers, plotRateDistortion } from "./charts/lines.ts";
export { compareDatasets, compressDataset, inspectDataset } from "./datasets.ts";
export { convertModel, evaluateModel, generateText, makeImatrix, openModel } from "./models.ts";
export { type StudyOptions, withProgress } from "./progress.ts";
export { type FieldAxis, type LabelledField, readField } from "./read_field.ts";
export { stopSignal } from "./stop.ts";
export type { ByName, Model, ModelOptions } from "./studies/model.ts";
export {
  type Budget,
  type BudgetPlan,
  planBudget,
  type PlanBudgetOptions,
} from "./studies/plan_budget.ts";
export { sweepBounds, type SweepBoundsOptions } from "./studies/sweep_bounds.ts";
export {
  sweepFormats,
  type SweepFormatsOptions,
  type SweepModelOptions,
} from "./studies/sweep_formats.ts";
export { sweepSpeed, type SweepSpeedOptions } from "./studies/sweep_speed.ts";
export { Table, tableOf } from "./table.ts";
