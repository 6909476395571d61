import { delimiter, join } from "node:path";
import { AGENT, PROJECT, runsSource } from "./cli.js";

const CLIENT = [Deno.execPath(), "run", "-A", "--no-config", join(PROJECT, "tests/support/relay_client.js")];

/** Gives a `PATH` on which a shell finds `agent`. That command reads no stdin. Use with `await using`. */
export function agentOnPath(space) {
  const relay = runsSource() ? relayTo(space) : undefined;
  const words = relay ? [...CLIENT, `http://127.0.0.1:${relay.addr.port}`] : AGENT;
  space.write({ "../bin/agent": `#!/bin/sh\nexec ${words.map((word) => `'${word}'`).join(" ")} "$@"\n` });
  space.makeExecutable("../bin/agent");
  return {
    PATH: join(space.root, "bin") + delimiter + space.env.PATH,
    [Symbol.asyncDispose]: () => relay?.shutdown(),
  };
}

/** A server that passes a shell's commands to `space.agent`, which need not load the source for each. */
function relayTo(space) {
  return Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { args, ...options } = await request.json();
    return Response.json(await space.agent(args, options));
  });
}
