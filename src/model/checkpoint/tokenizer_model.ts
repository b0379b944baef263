// Reads tokenizer.model, which is SentencePiece's ModelProto as a protocol buffer.

import { Buffer } from "node:buffer";
import { damaged, unsupported } from "../../io/errors.ts";
import { type Pieces, TOKEN_TYPES } from "../tokenizer/vocabulary.ts";

/** A message's values by field number. Integers are numbers, and all else is bytes. */
type Message = Record<number, (number | Buffer)[] | undefined>;

// Field numbers, from sentencepiece_model.proto.
const MODEL = { pieces: 1, trainer: 2, normalizer: 3 };
const PIECE = { text: 1, score: 2, type: 3 };
const TRAINER = { modelType: 3 };
const NORMALIZER = { rules: 2, addDummyPrefix: 3, removeExtraSpaces: 4 };
const MODEL_TYPES = [undefined, "unigram", "BPE", "word", "character"];

/** The pieces of a SentencePiece model, and whether it changes text before splitting it. */
export function parseTokenizerModel(
  source: string,
  bytes: Uint8Array,
): { pieces: Pieces; normalizes: boolean } {
  const { modelType, ...result } = decode(source, Buffer.from(bytes));
  if (modelType === "BPE") return result;
  throw unsupported(source, `its tokenizer.model is a ${modelType} model, and not BPE`);
}

function decode(
  source: string,
  bytes: Buffer,
): { pieces: Pieces; normalizes: boolean; modelType?: string } {
  try {
    const model = parseMessage(bytes);
    const pieces = model[MODEL.pieces]!.map(parseMessage);
    const [trainer, normalizer] = [MODEL.trainer, MODEL.normalizer]
      .map((field) => parseMessage(model[field]?.[0] ?? Buffer.of()));
    return {
      pieces: {
        model: "llama",
        tokens: pieces.map((piece) => piece[PIECE.text]![0].toString()),
        scores: pieces.map((piece) => (piece[PIECE.score]?.[0] as Buffer)?.readFloatLE() ?? 0),
        types: pieces.map((piece) => Number(piece[PIECE.type]?.[0] ?? TOKEN_TYPES.normal)),
        addSpacePrefix: normalizer[NORMALIZER.addDummyPrefix]?.[0] !== 0,
      },
      normalizes: normalizer[NORMALIZER.removeExtraSpaces]?.[0] !== 0 ||
        (normalizer[NORMALIZER.rules]?.[0] as Buffer)?.length > 0,
      modelType: MODEL_TYPES[Number(trainer[TRAINER.modelType]?.[0] ?? 1)],
    };
  } catch (error) {
    throw damaged(source, "its tokenizer.model is not a whole SentencePiece model", error);
  }
}

function parseMessage(field: number | Buffer): Message {
  const bytes = field as Buffer;
  let at = 0;
  const varint = (): number => {
    for (let value = 0, weight = 1;; weight *= 128) {
      const byte = bytes.readUInt8(at++);
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  };
  const take = (length: number): Buffer => {
    if (at + length > bytes.length) throw new RangeError("a field is cut short");
    return bytes.subarray(at, at += length);
  };
  const byWireType = { 0: varint, 1: () => take(8), 2: () => take(varint()), 5: () => take(4) };
  const message: Message = {};
  while (at < bytes.length) {
    const key = varint();
    (message[key >>> 3] ??= []).push(byWireType[(key & 7) as keyof typeof byWireType]());
  }
  return message;
}
