/** Finds host names in text, matches them against URLs, and tells private ones from public ones. */
import ipaddr from "ipaddr.js";
import type { Skill } from "../../skill/skill.ts";

const URL_HOST = /\bhttps?:\/\/(?:[^\s/@]{0,200}@)?(\[[\da-f:.]+\]|[\p{L}\p{N}._-]+)/giu;
// Only familiar endings count, because notes.md, run.sh and main.py are valid host names too.
const BARE_HOST =
  /(?<![\w@./\\-])(?:[a-z\d-]{1,63}\.){1,8}(?:com|org|net|edu|gov|int|io|dev|info|co|uk|eu|de|fr|nl|ca|au|jp)(?![\w@-]|\.\w)/gi;
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const LOCAL_NAME = /(^|\.)(localhost|local|internal|home\.arpa)$/;

/** The host with no final dot and no brackets. The URL parser has already undone forms such as 0x7f.1. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/\.+$/, "").replace(/^\[(.*)\]$/, "$1");
}

/** `pattern` is a host or a URL. It may start with `*.`, and a port limits it to that port. */
export function matchesHost(pattern: string, url: URL): boolean {
  const text = pattern.trim().replace(/^https?:\/\//i, "").replace(/\/.*/, "");
  const authority = ipaddr.IPv6.isValid(text) ? `[${text}]` : text;
  const wanted = URL.parse(`http://${authority.replace(/^\*\./, "")}`);
  if (!wanted) return false;
  const port = /:(\d+)$/.exec(authority)?.[1];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  if (authority.startsWith("*.")) return hostOf(url).endsWith(`.${hostOf(wanted)}`);
  return hostOf(url) === hostOf(wanted);
}

/** Whether an address or a name is plainly not on the public internet. */
export function isPrivateHost(host: string): boolean {
  if (!ipaddr.isValid(host)) return !host.includes(".") || LOCAL_NAME.test(host);
  const address = ipaddr.process(host);
  // On an IPv6-only network, every IPv4 host appears behind the NAT64 prefix.
  if (address.range() === "rfc6052") return isPrivateHost(address.toByteArray().slice(-4).join("."));
  return address.range() !== "unicast" || (address.kind() === "ipv6" && !address.match(GLOBAL_IPV6));
}

function hostsInUrls(text: string): string[] {
  return [...text.matchAll(URL_HOST)].map(([, host]) => host!.toLowerCase().replace(/\.$/, ""));
}

export function hostsInPrompt(text: string): string[] {
  return [...hostsInUrls(text), ...text.match(BARE_HOST) ?? []];
}

export function hostsOfSkill(skill: Skill): string[] {
  return [...new Set([...skill.hosts, ...hostsInUrls(skill.body)])];
}
