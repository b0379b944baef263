// The float formats have no levels.

// section decode
const SCALED = false;

fn prepareLevels(thread: u32, threads: u32) {}

// section encode
fn prepareLevels(thread: u32, threads: u32) {}
