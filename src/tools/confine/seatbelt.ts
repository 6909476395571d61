import type { Rule } from "./rules.ts";
import type { System } from "./system.ts";

/** All else is refused: the network, loopback included, and the services that could start a program outside. */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.fonts"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))`;

const CLAUSES: Record<Rule["access"], (filter: string) => string> = {
  write: (filter) => `(allow file-read* file-write* ${filter})`,
  read: (filter) => `(allow file-read* ${filter}) (deny file-write* ${filter})`,
  blank: (filter) => CLAUSES.none(filter),
  none: (filter) => `(deny file-read* file-write* ${filter})`,
};

/** Paths are parameters, so that no name can be read as a part of the profile. */
export function seatbeltArguments(rules: Rule[]): string[] {
  const clauses = rules.map(({ access }, index) => CLAUSES[access](`(subpath (param "P${index}"))`));
  // Rules go by path, so a folder that holds a closed file must keep its name.
  const pins = rules.map((_, index) => `(deny file-write-unlink (path-ancestors (param "P${index}")))`);
  return [
    ...rules.map(({ path }, index) => `-DP${index}=${path}`),
    ...["-p", [BASE, ...clauses, ...pins].join("\n"), "--"],
  ];
}

/** macOS. */
export const SEATBELT: System = {
  folders: [
    ...["/usr", "/bin", "/sbin", "/opt", "/System/Library", "/System/Cryptexes", "/Library", "/Applications"],
    ...["/etc", "/var/db/timezone", "/var/db/dyld", "/var/select", "/nix/store"],
  ],
  remedy: "sandbox-exec comes with macOS, but cannot run inside another sandbox.",
  open: () =>
    Promise.resolve({
      prefix: (rules) => ({ command: "/usr/bin/sandbox-exec", args: seatbeltArguments(rules) }),
      close: () => Promise.resolve(),
    }),
};
