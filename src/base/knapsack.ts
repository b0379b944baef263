// The multiple-choice knapsack: one option from each group, for the least error within a size.

/** One way to store one tensor. */
export interface Option {
  readonly bytes: number;
  readonly error: number;
}

/** A choice for the groups so far. `spent` counts the bytes beyond their smallest options. */
interface Choice<T> {
  readonly spent: number;
  readonly error: number;
  /** The latest option taken, which overrides any that its group has in `before`. */
  readonly option?: T;
  readonly group?: number;
  readonly before?: Choice<T>;
}

/** A move from one option of a group to a larger one. */
interface Upgrade<T> {
  readonly group: number;
  readonly option: T;
  readonly bytes: number;
  /** The error that it removes. */
  readonly gain: number;
}

/** Choices closer in size than this fraction of the spare bytes count as equally large. */
const RESOLUTION = 2 ** -14;
/** How many groups are searched in full, which takes up to 1 / RESOLUTION choices for each. */
const SEARCHED_GROUPS = 256;

/** The size of a group's smallest option. */
export function leastBytes(options: readonly Pick<Option, "bytes">[]): number {
  return Math.min(...options.map(({ bytes }) => bytes));
}

/**
 * Chooses by dynamic programming over sizes. `spare` is what may be spent beyond the smallest
 * option of every group. It is never exceeded, and the choice is at least as good as any that
 * leaves `RESOLUTION` of it unspent per group.
 *
 * Past `SEARCHED_GROUPS`, the groups whose options differ least in size are upgraded greedily,
 * which costs at most one upgrade of one of them.
 */
export function cheapestChoice<T extends Option>(groups: readonly T[][], spare: number): T[] {
  const spans = groups.map((options) =>
    Math.max(...options.map(({ bytes }) => bytes)) - leastBytes(options)
  );
  const bySpan = [...groups.keys()].sort((a, b) => spans[b] - spans[a]);
  const upgrades = bySpan.slice(SEARCHED_GROUPS).flatMap((group) =>
    upgradesOf(group, groups[group])
  );
  let front = greedyFront(upgrades, spare);
  for (const group of bySpan.slice(0, SEARCHED_GROUPS)) {
    front = extend(front, group, groups[group], spare);
  }
  const chosen = new Map<number, T>();
  for (let choice = front.at(-1)!; choice.before; choice = choice.before) {
    if (!chosen.has(choice.group!)) chosen.set(choice.group!, choice.option!);
  }
  return groups.map((options, group) => chosen.get(group) ?? bySize(options)[0]);
}

function bySize<T extends Option>(options: readonly T[]): T[] {
  return options.toSorted((a, b) => a.bytes - b.bytes || a.error - b.error);
}

/** The steps along the lower convex hull of a group, each of which gains less per byte. */
function upgradesOf<T extends Option>(group: number, options: readonly T[]): Upgrade<T>[] {
  const upgrades: Upgrade<T>[] = [];
  for (let from = bySize(options)[0];;) {
    const { bytes, error } = from;
    const [best] = options
      .map((option) => ({ group, option, bytes: option.bytes - bytes, gain: error - option.error }))
      .filter(({ bytes, gain }) => bytes > 0 && gain > 0)
      .sort(byGainPerByte);
    if (!best) return upgrades;
    upgrades.push(best);
    from = best.option;
  }
}

function byGainPerByte<T>(a: Upgrade<T>, b: Upgrade<T>): number {
  return b.gain / b.bytes - a.gain / a.bytes;
}

/** The choices that take the best upgrades: none, one, two and so on, as far as they fit. */
function greedyFront<T>(upgrades: Upgrade<T>[], spare: number): Choice<T>[] {
  const front: Choice<T>[] = [{ spent: 0, error: 0 }];
  for (const { group, option, bytes, gain } of upgrades.sort(byGainPerByte)) {
    const before = front.at(-1)!;
    const spent = before.spent + bytes;
    if (spent > spare) break;
    front.push({ spent, error: before.error - gain, option, group, before });
  }
  return front;
}

/** The choices with one more group, of which each is larger and has less error than the last. */
function extend<T extends Option>(
  front: readonly Choice<T>[],
  group: number,
  options: readonly T[],
  spare: number,
): Choice<T>[] {
  const slotBytes = Math.max(1, spare * RESOLUTION);
  const least = leastBytes(options);
  const slots = new Array<Choice<T>>(1 / RESOLUTION + 1);
  for (const before of front) {
    for (const option of options) {
      const spent = before.spent + option.bytes - least;
      const error = before.error + option.error;
      const slot = Math.ceil(spent / slotBytes);
      if (spent > spare || slots[slot]?.error <= error) continue;
      slots[slot] = { spent, error, option, group, before };
    }
  }
  const extended: Choice<T>[] = [];
  slots.forEach((choice) => {
    if (extended.length === 0 || choice.error < extended.at(-1)!.error) extended.push(choice);
  });
  return extended;
}
