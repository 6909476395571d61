const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
/** Scripts inherit the list, and not every program reads a range. */
const LOOPBACK = "localhost,127.0.0.1,127.0.0.0/8,::1,0.0.0.0";

function read(name: string): string | undefined {
  return Deno.env.get(name) || Deno.env.get(name.toLowerCase());
}

/**
 * A proxy cannot reach this machine's loopback, and should not see what is sent there. Deno has no option
 * for that: it reads NO_PROXY, once, at the first request.
 */
export function keepLoopbackDirect(): void {
  const exempt = read("NO_PROXY");
  if (!PROXY_VARIABLES.some(read) || exempt === "*" || exempt?.endsWith(LOOPBACK)) return;
  Deno.env.set("NO_PROXY", exempt ? `${exempt},${LOOPBACK}` : LOOPBACK);
}
