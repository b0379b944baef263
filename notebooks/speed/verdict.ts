// Draws notebook 6's conclusion from the tables of its own run.

interface Product {
  format: string;
  bitsPerWeight: number;
  microseconds: number;
  shareOfCeiling: number;
}

interface Token {
  format: string;
  plainMs: number;
  replayedMs: number;
}

/** From this share of the ceiling on, reading takes more of the time than decoding. */
const MEMORY_BOUND = 0.5;

/** A paragraph of Markdown on products, which must include f16, and one on tokens. */
export function verdictOf(products: Product[], tokens: Token[]): string {
  const f16 = products.find(({ format }) => format === "f16");
  if (!f16) throw new RangeError("Cannot draw a conclusion: the formats do not include f16");
  const narrower = products.filter(({ bitsPerWeight }) => bitsPerWeight < f16.bitsPerWeight);
  const faster = narrower.filter(({ microseconds }) => microseconds < f16.microseconds);
  const memoryBound = narrower.filter(({ shareOfCeiling }) => shareOfCeiling >= MEMORY_BOUND);
  const [fastest] = narrower.toSorted((a, b) => a.microseconds - b.microseconds);
  const answer = faster.length === 0
    ? "No, not on this adapter"
    : faster.length === narrower.length
    ? "Yes, on this adapter"
    : "In some formats, on this adapter";
  const limit = memoryBound.length > narrower.length / 2 ? "memory" : "decoding";
  const times = ({ plainMs, replayedMs, format }: Token): string =>
    `${plainMs.toFixed(1)} ms in \`${format}\` (${replayedMs.toFixed(1)} replayed)`;
  return `**${answer}.** ${faster.length} of the ${narrower.length} narrower formats beat \`f16\`. ` +
    `The fastest, \`${fastest.format}\`, runs at ` +
    `${(f16.microseconds / fastest.microseconds).toFixed(1)} times its speed, where its bits ` +
    `alone would give ${(f16.bitsPerWeight / fastest.bitsPerWeight).toFixed(1)}. ` +
    `${memoryBound.length} reach half of the ceiling, so the usual limit here is ${limit}.\n\n` +
    `A token takes ${new Intl.ListFormat("en").format(tokens.map(times))}.`;
}
