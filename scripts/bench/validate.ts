import { Command } from "commander";
import { basename, dirname, join, relative, resolve } from "node:path";
import { discoverSkills } from "../../src/skill/discover.ts";
import { filesBelow } from "../../src/skill/files.ts";
import { execute, PROJECT, runScript, withScratchFolder } from "../project.ts";

const REFERENCE = "skills-ref@0.1.5";
const FEWEST_SKILLS = 2000;

/** All skills in one Node process. It is handed their folders, so it is spared the search. */
const REFERENCE_RUN = `
  import { readFileSync } from "node:fs";
  import { validate } from "skills-ref";
  for (const folder of JSON.parse(readFileSync("folders.json", "utf8"))) await validate(folder);
`;

const command = new Command("deno task bench:validate")
  .description(
    `Time "agent validate" against agnix on each collection. On the first, also time it against ${REFERENCE}, ` +
      "with an audit, and on ten times the skills, which needs Node and npm.",
  )
  .argument("[collections...]", "folders of public skills", [join(PROJECT, "skills")])
  .option("--binary <file>", "the build to time", join(PROJECT, "dist", "agent"))
  .option("--agnix <file>", "the agnix to compare with (default: the one on the PATH, if there is one)")
  .option("--agnix-only", "leave out the other measurements")
  .option("--runs <n>", "take the best of this many runs", Number, 5)
  .parse(Deno.args, { from: "user" });
const options = command.opts<{ binary: string; agnix?: string; agnixOnly?: boolean; runs: number }>();
const { runs } = options;
const binary = resolve(options.binary);
const collections = (command.processedArgs[0] as string[]).map((folder) => resolve(folder));
const source = collections[0]!;

const skillFolders = (root: string): string[] =>
  discoverSkills([{ path: root, source: "custom" }]).found.map(({ file }) => dirname(file));

/** Each copy's skills get names of their own, or they would be shadowed and spare the catalogue's rules work. */
function makeCopies(files: string[], into: string, count: number): string {
  for (let copy = 0; copy < count; copy++) {
    for (const file of files) {
      const [from, to] = [join(source, file), join(into, `${copy}`, file)];
      Deno.mkdirSync(dirname(to), { recursive: true });
      if (copy === 0) Deno.copyFileSync(from, to);
      else if (!file.endsWith("SKILL.md")) Deno.linkSync(join(into, "0", file), to);
      else Deno.writeTextFileSync(to, Deno.readTextFileSync(from).replace(/^name: ["']?/m, `$&c${copy}-`));
    }
  }
  return into;
}

function time(program: string, args: string[], cwd: string): number {
  const start = performance.now();
  const { code, stdout, stderr } = new Deno.Command(program, { args, cwd }).outputSync();
  // Findings are exit code 1 with a report. Anything else did not do the work.
  if (code > (stdout.length > 0 ? 1 : 0)) {
    throw new Error(`${program} failed: ${new TextDecoder().decode(stderr)}`);
  }
  return performance.now() - start;
}

/** Takes turns, so that a busy spell on the machine falls on every contender alike. */
function bestTimes(contenders: (() => number)[]): number[] {
  const rounds = Array.from({ length: runs }, () => contenders.map((contender) => contender()));
  return contenders.map((_, index) => Math.round(Math.min(...rounds.map((round) => round[index]!))));
}

function verdict(label: string, ratio: number, target: number): void {
  console.log(
    `${label}: ${ratio.toFixed(2)} (target: at most ${target}) ${ratio <= target ? "met" : "MISSED"}`,
  );
  if (ratio > target) Deno.exitCode = 1;
}

const agentOn = (folder: string, cwd: string, ...flags: string[]) => (): number =>
  time(binary, ["validate", folder, "--format", "json", ...flags], cwd);

const starts = (program: string): Promise<boolean> =>
  execute(program, ["--version"]).then(() => true, () => false);

/** A program's start is its time on one skill of four lines. */
function compareWithAgnix(agnix: string, scratch: string): void {
  const lone = join(scratch, "lone");
  Deno.mkdirSync(lone);
  Deno.writeTextFileSync(join(lone, "SKILL.md"), "---\nname: lone\ndescription: Use when asked.\n---\n");
  const [ourStart, theirStart, ...times] = bestTimes([lone, ...collections].flatMap((folder) => [
    agentOn(folder, scratch),
    () => time(agnix, ["--format", "json", folder], scratch),
  ]));
  const rows = collections.map((folder, index) => {
    const [ours, theirs] = [times[2 * index]!, times[2 * index + 1]!];
    const ratio = (ours - ourStart!) / Math.max(1, theirs - theirStart!);
    return { collection: basename(folder), skills: skillFolders(folder).length, ours, theirs, ratio };
  });
  console.table([
    { collection: "the start", skills: 1, "agent, ms": ourStart, "agnix, ms": theirStart },
    ...rows.map(({ collection, skills, ours, theirs }) => ({
      collection,
      skills,
      "agent, ms": ours,
      "agnix, ms": theirs,
    })),
  ]);
  for (const { collection, ratio } of rows) {
    verdict(`Time against agnix without the start, ${collection}`, ratio, 1);
  }
}

/** If the first collection has fewer than `FEWEST_SKILLS`, it is copied until there are enough. */
async function measureGrowth(scratch: string): Promise<void> {
  const folders = skillFolders(source);
  const files = [
    ...new Set(
      folders.flatMap((folder) => filesBelow(folder).map((path) => relative(source, join(folder, path)))),
    ),
  ];
  const enough = makeCopies(files, join(scratch, "enough"), Math.ceil(FEWEST_SKILLS / folders.length));
  const base = Math.ceil(FEWEST_SKILLS / 4 / folders.length);
  const [small, large] = [1, 10].map((factor) =>
    makeCopies(files, join(scratch, `x${factor}`), base * factor)
  );
  Deno.writeTextFileSync(join(scratch, "folders.json"), JSON.stringify(skillFolders(enough)));
  await execute("npm", ["install", "--prefix", scratch, "--ignore-scripts", REFERENCE]);

  const agent = (folder: string, ...flags: string[]) => agentOn(folder, scratch, ...flags);
  const reference = (): number => time("node", ["--input-type=module", "--eval", REFERENCE_RUN], scratch);
  const [ours, audited, theirs, one, ten] = bestTimes([
    agent(enough),
    agent(enough, "--audit", "--target", "all"),
    reference,
    agent(small!),
    agent(large!),
  ]);
  const count = skillFolders(enough).length;
  console.table([
    { checker: "agent validate, all rules", skills: count, ms: ours },
    { checker: "agent validate --audit --target all", skills: count, ms: audited },
    { checker: `${REFERENCE}, front matter`, skills: count, ms: theirs },
    { checker: "agent validate", skills: base * folders.length, ms: one },
    { checker: "agent validate", skills: base * folders.length * 10, ms: ten },
  ]);
  verdict("Time against the reference", ours! / theirs!, 1.5);
  verdict("Time with --audit --target all", audited! / ours!, 2);
  verdict("Time for ten times the skills", ten! / one!, 11);
}

await runScript(() =>
  withScratchFolder(async (scratch) => {
    const empty = collections.find((folder) => skillFolders(folder).length === 0);
    if (empty) throw new Error(`There are no skills in ${empty}.`);
    if (!await starts(binary)) throw new Error(`${binary} does not run. Build it with "deno task build".`);
    const agnix = options.agnix ? resolve(options.agnix) : "agnix";
    if (await starts(agnix)) compareWithAgnix(agnix, scratch);
    else if (options.agnix || options.agnixOnly) {
      throw new Error(`${agnix} does not run. Try "pip install agnix".`);
    } else console.log('agnix is not on the PATH, so it is left out. "pip install agnix" installs it.');
    if (!options.agnixOnly) await measureGrowth(scratch);
  })
);
