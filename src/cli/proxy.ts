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
  if (!PROXY_VARIABLES.some(read) || exempt?.endsWith(LOOPBACK)) return;
  if (exempt !== "*") return Deno.env.set("NO_PROXY", exempt ? `${exempt},${LOOPBACK}` : LOOPBACK);
  // Deno's "*" leaves out IP addresses, and curl's works only alone. Having no proxy means the same to both.
  for (const name of PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()])) Deno.env.delete(name);
}
