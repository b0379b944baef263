// SentencePiece's BPE, which merges by the score of the result and not by a list of pairs. The
// tokenizers package has only the latter, which breaks ties differently in runs of spaces.

import { Buffer } from "node:buffer";
import { type Pieces, type PlainTokenizer, type SentencePiece, TOKEN_TYPES } from "./vocabulary.ts";

/** What stands for a space in a token. */
export const SPACE = "▁";

/** The tokenizer of these scores. A character that is no token becomes bytes, or else "unknown". */
export function sentencePieceTokenizer(pieces: Pieces & SentencePiece): PlainTokenizer {
  const { tokens, types, scores, addSpacePrefix } = pieces;
  const ids = new Map(tokens.map((token, id) => [token, id]));
  const neighbours = new Set(tokens.flatMap((token) => pairsOf([...token])));
  const unknown = Math.max(types.indexOf(TOKEN_TYPES.unknown), 0);

  const scoreOf = (token: string): number => ids.has(token) ? scores[ids.get(token)!] : -Infinity;
  const idsOf = (token: string): number[] => {
    if (ids.has(token)) return [ids.get(token)!];
    const bytes = Array.from(Buffer.from(token), (byte) => ids.get(byteToken(byte)));
    return bytes.every((id) => id !== undefined) ? bytes : [unknown];
  };
  const bytesOf = (id: number): Uint8Array =>
    types[id] === TOKEN_TYPES.byte
      ? Buffer.from(tokens[id].slice(3, 5), "hex")
      : Buffer.from(tokens[id].replaceAll(SPACE, " "));
  return {
    encode(text) {
      const characters = [...(addSpacePrefix ? ` ${text}` : text).replaceAll(" ", SPACE)];
      return wordsOf(characters, neighbours).flatMap((word) => merge(word, scoreOf)).flatMap(idsOf);
    },
    decode(some) {
      const text = Buffer.concat(some.map(bytesOf)).toString();
      return addSpacePrefix ? text.replace(/^ /, "") : text;
    },
  };
}

function byteToken(byte: number): string {
  return `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;
}

function pairsOf(symbols: readonly string[]): string[] {
  return symbols.slice(1).map((symbol, i) => symbols[i] + symbol);
}

/** Cuts between characters that are neighbours in no token, which no merge can cross. */
function wordsOf(characters: readonly string[], neighbours: ReadonlySet<string>): string[][] {
  const words: string[][] = [];
  characters.forEach((character, i) => {
    if (i > 0 && neighbours.has(characters[i - 1] + character)) words.at(-1)!.push(character);
    else words.push([character]);
  });
  return words;
}

/** Joins the pair with the highest score, the leftmost of equals, until no pair is a token. */
function merge(symbols: string[], scoreOf: (token: string) => number): string[] {
  const scores = pairsOf(symbols).map(scoreOf);
  while (true) {
    const best = scores.reduce((best, score, i) => score > scores[best] ? i : best, 0);
    if (!(scores[best] > -Infinity)) return symbols;
    symbols.splice(best, 2, symbols[best] + symbols[best + 1]);
    scores.splice(best, 1);
    for (const i of [best - 1, best]) {
      if (i in scores) scores[i] = scoreOf(symbols[i] + symbols[i + 1]);
    }
  }
}
