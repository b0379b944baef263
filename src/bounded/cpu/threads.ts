// Spreads the WebAssembly calls of one pass over the cores. A worker starts from a few lines of
// text and is sent the compiled module, so it needs no permission and no file or URL to load.

import { bytesOf } from "../../base/arrays.ts";
import { callWasm, invoke, type WasmCall, wasmModule } from "./wasm.ts";

/** Starting a worker takes about a fifth as long as coding this many values. */
export const VALUES_PER_THREAD = 2 ** 21;
/** More workers than this would wait for the calling thread, which applies the grid. */
const MOST_WORKERS = 16;

const WORKER_SOURCE = `
  const invoke = ${invoke};
  self.onmessage = ({ data: module }) => {
    const instance = new WebAssembly.Instance(module);
    self.onmessage = ({ data: call }) => {
      const result = invoke(instance, call)?.slice();
      self.postMessage(result, result ? [result.buffer] : []);
    };
  };`;

/** Takes the result of a call, which it must copy to keep. */
type Receiver<T> = (result: Uint8Array | undefined) => T;

/** The threads of one pass. Workers start when they are first needed, and end with the pass. */
export class Threads implements Disposable {
  /** How many calls can run at once. */
  readonly count: number;
  readonly #workers: CallWorker[] = [];
  #ended = false;

  /** Threads for a pass over so many `values`. */
  constructor(values: number) {
    const cores = Math.min(globalThis.navigator?.hardwareConcurrency ?? 1, MOST_WORKERS);
    this.count = Math.max(Math.min(Math.floor(values / VALUES_PER_THREAD), cores), 1);
  }

  /** How many batches to have under way, so that no worker waits for its next. */
  get overlap(): number {
    return 2 * this.count - 1;
  }

  /** Makes a call, and gives what `receive` makes of its result. */
  async call<T>(call: WasmCall, receive: Receiver<T>): Promise<T> {
    // A batch can outlive a pass that failed, and nothing would end a worker that it started.
    if (this.count === 1 || this.#ended) return receive(callWasm(call));
    let result;
    try {
      result = await this.#leastBusy().call(call);
    } catch {
      // Workers may be missing or forbidden. A fault of the call itself shows again here.
      return receive(callWasm(call));
    }
    return receive(result);
  }

  [Symbol.dispose](): void {
    this.#ended = true;
    for (const worker of this.#workers) worker.end();
  }

  #leastBusy(): CallWorker {
    if (this.#workers.length < this.count) this.#workers.push(new CallWorker());
    return this.#workers.reduce((best, worker) => worker.backlog < best.backlog ? worker : best);
  }
}

/** A worker, which answers its calls in order. */
class CallWorker {
  readonly #url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  readonly #worker: Worker;
  readonly #waiting: PromiseWithResolvers<Uint8Array | undefined>[] = [];
  #failure?: Error;

  constructor() {
    try {
      this.#worker = new Worker(this.#url, { type: "module" });
      this.#worker.postMessage(wasmModule());
    } catch (error) {
      this.end();
      throw error;
    }
    this.#worker.onmessage = ({ data }) => this.#waiting.shift()?.resolve(data);
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.#failure = new Error(event.message);
      for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
    };
  }

  get backlog(): number {
    return this.#waiting.length;
  }

  call({ name, args, room }: WasmCall): Promise<Uint8Array | undefined> {
    if (this.#failure) throw this.#failure;
    // A view would take the whole of its buffer along.
    const copies = args.map((arg) => typeof arg === "number" ? arg : bytesOf(arg).slice());
    const buffers = copies.flatMap((arg) => typeof arg === "number" ? [] : arg.buffer);
    this.#worker.postMessage({ name, args: copies, room }, buffers);
    const answer = Promise.withResolvers<Uint8Array | undefined>();
    this.#waiting.push(answer);
    return answer.promise;
  }

  /** Calls that are still waiting never settle. */
  end(): void {
    this.#worker?.terminate();
    URL.revokeObjectURL(this.#url);
  }
}
