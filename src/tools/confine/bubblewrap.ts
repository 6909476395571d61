import { isInside, statOrNothing } from "../../support/files.ts";
import { startGroup } from "../process/group.ts";
import { Output } from "../process/output.ts";
import { accessTo, type Rule } from "./rules.ts";
import type { Setting, System } from "./system.ts";

/** As root, a program would otherwise keep the power to take the mounts away. */
const APART = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"];

/** Linux. Only what the rules open is mounted, so the sockets under /run and /tmp are out of reach too. */
export const BUBBLEWRAP: System = {
  folders: [
    ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/snap", "/nix/store"],
    ...["/var/cache/fontconfig", "/var/spool/libreoffice"],
    ...["libreoffice", "texmf", "ghostscript"].map((name) => `/var/lib/${name}`),
  ],
  remedy: 'Install bubblewrap, as with "apt install bubblewrap" or "dnf install bubblewrap", and allow ' +
    "unprivileged user namespaces. A container may have to be started with leave to make them.",
  async open(setting) {
    const [bwrap, nsenter] = [setting.find("bwrap"), setting.find("nsenter")];
    // The commands of a task share one empty network, so that one can reach a server that another started.
    const hold = [
      "--unshare-user",
      "--unshare-net",
      "--dev-bind",
      "/",
      "/",
      "/bin/sh",
      "-c",
      "echo $$; read line",
    ];
    const { child, end } = startGroup({ command: bwrap, args: hold, env: {} }, "/");
    const [errors, reader] = [new Output(child.stderr), child.stdout.getReader()];
    const pid = new TextDecoder().decode((await reader.read()).value).trim();
    await reader.cancel();
    const close = (): Promise<unknown> => Promise.allSettled([end(), child.stdin.close(), errors.ended]);
    if (!/^\d+$/.test(pid)) {
      await close();
      throw new Error(errors.take().trim() || "bwrap did not start.");
    }
    let hasEnded = false;
    child.status.then(() => hasEnded = true);
    const enter = ["--target", pid, "--user", "--net", "--preserve-credentials", bwrap, ...APART];
    return {
      close,
      prefix(rules, links) {
        // Its number could by now be that of a process on the real network.
        if (hasEnded) throw new Error("The sandbox was ended from outside.");
        return { command: nsenter, args: [...enter, ...mounts(rules, links, setting), "--"] };
      },
    };
  },
};

function mounts(rules: Rule[], links: ReadonlyMap<string, string>, setting: Setting): string[] {
  const { workingFolder, temporaryFolder, blankFile } = setting;
  const missingLinks = [...links].filter(([path]) => accessTo(path, rules) === "none");
  // The folders that lead to a mount under /tmp would be writable, and a write there would seem to have worked.
  const leading = new Set(
    [...rules.map(({ path }) => path), ...missingLinks.map(([path]) => path)]
      .flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path) ?? []),
  ).difference(new Set(rules.map(({ path }) => path)));
  const isHiddenFolder = ({ path, access }: Rule): boolean =>
    access === "none" && !!statOrNothing(path)?.isDirectory;
  const hidden = rules.filter(isHiddenFolder).map(({ path }) => path);
  const mount = ({ path, access }: Rule): string[] =>
    hidden.includes(path) ? ["--tmpfs", path] : [
      access === "write" ? "--bind-try" : "--ro-bind-try",
      { write: path, read: path, blank: blankFile, none: "/dev/null" }[access],
      path,
    ];
  const isLinked = (path: string): boolean =>
    missingLinks.some(([other]) => other !== path && isInside(other, path));
  return [
    ...["--proc", "/proc", "--dev", "/dev", "--bind", temporaryFolder, "/tmp"],
    ...[...leading].filter((path) => accessTo(path, rules) === "none").flatMap((path) => ["--tmpfs", path]),
    ...rules.flatMap(mount),
    ...missingLinks.flatMap(([path, real]) => isLinked(path) ? [] : ["--symlink", real, path]),
    ...[...hidden, ...[...leading].filter((path) => accessTo(path, rules) === "none"), "/"]
      .flatMap((path) => ["--remount-ro", path]),
    ...["--chdir", workingFolder],
  ];
}
