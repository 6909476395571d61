import { requireSandbox } from "../../src/process/sandbox/sandbox.ts";

const works = Deno.build.os === "linux" &&
  await requireSandbox(Deno.env.toObject()).then(() => true, () => false);

/** A test that needs bubblewrap. Without it the test is skipped, but fails under `.ci/run`, which sets REQUIRE_SANDBOX. */
export function sandboxTest(name, fn) {
  Deno.test({ name, fn, ignore: !works && !Deno.env.has("REQUIRE_SANDBOX") });
}
