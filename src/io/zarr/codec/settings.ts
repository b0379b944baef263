// The codec's configuration in an array's metadata, and what it means for that array's chunks.

import { type CompressMode, MODE_NAMES } from "../../../bounded/header.ts";
import { movesOnSecondTrip } from "../../../bounded/modes.ts";
import { F16, F32, F64, type FloatType } from "../../../tensors/float_types.ts";
import type { Loss } from "../../dataset/types.ts";
import { castTo, type ElementType } from "../../elements.ts";
import { typeOfDataType } from "../data_types.ts";

/** The codec's name in an array's metadata. */
export const CODEC_NAME = "fewbits";

/** The `configuration` of the codec. Give one of the two bounds. All of it speaks of stored values. */
export interface CodecConfiguration {
  /** |x − x′| ≤ abs. Zero is lossless. */
  abs?: number;
  /** |x − x′| ≤ pointwise_rel · |x|. For floats only. */
  pointwise_rel?: number;
  /** Default: `"small"`. */
  mode?: CompressMode;
  /** Values that stay exact, and that no other becomes. Default: those that look like fills. */
  fills?: readonly number[];
  /** Values below it stay exact, and no other falls below it. */
  valid_min?: number;
  /** Values above it stay exact, and no other rises above it. */
  valid_max?: number;
  /** Whether signed integers hold unsigned ones, as NetCDF's `_Unsigned` says. Default: false. */
  unsigned?: boolean;
}

/** What a Zarr library tells a codec about its chunks. */
export interface ChunkSpec {
  /** Zarr's name for the type, such as `"float32"`. */
  dataType: string;
  /** The shape of every chunk, even of one that reaches past the array's end. */
  shape: readonly number[];
  /** The array's `fill_value`. */
  fillValue?: unknown;
}

/** All that decides how a chunk is coded. */
export interface Settings {
  /** The type to view the values as. */
  type: ElementType;
  /** The float type that holds them in a stream. */
  floats: FloatType;
  /** At least one axis. */
  shape: readonly number[];
  mode: CompressMode;
  bound: { abs: number } | { pointwiseRel: number };
  isLossless: boolean;
  /** Finite values of `type`. */
  fills: readonly number[];
  /** Whether the configuration is silent about fills, so that the values may hold others. */
  guessesFills: boolean;
  validRange: readonly [least: number, greatest: number];
}

/** The types that the codec takes, and the float type that holds each exactly. */
const FLOATS: Partial<Record<string, FloatType>> = {
  f16: F16,
  f32: F32,
  f64: F64,
  i8: F32,
  u8: F32,
  i16: F32,
  u16: F32,
  i32: F64,
  u32: F64,
};

const isBound = (value: unknown): boolean => Number.isFinite(value) && value as number >= 0;

/** For each key, a test of its value and the words for what passes. */
const KEYS: Record<keyof CodecConfiguration, [test: (value: unknown) => boolean, string]> = {
  abs: [isBound, "a finite number, 0 or more"],
  pointwise_rel: [isBound, "a finite number, 0 or more"],
  mode: [(value) => MODE_NAMES.includes(value as CompressMode), `one of ${MODE_NAMES.join(", ")}`],
  fills: [(value) => Array.isArray(value) && value.every(Number.isFinite), "finite numbers"],
  valid_min: [Number.isFinite, "a finite number"],
  valid_max: [Number.isFinite, "a finite number"],
  unsigned: [(value) => typeof value === "boolean", "true or false"],
};

/** Whether the codec can store values of `type`. */
export function codecTakes(type: string): boolean {
  return Object.hasOwn(FLOATS, type);
}

/** The configuration that keeps a variable of `type` within its `loss`, or exact without one. */
export function configurationFor(
  type: string,
  mode: CompressMode,
  loss: Loss | undefined,
): CodecConfiguration {
  if (!loss) return { abs: 0, mode };
  const [least, greatest] = loss.validRange?.map(Number) ?? [];
  return {
    ..."abs" in loss.bound ? loss.bound : { pointwise_rel: loss.bound.pointwiseRel },
    mode,
    fills: loss.fills.map(Number).filter(Number.isFinite),
    ...Number.isFinite(least) && { valid_min: least },
    ...Number.isFinite(greatest) && { valid_max: greatest },
    ...loss.type !== type && { unsigned: true },
  };
}

/** Checks a configuration against the chunks that it is for. */
export function settingsOf(configuration: CodecConfiguration, spec: ChunkSpec): Settings {
  checkConfiguration(configuration);
  const { abs, pointwise_rel: pointwiseRel, mode = "small", fills, unsigned } = configuration;
  const stored = typeOfDataType(spec.dataType) ?? "";
  const floats = FLOATS[stored];
  if (!floats) {
    throw refusal(`it takes floats, and integers of up to 32 bits, but not ${spec.dataType}`);
  }
  const type = (unsigned ? stored.replace(/^i/, "u") : stored) as ElementType;
  const isInteger = type !== floats.name;
  if (isInteger && pointwiseRel) throw refusal(`${spec.dataType} takes abs, not pointwise_rel`);
  const most = isInteger ? Math.floor(abs ?? 0) : abs ?? 0;
  // Zarr's default of 0 marks no missing data. But a mode that refuses old values must not make
  // any look unwritten.
  const { fillValue } = spec;
  const isKept = typeof fillValue === "number" && (fillValue !== 0 || movesOnSecondTrip(mode));
  const unwritten = isKept ? [fillValue] : [];
  return {
    type,
    floats,
    shape: spec.shape.length > 0 ? spec.shape : [1],
    mode,
    bound: pointwiseRel ? { pointwiseRel } : { abs: most },
    isLossless: !pointwiseRel && most === 0,
    fills: [...fills ?? [], ...unwritten].map((fill) => Number(castTo(type, fill)))
      .filter(Number.isFinite),
    guessesFills: fills === undefined,
    validRange: [configuration.valid_min ?? -Infinity, configuration.valid_max ?? Infinity],
  };
}

function checkConfiguration(configuration: CodecConfiguration): void {
  for (const [key, value] of Object.entries(configuration)) {
    if (key === "rel") {
      throw refusal("a chunk does not know the array's range, so give abs = rel · (max − min)");
    }
    if (!Object.hasOwn(KEYS, key)) {
      throw refusal(`it has no setting "${key}". Its settings are ${Object.keys(KEYS).join(", ")}`);
    }
    const [passes, wanted] = KEYS[key as keyof CodecConfiguration];
    if (value === undefined || passes(value)) continue;
    throw refusal(`${key} must be ${wanted}, not ${JSON.stringify(value)}`);
  }
  if ((configuration.abs === undefined) === (configuration.pointwise_rel === undefined)) {
    throw refusal("give exactly one of abs and pointwise_rel");
  }
}

function refusal(cause: string): TypeError {
  return new TypeError(`Cannot use the fewbits codec: ${cause}`);
}
