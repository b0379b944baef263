// What all coders know of the packets of a stream. A dispatch handles one limb of a batch of
// chunks.

struct Limb {
  limb: u32,
  limbs: u32,
  // The index of the first kind of hole. No index of the limb is lower.
  firstHole: u32,
  // 1 if a plain packet has two indexes to a word, and otherwise 0.
  paired: u32,
}

@group(0) @binding(7) var<uniform> coded: Limb;

fn packetOf(chunk: u32) -> u32 { return chunk * coded.limbs + coded.limb; }

// The length of a packet that stores `count` indexes plainly. A coded packet is always shorter.
fn plainWords(count: u32) -> u32 { return (count + coded.paired) >> coded.paired; }

// Index `i` of a plain packet, from the word that holds it.
fn plainIndex(stored: u32, i: u32) -> u32 {
  return select(stored, u32(i32(stored << (16u - 16u * (i % 2u))) >> 16u), coded.paired == 1u);
}

// Which kind of hole an index is, counting from 1, or 0 if it is none.
fn holeKind(index: u32) -> u32 {
  return select(0u, index - coded.firstHole + 1u, index - coded.firstHole < 5u);
}

fn zigzag(value: u32) -> u32 { return (value << 1u) ^ u32(i32(value) >> 31u); }
fn unzigzag(folded: u32) -> u32 { return (folded >> 1u) ^ (0u - (folded & 1u)); }
