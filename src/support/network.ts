/** Sets whose certificates a request trusts, and says why a request got no response. */
import { messageOf, orNothing } from "./errors.ts";

const PEM_BLOCK = /-----BEGIN ([\w ]+)-----[\sA-Za-z\d+/=]*-----END \1-----/g;

/**
 * Deno trusts only Mozilla's list unless it is told otherwise, and a company adds its own authority to the system's.
 * Deno reads the setting once, at the first request.
 */
export function trustSystemAuthorities(env: Deno.Env): void {
  const file = env.get("SSL_CERT_FILE");
  // If that file is missing or damaged, the system's store fails every request, even one without TLS.
  const text = file === undefined ? "" : orNothing(() => Deno.readTextFileSync(file));
  const canLoad = text !== undefined && !text.replace(PEM_BLOCK, "").includes("-----BEGIN");
  if (canLoad && !env.get("DENO_TLS_CA_STORE")) env.set("DENO_TLS_CA_STORE", "mozilla,system");
}

/** The innermost cause, since the outer one may say only "fetch failed". */
export function networkReason(error: unknown): string {
  if (error instanceof Error && error.cause) return networkReason(error.cause);
  return messageOf(error).replace(/^error sending request .*?\): (client error \(\w+\): )?/, "");
}

/** Empty unless `reason` is that a certificate was refused. */
export function certificateAdvice(reason: string): string {
  if (!reason.includes("invalid peer certificate")) return "";
  return /UnknownIssuer|BadSignature/.test(reason)
    ? "Add its certificate's authority to the system's store, or export SSL_CERT_FILE with the path of its PEM file."
    : "Its certificate must be in date, be for this host, and be signed by an authority, not by itself.";
}
