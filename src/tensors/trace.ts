// Follows the calls that a replayable function makes. Its inputs carry a trace, and so does all that
// is computed from them, which tells those calls from any others that run meanwhile.

import type { Tape } from "../gpu/tape.ts";

/** What a trace needs to know of an operand. */
interface Traced {
  readonly home?: unknown;
  readonly trace?: Trace;
}

/** One run of a replayable function. It owns every resident value that carries it. */
export class Trace implements Disposable {
  readonly #values = new DisposableStack();

  /** On a GPU, the calls put their commands on a `tape`. */
  constructor(readonly tape?: Tape) {}

  /** Disposes of `value` when the function has returned. */
  adopt(value: Disposable): void {
    if (this.#values.disposed) value[Symbol.dispose]();
    else this.#values.use(value);
  }

  [Symbol.dispose](): void {
    this.#values.dispose();
  }
}

/** The trace that a call belongs to, if any. Throws if a replay could not repeat the call. */
export function traceOf(
  action: string,
  operands: readonly (Traced | undefined)[],
  staysResident: boolean,
): Trace | undefined {
  const trace = operands.find((operand) => operand?.trace)?.trace;
  if (!trace) return undefined;
  const refusal = (cause: string): TypeError => new TypeError(`Cannot ${action}: ${cause}`);
  if (!staysResident) {
    throw refusal("a replayable function cannot bring values to the host. Return the tensor");
  }
  if (operands.some((operand) => operand && !operand.home)) {
    throw refusal(
      "a replayable function cannot use a tensor on the host. Upload it first, or make it an input",
    );
  }
  if (operands.some((operand) => operand?.trace && operand.trace !== trace)) {
    throw refusal("a tensor belongs to another replayable function. Make it an input");
  }
  return trace;
}
