// Preloaded into the program: the first write to a path that matches DIE_IN_WRITE stops half-way, with a kill.
const { writeFileSync } = Deno;
const doomed = new RegExp(Deno.env.get("DIE_IN_WRITE"));

Deno.writeFileSync = (path, bytes, options) => {
  if (!doomed.test(path)) return writeFileSync(path, bytes, options);
  writeFileSync(path, bytes.subarray(0, bytes.length / 2), options);
  Deno.kill(Deno.pid, "SIGKILL");
};
