// Small tokenizers of each kind, as their libraries save them. Their merges cross words, digits and
// spaces, so that a wrong way of splitting text shows in the tokens.

import { Buffer } from "node:buffer";

/** Text on which tokenizers tend to disagree. */
export const AWKWARD_TEXTS = [
  "Hello world, it's 12345678 o'clock. I'LL say THEY'RE here/there!",
  "  leading,   inner and trailing spaces   ",
  "def f(x):\n        return x**2 + 3.14159\n\n\n\t\tpass\r\n\r\n",
  "naïve café, 日本語のテキスト, Привет, ٣٤٥ ²½ 🦙👩‍👩‍👧",
  "\ufeffa mark\u00a0no break\u0085next\u2003wide ▁ __proto__ constructor",
  "<think>kept whole</think> but <|im_end|> and <s> are text",
];

const SPLITS = {
  llama3: String.raw`\p{N}{1,3}`,
  qwen: String.raw`\p{N}`,
};

/** Merges the commonest pair of symbols `count` times, or until the texts are single symbols. */
function train(texts: string[][], count: number): [string, string][] {
  const merges: [string, string][] = [], made = new Set<string>();
  while (merges.length < count) {
    const pairs = texts.flatMap((text) =>
      text.slice(1).map((right, i): [string, string] => [text[i], right])
    ).filter((pair) => !made.has(pair.join("")) && [...pair.join("")].length <= 4);
    const groups = [...Map.groupBy(pairs, (pair) => pair.join("\0")).values()];
    const [[left, right]] = groups.reduce((a, b) => b.length > a.length ? b : a);
    merges.push([left, right]);
    made.add(left + right);
    for (const text of texts) {
      for (let i = 0; i < text.length; i++) {
        if (text[i] === left && text[i + 1] === right) text.splice(i, 2, left + right);
      }
    }
  }
  return merges;
}

/** The character that stands for each byte in a byte-level vocabulary. */
function byteCharacters(): string[] {
  let spare = 256;
  return Array.from({ length: 256 }, (_, byte) => {
    const isPrintable = byte > 32 && byte < 127 || byte > 160 && byte !== 173;
    return String.fromCharCode(isPrintable ? byte : spare++);
  });
}

function tokenizerJson(tokens: string[], added: string[], model: object, steps: object) {
  const all = [...new Set([...tokens, ...added])];
  return {
    version: "1.0",
    added_tokens: added.map((content) => ({
      id: all.indexOf(content),
      content,
      special: content !== "<think>",
      ...{ single_word: false, lstrip: false, rstrip: false, normalized: false },
    })),
    normalizer: null,
    pre_tokenizer: null,
    post_processor: null,
    ...steps,
    model: { type: "BPE", vocab: Object.fromEntries(tokens.map((t, id) => [t, id])), ...model },
  };
}

function startingWith(token: string, id: number) {
  const [first, text] = [{ id: token, type_id: 0 }, { id: "A", type_id: 0 }];
  const single = [{ SpecialToken: first }, { Sequence: text }];
  const special_tokens = { [token]: { id: token, ids: [id], tokens: [token] } };
  return { type: "TemplateProcessing", single, pair: single, special_tokens };
}

/** A byte-level tokenizer.json of 380 tokens, of which the last four are added. */
export function byteLevelJson(style: "gpt2" | "smollm" | "llama3" | "qwen") {
  const characters = byteCharacters();
  const texts = AWKWARD_TEXTS.map((text) => Array.from(Buffer.from(text), (b) => characters[b]));
  const merges = train(texts, 120);
  const tokens = [...characters, ...merges.map((pair) => pair.join(""))];
  const bytes = { type: "ByteLevel", add_prefix_space: false, trim_offsets: true, use_regex: true };
  const sequence = (...pretokenizers: object[]) => ({ type: "Sequence", pretokenizers });
  const split = (digits: string) =>
    sequence({
      type: "Split",
      pattern: {
        Regex: String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}|` +
          String.raw` ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
      },
      behavior: "Isolated",
      invert: false,
    }, { ...bytes, use_regex: false });
  const steps = {
    gpt2: { pre_tokenizer: bytes },
    smollm: { pre_tokenizer: sequence({ type: "Digits", individual_digits: true }, bytes) },
    qwen: { pre_tokenizer: split(SPLITS.qwen), normalizer: { type: "NFC" } },
    llama3: {
      pre_tokenizer: split(SPLITS.llama3),
      post_processor: startingWith("<|im_start|>", tokens.length + 1),
    },
  }[style];
  return tokenizerJson(tokens, ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<think>"], {
    merges: style === "gpt2" ? merges.map((pair) => pair.join(" ")) : merges,
    ignore_merges: style === "llama3",
  }, { ...steps, decoder: bytes });
}

/** One SentencePiece tokenizer of fewer than 384 tokens, as a tokenizer.model and as JSON. */
export function sentencePieceFiles() {
  const texts = AWKWARD_TEXTS.slice(0, 3).flatMap((text) => text.split(/[\n\r\t]+/))
    .map((text) => [...` ${text}`.replaceAll(" ", "▁")]);
  const characters = [...new Set(texts.flat())];
  const merged = train(texts, 64).map((pair) => pair.join(""));
  const special = ["<unk>", "<s>", "</s>"];
  const bytes = Array.from({ length: 256 }, (_, byte) => {
    return `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;
  });
  const tokens = [...special, ...bytes, ...merged, ...characters];
  const merges = merged.flatMap((token) =>
    [...token].map((_, at) => [token.slice(0, at), token.slice(at)])
      .filter((pair) => pair.every((half) => tokens.includes(half)))
  );
  const json = tokenizerJson(tokens, special, { merges, unk_token: "<unk>", byte_fallback: true }, {
    pre_tokenizer: { type: "Metaspace", replacement: "▁", prepend_scheme: "first", split: false },
    post_processor: startingWith("<s>", 1),
    decoder: { type: "ByteFallback" },
  });
  return { json, model: (modelType = 2) => modelProto(tokens, modelType) };
}

/** SentencePiece's protocol buffer. Every length and number in it fits one byte. */
function modelProto(tokens: string[], modelType: number): Uint8Array {
  const message = (
    field: number,
    content: number[],
  ) => [field << 3 | 2, content.length, ...content];
  const integer = (field: number, value: number) => [field << 3, value];
  const pieces = tokens.flatMap((token, id) =>
    message(1, [
      ...message(1, [...Buffer.from(token)]),
      ...[2 << 3 | 5, ...new Uint8Array(Float32Array.of(Math.min(0, 259 - id)).buffer)],
      ...integer(3, id === 0 ? 2 : id < 3 ? 3 : id < 259 ? 6 : 1),
    ])
  );
  const byteFallback = [0x98, 0x02, 1];
  const trainer = message(2, [...integer(3, modelType), ...byteFallback]);
  return Uint8Array.from([...pieces, ...trainer, ...message(3, integer(4, 0))]);
}
