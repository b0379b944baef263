// HTTP requests to the Hub, which wait while it is busy and give up when it falls silent.

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import type { HubSettings } from "./settings.ts";

/** Whom a request is for. */
export interface Caller {
  model: string;
  settings: HubSettings;
  signal?: AbortSignal;
}

/** An answer of which only the headers have arrived. */
export interface Answer {
  response: Response;
  /** Its body. It throws an {@link Interruption} if that stops short. */
  chunks: AsyncIterable<Uint8Array>;
}

/** A body that stalled or broke off, and whose rest can be asked for. */
export class Interruption extends Error {}

const BUSY = [429, 500, 502, 503, 504];
/** The waits before each retry, where the Hub names none. They are huggingface_hub's. */
const BACKOFF_SECONDS = [1, 2, 4, 8, 8];
/** The Hub counts requests in windows of five minutes. */
const MAX_WAIT_SECONDS = 300;

/** The error of a download. Throws the signal's reason instead, if that is the cause. */
export function failure({ model, signal }: Caller, reason: string, cause?: unknown): Error {
  signal?.throwIfAborted();
  return new Error(`Cannot download "${model}": ${reason}`, { cause });
}

/** Gets `url`, or throws an error that says what to do. */
export async function request(
  caller: Caller,
  url: string,
  headers: Record<string, string> = {},
): Promise<Answer> {
  for (let attempt = 0;; attempt++) {
    const answer = await requestOnce(caller, url, headers);
    const { response } = answer;
    if (response.ok) return answer;
    await response.body?.cancel();
    const answered = `the Hub answered ${response.status}`;
    if (!BUSY.includes(response.status)) throw failure(caller, refusal(caller, response));
    if (attempt === BACKOFF_SECONDS.length) {
      throw failure(caller, `${answered}, ${attempt + 1} times. Try again later`);
    }
    const seconds = secondsToWait(response.headers) ?? BACKOFF_SECONDS[attempt];
    if (seconds > MAX_WAIT_SECONDS) {
      throw failure(caller, `${answered}. Try again in ${Math.ceil(seconds / 60)} minutes`);
    }
    const { signal } = caller;
    await sleep(1000 * seconds, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

async function requestOnce(
  caller: Caller,
  url: string,
  headers: Record<string, string>,
): Promise<Answer> {
  const { url: hubUrl, token, timeoutMs } = caller.settings;
  const silence = new AbortController();
  const signal = AbortSignal.any([silence.signal, ...caller.signal ? [caller.signal] : []]);
  const unlessSilent = <Result>(step: Promise<Result>) => {
    const reason = () => new Error(`nothing arrived for ${timeoutMs / 1000} s`);
    const timer = setTimeout(() => silence.abort(reason()), timeoutMs);
    return step.finally(() => clearTimeout(timer));
  };
  // A listing names its own next page, and only the Hub may see the token.
  const isTrusted = token && URL.parse(url)?.origin === URL.parse(hubUrl)?.origin;
  const init = { headers: { ...headers, ...isTrusted && { Authorization: `Bearer ${token}` } } };
  const response = await unlessSilent(fetch(url, { ...init, signal })).catch((error) => {
    const how = silence.signal.aborted ? `is silent (${messageOf(error)})` : "cannot be reached";
    throw failure(caller, `it is not in the cache, and ${hubUrl} ${how}`, error);
  });

  async function* chunks(): AsyncGenerator<Uint8Array> {
    const reader = response.body?.getReader();
    try {
      while (reader) {
        const { done, value } = await unlessSilent(reader.read());
        if (done) return;
        yield value;
      }
    } catch (error) {
      throw new Interruption(messageOf(error), { cause: error });
    } finally {
      await reader?.cancel().catch(() => {});
    }
  }
  return { response, chunks: chunks() };
}

/** `Retry-After` is seconds or a date. The Hub's own `RateLimit` has the seconds as `t`. */
function secondsToWait(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? headers.get("ratelimit")?.match(/\bt=(\d+)/)?.[1];
  if (!after) return undefined;
  const seconds = /^[\d.]+$/.test(after) ? Number(after) : (Date.parse(after) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}

function refusal(
  { model, settings: { url, token } }: Caller,
  { status, headers }: Response,
): string {
  const logIn = 'log in with "hf auth login" or set HF_TOKEN';
  switch (headers.get("x-error-code")) {
    case "GatedRepo":
      return `it is gated. Ask for access at ${url}/${model}` +
        (token ? ", with the account that your token belongs to" : `, then ${logIn}`);
    case "RevisionNotFound":
      return "it has no such branch, tag or commit. Check the revision";
  }
  const remedy = ![401, 403, 404].includes(status)
    ? "Try again"
    : token
    ? "Check the name, and that your token (HF_TOKEN, or the saved one) is valid and may read it"
    : `Check the name. For a private or gated model, ${logIn}`;
  return `the Hub answered ${status}. ${remedy}`;
}
