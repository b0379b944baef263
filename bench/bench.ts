// What the parts of the benchmark have in common.

import type { Schedule } from "../src/metrics/timing/stopwatch.ts";
import type { Flags } from "./flags.ts";
import type { Table } from "./table.ts";

/** The flags, and the GPU that they chose. */
export interface Bench extends Flags {
  readonly schedule: Schedule & { readonly device: GPUDevice };
  /** Whether the adapter is a software one, which gets small inputs. */
  readonly software: boolean;
  /** How fast the GPU reads, in bytes a second. */
  readonly ceiling: number;
}

/** One thing that can be asked for by name. */
export type Part = (bench: Bench) => Table[];
