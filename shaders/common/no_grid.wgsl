// The float formats have no levels.

// part decode
const SCALED = false;

fn prepareGrid(thread: u32, threads: u32) {}

// part encode
fn prepareGrid(thread: u32, threads: u32) {}
