/** How each operating system is told to confine a program: by bubblewrap on Linux, and by Seatbelt on macOS. */
import { isInside, statOrNothing } from "../../support/files.ts";
import { Child, type Launch } from "../child.ts";
import { accessTo, type Rule } from "./view.ts";

interface System {
  /** The folders of the system's own programs and their data, which are readable. */
  folders: string[];
  /** The advice to show when the sandbox fails to start. */
  remedy: string;
  /** Sets up what all the commands of one task share. */
  open(setting: Setting): Wrapper | Promise<Wrapper>;
}

interface Setting {
  /** The path of a program of the system. Throws if there is none. */
  find(program: string): string;
  workingFolder: string;
  temporaryFolder: string;
  blankFile: string;
}

export interface Wrapper {
  /** The command line that wraps a command. `links` maps paths with symlinks to their real paths. */
  prefix(rules: Rule[], links: ReadonlyMap<string, string>): Pick<Launch, "command" | "args">;
  close?(): Promise<unknown>;
}

/** Ubuntu's AppArmor lets bwrap make a user namespace, and then denies it what it needs in there. */
export function appArmorAdvice(printed: string): string | undefined {
  if (!/bwrap: (loopback: Failed RTM_NEW|setting up uid map: Permission denied)/.test(printed)) return;
  return "AppArmor restricts user namespaces on Ubuntu 24.04 and later. Load its profile for bwrap: " +
    '"sudo apt install apparmor-profiles && ' +
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && " +
    'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict".';
}

/** The capabilities are dropped because root could otherwise undo the mounts. */
const NAMESPACES = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"];

/** Only what the rules open is mounted, so the sockets under /run and /tmp are out of reach too. */
const BUBBLEWRAP: System = {
  folders: [
    ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/snap", "/nix/store"],
    ...["/var/cache/fontconfig", "/var/spool/libreoffice"],
    ...["libreoffice", "texmf", "ghostscript"].map((name) => `/var/lib/${name}`),
  ],
  remedy: 'Install bubblewrap, as with "apt install bubblewrap" or "dnf install bubblewrap", and allow ' +
    "unprivileged user namespaces. A container may have to be started with permission to make them.",
  async open(setting) {
    const [bwrap, nsenter] = [setting.find("bwrap"), setting.find("nsenter")];
    // The commands of a task share one empty network, so that one can reach a server that another started.
    // The holder process keeps that network alive, and prints its PID for nsenter.
    const emptyNetwork = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/"];
    const hold = ["/bin/sh", "-c", "echo $$; read line"];
    const holder = new Child({ command: bwrap, args: [...emptyNetwork, ...hold], env: {} }, "/");
    const reader = holder.stdout.getReader();
    const pid = new TextDecoder().decode((await reader.read()).value).trim();
    await reader.cancel();
    const close = (): Promise<unknown> => Promise.allSettled([holder.kill(), holder.stderr.ended]);
    if (!/^\d+$/.test(pid)) {
      await close();
      throw new Error(holder.stderr.take().trim() || "bwrap did not start.");
    }
    let hasEnded = false;
    holder.exited.then(() => hasEnded = true);
    const enter = ["--target", pid, "--user", "--net", "--preserve-credentials", bwrap, ...NAMESPACES];
    return {
      close,
      prefix(rules, links) {
        // The holder's PID may have been reused by a process on the real network.
        if (hasEnded) throw new Error("The sandbox was ended from outside.");
        return { command: nsenter, args: [...enter, ...mounts(rules, links, setting), "--"] };
      },
    };
  },
};

function mounts(rules: Rule[], links: ReadonlyMap<string, string>, setting: Setting): string[] {
  const { workingFolder, temporaryFolder, blankFile } = setting;
  const missingLinks = [...links].filter(([path]) => accessTo(path, rules) === "none");
  // The parents of a mount under /tmp are made read-only. Otherwise a write there would succeed and be lost.
  const mounted = [...rules.map(({ path }) => path), ...missingLinks.map(([path]) => path)];
  const leading = [...new Set(mounted.flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path) ?? []))]
    .filter((path) => accessTo(path, rules) === "none" && !rules.some((rule) => rule.path === path));
  const closed = rules.filter(({ access }) => access === "none").map(({ path }) => path);
  const hidden = closed.filter((path) => statOrNothing(path)?.isDirectory);
  const mount = ({ path, access }: Rule): string[] => {
    if (hidden.includes(path)) return ["--tmpfs", path];
    const source = { write: path, read: path, blank: blankFile, none: "/dev/null" }[access];
    return [access === "write" ? "--bind-try" : "--ro-bind-try", source, path];
  };
  const isBelowLink = (path: string): boolean =>
    missingLinks.some(([other]) => other !== path && isInside(other, path));
  return [
    ...["--proc", "/proc", "--dev", "/dev", "--bind", temporaryFolder, "/tmp"],
    ...leading.flatMap((path) => ["--tmpfs", path]),
    ...rules.flatMap(mount),
    ...missingLinks.flatMap(([path, real]) => isBelowLink(path) ? [] : ["--symlink", real, path]),
    ...[...hidden, ...leading, "/"].flatMap((path) => ["--remount-ro", path]),
    ...["--chdir", workingFolder],
  ];
}

/** Everything else is refused, including loopback and the services that could start a program outside. */
const SEATBELT_BASE = `(version 1)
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

/** Paths are passed as parameters, so that a file name cannot inject rules into the profile. */
export function seatbeltArguments(rules: Rule[]): string[] {
  const clauses = rules.map(({ access }, index) => CLAUSES[access](`(subpath (param "P${index}"))`));
  // Rules match by path, so renaming a parent folder must be denied or it would expose a hidden file.
  const pins = rules.map((_, index) => `(deny file-write-unlink (path-ancestors (param "P${index}")))`);
  const profile = [SEATBELT_BASE, ...clauses, ...pins].join("\n");
  return [...rules.map(({ path }, index) => `-DP${index}=${path}`), "-p", profile, "--"];
}

const SEATBELT: System = {
  folders: [
    ...["/usr", "/bin", "/sbin", "/opt", "/System/Library", "/System/Cryptexes", "/Library", "/Applications"],
    ...["/etc", "/var/db/timezone", "/var/db/dyld", "/var/select", "/nix/store"],
  ],
  remedy: "sandbox-exec comes with macOS, but cannot run inside another sandbox.",
  open: () => ({ prefix: (rules) => ({ command: "/usr/bin/sandbox-exec", args: seatbeltArguments(rules) }) }),
};

export const SYSTEMS: Record<string, System | undefined> = { linux: BUBBLEWRAP, darwin: SEATBELT };
