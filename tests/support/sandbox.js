import { requireConfinement } from "../../src/tools/confine/confinement.ts";

const works = Deno.build.os === "linux" &&
  await requireConfinement(Deno.env.toObject()).then(() => true, () => false);

/** A test that needs bubblewrap. Without it the test is skipped, but fails under `.ci/run`, which sets REQUIRE_SANDBOX. */
export function sandboxTest(name, fn) {
  Deno.test({ name, fn, ignore: !works && !Deno.env.has("REQUIRE_SANDBOX") });
}
