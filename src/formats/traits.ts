// What a format must supply. There are two kinds: those whose blocks hold their own scales, as
// ggml's do, and those that keep codes and scales in separate planes. Either says how its scales are
// chosen and where its codes lie. None rounds: src/quantize does that for all of them.

import type { Constants } from "../gpu/wgsl.ts";
import type { Lattice } from "./lattice/lattice.ts";
import type { Levels } from "./levels.ts";
import type { FormatFamily, QuantizedTensor, ResolvedFormat } from "./types.ts";

/** What an encoder is to minimise, and how hard it should try. */
export interface Goal {
  /** Whether to run the long search after the default one. */
  readonly best: boolean;
  /** With `best`, a positive weight for each value's squared error. Otherwise they count alike. */
  readonly importance?: Float32Array;
}

/** The goal for one block. */
export interface BlockGoal extends Goal {
  /** How many of its values are not padding. */
  readonly length: number;
}

interface CommonTraits {
  readonly format: ResolvedFormat;
  readonly family: FormatFamily;
  /** Its file in shaders/formats, which has the sections `decode` and `encode`. */
  readonly shader: string;
  /** The constants that its WGSL needs beyond those of its levels and layout. */
  readonly constants?: Constants;
  /** The levels that codes stand for. The float formats have none. */
  readonly levels?: Levels | Lattice;
  /** The run of values with one scale and offset, 16 or 32. One thread encodes one group. */
  readonly groupSize: number;
  /** Whether a value is `scale·level + offset`, not just `scale·level`. */
  readonly hasOffset: boolean;
  /** Whether it is too coarse to be of use in a model unless the columns are weighted. */
  readonly needsImportance?: boolean;
}

/** How the values under one scale relate to their levels: value = scale·level + offset. */
export interface Scaling {
  readonly scale: number;
  readonly offset: number;
  /** What a group adds to the points of a lattice. */
  readonly shift?: number;
  /** Where a value falls among the levels, computed as the owner does, to match its bytes. */
  readonly ownersPosition?: (value: number) => number;
}

/** An array of small unsigned integers, scattered over a block. */
export interface BitField {
  get(block: DataView, index: number): number;
  /** Writes into bits that are still zero. */
  set(block: DataView, index: number, value: number): void;
}

/** A format whose rows are sequences of self-contained blocks. */
interface GgmlTraits extends CommonTraits {
  readonly kind: "blocks";
  /** Its `ggml_type`, which is also its type in a GGUF file, if ggml has it. */
  readonly ggmlType?: number;
  readonly blockSize: number;
  readonly blockBytes: number;
  /** Fills `values` from whole blocks. */
  decode(bytes: Uint8Array, values: Float32Array): void;
}

/** A float format, whose block is one value. With no scales and no codes, it converts in one step. */
export interface FloatTraits extends GgmlTraits {
  readonly levels?: undefined;
  encode(values: Float32Array, bytes: Uint8Array): void;
}

/** A format whose blocks hold scales and codes. */
export interface BlockTraits<Kind extends Levels | Lattice = Levels> extends GgmlTraits {
  readonly levels: Kind;
  readonly codes: BitField;
  /** The largest magnitude that it takes, if its scales have no infinity to mark an overflow. */
  readonly largest?: number;
  /** The scaling that a block has stored for one of its groups. */
  scalingOf(block: DataView, group: number): Scaling;
  /**
   * Chooses the scales for `values`, and stores them in a zeroed block. One too large to store
   * becomes an infinity. If they come from the owner's rule, it returns the owner's arithmetic.
   */
  chooseScales(
    values: Float32Array,
    block: DataView,
    goal: BlockGoal,
  ): Scaling["ownersPosition"] | void;
}

/** A format whose codes are points of a lattice. */
export type LatticeTraits = BlockTraits<Lattice>;

/** One block's scale, and the code that stands for zero if the format stores that per block. */
export interface PlanarScaling {
  readonly scale: number;
  readonly zero: number;
}

/** The members of a quantized tensor that hold its scales. */
export type ScalePlanes = Omit<QuantizedTensor, "format" | "shape" | "data">;

/** How many blocks a tensor has, as a matrix. Blocks that cross rows count as one row. */
export interface BlockCounts {
  readonly rows: number;
  readonly perRow: number;
}

/** A format of densely packed codes, with its scales apart. */
export interface PlanarStorage extends CommonTraits {
  readonly kind: "planes";
  readonly levels: Levels;
  readonly bits: number;
  /** Infinite if each row is one block. Absent if there are no scales. */
  readonly blockSize?: number;
  /** Whether codes and blocks run on across rows. If not, rows are padded to whole words. */
  readonly crossesRows: boolean;
  /** Whether the first of two 4-bit codes takes the high half of the byte. */
  readonly highNibbleFirst: boolean;
  /** Whether each block has a zero point of its own. */
  readonly hasZeros: boolean;
  /** Scale planes of the right types and lengths, as `[class, length]`. */
  planeShapes(blocks: BlockCounts): PlaneShapes;
  /** The words of each block (see planar/scale_words.ts) from the stored planes. */
  readScales(planes: ScalePlanes, blocks: BlockCounts): Uint32Array;
  /** The reverse of `readScales`. */
  writeScales(words: Uint32Array, blocks: BlockCounts): ScalePlanes;
}

/** Such a format that can be quantized to. */
export interface PlanarTraits extends PlanarStorage {
  /** How many families of candidates the search tries. */
  readonly variants: number;
  /** The default scaling of a block whose values lie in `[low, high]`, where `low ≤ 0 ≤ high`. */
  firstScaling(low: number, high: number): PlanarScaling;
  /** A candidate for the search: that of `variant`, with its scale multiplied by `factor`. */
  candidate(low: number, high: number, variant: number, factor: number): PlanarScaling;
  /** The nearest scale that can be stored. */
  storable(scale: number): number;
  /** `value` in units of `scale`, rounded as the format's owner does it. */
  normalise(value: number, scale: number): number;
}

/** The class and length of each array that a format stores beside `data`. */
export type PlaneShapes = Partial<
  Record<
    "scales" | "zeros" | "shifts" | "nestedScales",
    [
      type: Float32ArrayConstructor | Float16ArrayConstructor | Uint8ArrayConstructor,
      length: number,
    ]
  >
>;

/** A format with its parameters settled. */
export type Traits = FloatTraits | BlockTraits | LatticeTraits | PlanarStorage;
