import { join } from "node:path";
import { readTraceOptions } from "../../observe/settings.ts";
import { readTallies, statsFile } from "../../observe/stats_store.ts";
import { requireSandbox } from "../../process/sandbox/sandbox.ts";
import { chooseInterpreter } from "../../process/scripts/interpreters.ts";
import { type Settings, skillRoots } from "../../project/settings.ts";
import { loadRegistry } from "../../skill/load.ts";
import { messageOf } from "../../support/errors.ts";
import { displayPath, writeAtomically } from "../../support/files.ts";
import { type Check, failed, ok, warning } from "./check.ts";

export async function localChecks(settings: Settings): Promise<Check[]> {
  return [
    skillsCheck(settings),
    stateCheck(settings),
    interpreterCheck(settings, "python", ".py"),
    interpreterCheck(settings, "shell", ".sh"),
    await sandboxCheck(settings),
    ...traceChecks(settings),
  ];
}

function skillsCheck(settings: Settings): Check {
  try {
    const { skills, problems } = loadRegistry(skillRoots(settings));
    if (skills.length === 0 && problems.length === 0) {
      return warning(
        "skills",
        'None found. Check --skills-dir and SKILLS_DIR, or run "agent skills new NAME".',
      );
    }
    const sources = [...Map.groupBy(skills, ({ source }) => source)].map(([name, all]) =>
      `${all.length} ${name}`
    );
    const found = sources.join(", ") || "none";
    const [first] = problems;
    if (!first) return ok("skills", found);
    const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : "";
    return warning(
      "skills",
      `${found}. ${displayPath(first.file)}: ${first.reason}${more} Run "agent validate".`,
    );
  } catch (error) {
    return failed("skills", error);
  }
}

function stateCheck({ agentHome }: Settings): Check {
  try {
    Deno.mkdirSync(agentHome, { recursive: true, mode: 0o700 });
    // An empty file can be made on a full disk too.
    const trial = join(agentHome, crypto.randomUUID());
    writeAtomically(trial, "trial");
    Deno.removeSync(trial);
  } catch {
    return warning(
      "state",
      `${agentHome} is not writable or its disk is full, so nothing is saved. Set AGENT_HOME to another folder.`,
    );
  }
  try {
    readTallies(statsFile(agentHome));
    return ok("state", agentHome);
  } catch (error) {
    return warning("state", messageOf(error));
  }
}

function interpreterCheck({ env }: Settings, name: string, extension: string): Check {
  try {
    const interpreter = chooseInterpreter(`script${extension}`, "", env.PATH ?? env.Path ?? "", false);
    return ok(name, interpreter === "own" ? "built in" : interpreter.command);
  } catch {
    return warning(name, `Not on the PATH. Install it if your skills run ${extension} scripts.`);
  }
}

async function sandboxCheck({ env }: Settings): Promise<Check> {
  try {
    await requireSandbox(env);
    return ok("sandbox", "--sandbox confined a trial command");
  } catch (error) {
    return warning("sandbox", messageOf(error));
  }
}

function traceChecks(settings: Settings): Check[] {
  const checks: Check[] = [];
  const options = readTraceOptions(settings, (message) => checks.push(warning("traces", message)));
  if (!options) return checks;
  const origins = options.collectors.map(({ url }) => new URL(url).origin).join(" and ");
  return [
    ...checks,
    ok("traces", `set to go to ${origins}, ${options.withContent ? "with" : "without"} content`),
  ];
}
