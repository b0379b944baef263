// The entry point of a kernel that treats values one by one. It calls `visit` for each position
// below `params.count`. A thread takes 4 positions, 256 apart.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let first = (params.firstWorkgroup + group.x) * 1024u + thread;
  for (var i = first; i < min(first + 1024u, params.count); i += 256u) { visit(i); }
}
