// What both coders know of the parts of a stream. A dispatch handles one plane of a batch of chunks.

const PLANES = (VALUE_BITS + 31u) / 32u;
// The index of the first kind of hole. No index of a plane is lower.
const FIRST_HOLE = select(0x80000000u, 0xffff8000u, VALUE_BITS == 16u);
const INDEXES_PER_WORD = select(1u, 2u, VALUE_BITS == 16u);

fn partOf(chunk: u32) -> u32 { return chunk * PLANES + params.plane; }

// The length of a part that stores `count` indexes plainly. A coded part is always shorter.
fn plainWords(count: u32) -> u32 { return (count + INDEXES_PER_WORD - 1u) / INDEXES_PER_WORD; }

// Index `i` of a plain part, from the word that holds it.
fn plainIndex(stored: u32, i: u32) -> u32 {
  if (INDEXES_PER_WORD == 1u) { return stored; }
  return u32(i32(stored << (16u - 16u * (i % 2u))) >> 16u);
}

// Which kind of hole an index is, counting from 1, or 0 if it is none.
fn holeKind(index: u32) -> u32 { return select(0u, index - FIRST_HOLE + 1u, index - FIRST_HOLE < 5u); }

fn zigzag(value: u32) -> u32 { return (value << 1u) ^ u32(i32(value) >> 31u); }
fn unzigzag(folded: u32) -> u32 { return (folded >> 1u) ^ (0u - (folded & 1u)); }
