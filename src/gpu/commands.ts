// Work for the GPU in its final form, which can be queued any number of times.

import type { Bindings, Bound } from "./bind_groups.ts";
import type { Pipeline } from "./kernel.ts";
import type { Window } from "./pool.ts";

/** Values for a kernel's uniform structs, by member name. */
export type Params = Readonly<Record<string, number>>;

/** One dispatch of a kernel. */
export interface Dispatch extends Bindings {
  readonly workgroups: number;
  /** The bind group that it last had. */
  bound: Bound | undefined;
  /** How many dispatches the queue had seen when it was last queued, or −1. */
  queuedAt: number;
}

/** A dispatch, or something that lies outside compute passes, such as a copy. */
export type Command = Dispatch | ((encoder: GPUCommandEncoder) => void);

/** Fills `to` from the start of `from`. */
export function copyCommand(from: Window, to: Window): Command {
  return (encoder) =>
    encoder.copyBufferToBuffer(
      from.pooled.buffer,
      from.offset,
      to.pooled.buffer,
      to.offset,
      to.size,
    );
}

const asFloat = new Float32Array(1);
const asWord = new Int32Array(asFloat.buffer);

/** The {@link Bindings.structs} for a dispatch that starts at `firstWorkgroup` of its launch. */
export function structsOf(pipeline: Pipeline, params: Params, firstWorkgroup: number): number[][] {
  return pipeline.uniforms.map(({ members }) =>
    members.map(({ name, float }) => {
      const value = name === "firstWorkgroup" ? firstWorkgroup : params[name];
      if (value === undefined) throw new Error(`Cannot run ${pipeline.label}: no ${name} given`);
      (float ? asFloat : asWord)[0] = value;
      return asWord[0];
    })
  );
}
