// The ways in which byte-level BPE splits text before merging, under llama.cpp's names for them.

/** One way to split. */
export interface PreTokenizer {
  /** The values of `tokenizer.ggml.pre` that select it. Conversion writes the first. */
  names: readonly string[];
  /** Regular expressions, as tokenizer.json spells them. Each splits what the one before gave. */
  patterns: readonly string[];
  /** Whether a piece that is a token is taken whole, whatever the merges would make of it. */
  ignoreMerges?: boolean;
  /** Whether llama.cpp starts a text with BOS if the file does not say. */
  addBos?: boolean;
}

const { raw } = String;

/** GPT-2's pattern, which a `ByteLevel` step of tokenizer.json implies. */
export const GPT2_PATTERN: string =
  raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`;

/** One digit at a time. */
export const DIGIT_PATTERN: string = raw`\p{N}`;

const CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
const LEAD = raw`[^\r\n\p{L}\p{N}]?`;
const UPPER = raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, LOWER = raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`;
const SPACES = raw`\s*[\r\n]+|\s+(?!\S)|\s+`;

function wordsAnd(digits: string): string {
  return raw`${CONTRACTION}|${LEAD}\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|${SPACES}`;
}

function casedWordsAnd(suffix: string, digits: string): string {
  const words = `${LEAD}${UPPER}*${LOWER}+${suffix}|${LEAD}${UPPER}+${LOWER}*${suffix}`;
  return raw`${words}|${digits}| ?[^\s\p{L}\p{N}]+[\r\n/]*|${SPACES}`;
}

/** Those that models of the supported architectures are known to use. */
export const PRE_TOKENIZERS: readonly PreTokenizer[] = [
  { names: ["gpt-2", "phi-2", "olmo", "mpt"], patterns: [GPT2_PATTERN] },
  { names: ["smollm", "starcoder", "refact"], patterns: [DIGIT_PATTERN, GPT2_PATTERN] },
  {
    names: ["llama-bpe", "llama3", "llama-v3", "falcon3"],
    patterns: [wordsAnd(raw`\p{N}{1,3}`)],
    ignoreMerges: true,
    addBos: true,
  },
  { names: ["dbrx", "smaug-bpe"], patterns: [wordsAnd(raw`\p{N}{1,3}`)] },
  { names: ["qwen2", "deepseek-r1-qwen", "megrez"], patterns: [wordsAnd(DIGIT_PATTERN)] },
  {
    names: ["tekken"],
    patterns: [casedWordsAnd("", DIGIT_PATTERN)],
    ignoreMerges: true,
    addBos: true,
  },
  { names: ["gpt-4o"], patterns: [casedWordsAnd(`${CONTRACTION}?`, raw`\p{N}{1,3}`)] },
  // What llama.cpp falls back on for a file that names none.
  {
    names: ["default"],
    patterns: [raw`[\p{P}$+<=>^~|]+`, GPT2_PATTERN, raw`\p{N}+`, "[0-9][0-9][0-9]"],
  },
];

/** The one that a GGUF names, if it is known. */
export function preTokenizerNamed(name: string): PreTokenizer | undefined {
  return PRE_TOKENIZERS.find(({ names }) => names.includes(name));
}

/** The same as the `pre_tokenizer` of a tokenizer.json. */
export function asSteps({ patterns }: PreTokenizer): { type: string; pretokenizers: object[] } {
  const splits = patterns.map((Regex) => (
    { type: "Split", pattern: { Regex }, behavior: "Isolated", invert: false }
  ));
  const bytes = {
    type: "ByteLevel",
    add_prefix_space: false,
    trim_offsets: false,
    use_regex: false,
  };
  return { type: "Sequence", pretokenizers: [...splits, bytes] };
}
