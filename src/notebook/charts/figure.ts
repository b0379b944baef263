// What plotly.js draws.

/** A figure as plotly.js takes it. Its cartesian traces are available. */
export interface Figure {
  /** The traces. */
  data: Record<string, unknown>[];
  /** The axes, the title and the size. */
  layout: Record<string, unknown>;
  /** How the live chart behaves. */
  config?: Record<string, unknown>;
}
