// Maps between fewbits' type names and the numbers by which GGUF knows them.

import { GGMLQuantizationType } from "npm:@huggingface/gguf@0.4.6";
import { formatNames } from "../../formats/table.ts";
import { describeFormat } from "../../tensors/describe.ts";
import { countOf } from "../../tensors/shape.ts";
import { elementSize, isElementType } from "../elements.ts";

/** A type that both GGUF and fewbits know. */
export interface GgmlType {
  name: string;
  id: number;
  blockSize: number;
  blockBytes: number;
}

/** ggml's plain number types, then every format that has a ggml type. */
export const ggmlTypes: readonly GgmlType[] = [
  ...Object.entries(GGMLQuantizationType).flatMap(([key, id]) => {
    const name = key.toLowerCase();
    if (!isElementType(name)) return [];
    return { name, id: id as number, blockSize: 1, blockBytes: elementSize(name) };
  }),
  ...formatNames.flatMap((name) => {
    const { ggml, blockSize } = describeFormat(name);
    if (!ggml || isElementType(name)) return [];
    return { name, id: ggml.type, blockSize: Number(blockSize), blockBytes: ggml.blockBytes };
  }),
];

/** The type of that name, if GGUF has it. */
export function ggmlTypeNamed(name: string): GgmlType | undefined {
  return ggmlTypes.find((type) => type.name === name);
}

/** Whether rows of this shape are whole blocks, as GGUF requires. */
export function fitsRows({ blockSize }: GgmlType, shape: readonly number[]): boolean {
  return (shape.at(-1) ?? 1) % blockSize === 0;
}

/** Why rows of this shape cannot have the type. */
export function describeMisfit({ name, blockSize }: GgmlType, shape: readonly number[]): string {
  return `${name} needs rows in multiples of ${blockSize}, not ${shape.at(-1) ?? 1}`;
}

/** The bytes that a tensor of this shape takes. */
export function ggmlByteLength(type: GgmlType, shape: readonly number[]): number {
  return countOf(shape) / type.blockSize * type.blockBytes;
}
