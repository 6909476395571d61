// Starts each runtime as a user would, with none of eval's flags, and reads from its first request what it listed.
import { join } from "node:path";
import { runProcess, versionOf } from "../../src/runtimes/program.ts";
import { type Quirk, QUIRKS } from "../../src/runtimes/quirks.ts";
import {
  CODEX_SETTINGS,
  type Measured,
  RUNTIME_NAMES,
  type RuntimeName,
  RUNTIMES,
} from "../../src/runtimes/table.ts";
import { workspace } from "../../tests/support/cli.js";
import { CHOSEN, isOfTheTask, programOf, setUp } from "../../tests/support/runtime_lab.js";
import { scriptedProvider } from "../../tests/support/scripted_provider.js";
import { execute, PROJECT } from "../project.ts";
import { aboutOf, below, type Files, markOf, oddSkill, skill } from "./odd_skills.ts";

const RESULTS = join(PROJECT, "src", "runtimes", "measured.json");
const TIME_LIMIT_MS = 180_000;
const FOLDERS = [
  ...new Set([
    "skills",
    ...["agents", ...RUNTIME_NAMES].map((name) => `.${name}/skills`),
    ...Object.values(RUNTIMES).map(({ skillsFolder }) => skillsFolder),
  ]),
];
const [MANY, EACH] = [300, 300];
const LONGEST = 3_000;

/** Each either shows its text, or hides the skill. */
const KEYS: Record<string, string> = {
  "when_to_use": `when_to_use: ${markOf("shown when_to_use")}\n`,
  "metadata.short-description": `metadata:\n  short-description: ${
    markOf("shown metadata.short-description")
  }\n`,
  "disable-model-invocation": "disable-model-invocation: true\n",
  "paths": 'paths: "*.never"\n',
};

async function firstRequest(name: RuntimeName, files: Files, prompt = "Hello."): Promise<string> {
  using space = workspace(files);
  await execute("git", ["init", "--quiet"], { cwd: space.folder });
  await using provider = scriptedProvider(() => "Hello.", { lenient: true });
  const { args, env } = RUNTIMES[name].lab!.headless;
  const { stderr } = await runProcess({
    command: programOf(name),
    args,
    env: { ...setUp(name, space, provider), ...env },
  }, {
    cwd: space.folder,
    stdin: prompt,
    signal: AbortSignal.timeout(TIME_LIMIT_MS),
    onLine() {},
  });
  const request = provider.requests.find(isOfTheTask);
  if (!request) throw new Error(`${name} made no request: ${stderr}`);
  // Gemini CLI draws a tree of the files, which would name every skill.
  const text = JSON.stringify(request).replace(/[├└]───[^\\]*/g, "");
  if (text.includes(markOf("no skill"))) throw new Error(`${name} lists more than skills.`);
  return text;
}

function plain(what: string, keys?: string, description?: string): Files {
  return { [`${markOf(what)}/SKILL.md`]: skill(markOf(what), keys, description) };
}

function listedWith(name: RuntimeName, files: Files[], prompt?: string): Promise<string> {
  const all = Object.assign({ [`${markOf("no skill")}/notes.txt`]: "" }, ...files);
  return firstRequest(name, below(RUNTIMES[name].skillsFolder, all), prompt);
}

async function measureList(name: RuntimeName, skills: number): Promise<NonNullable<Measured["list"]>> {
  const numbers = Array.from({ length: skills }, (_, index) => `${index + 1}`.padStart(3, "0"));
  const request = await listedWith(
    name,
    numbers.map((n) => plain(n, "", markOf(`end ${n}`).padStart(EACH, "Does one job. "))),
  );
  const count = (part: string): number => numbers.filter((n) => request.includes(markOf(part + n))).length;
  return { skills, each: EACH, named: count(""), whole: count("end ") };
}

/** To the nearest skill of this size. */
async function measureBudget(name: RuntimeName): Promise<number> {
  let [fits, overflows] = [0, MANY];
  while (overflows - fits > 1) {
    const count = Math.floor((fits + overflows) / 2);
    if ((await measureList(name, count)).whole === count) fits = count;
    else overflows = count;
  }
  return fits * (EACH + markOf("001").length);
}

async function measure(name: RuntimeName): Promise<Measured> {
  const lab = RUNTIMES[name].lab!;
  const namesOnly = !(await listedWith(name, [plain("control")])).includes(aboutOf(markOf("control")));
  if (namesOnly) lab.headless.args.unshift(...lab.descriptionArgs ?? []);
  const quirks = Object.keys(QUIRKS) as Quirk[];
  const odd = await listedWith(name, [plain("control"), ...quirks.map(oddSkill)]);
  if (!odd.includes(aboutOf(markOf("control")))) {
    throw new Error(`${name} did not describe an ordinary skill.`);
  }

  const keyed = await listedWith(name, [
    ...Object.entries(KEYS).map(([key, text]) => plain(key, text)),
    plain("yes", "disable-model-invocation: yes\n"),
    plain(CODEX_SETTINGS),
    { [`${markOf(CODEX_SETTINGS)}/${CODEX_SETTINGS}`]: "policy:\n  allow_implicit_invocation: false\n" },
    plain("length", "", "Z".padEnd(LONGEST, "~")),
  ]);
  const description = /Z~{3,}(…|\.{3})?/.exec(keyed)?.[0].length ?? 0;

  const placed = await firstRequest(
    name,
    Object.assign({}, ...FOLDERS.map((folder) => below(folder, plain(folder)))),
  );
  const called = lab.mentionPrefix && await listedWith(
    name,
    [{ "sums/SKILL.md": `${skill("sums")}\n\`\`\`sh\necho before $1 after\n\`\`\`\n` }],
    `${lab.mentionPrefix}sums one two`,
  );
  const list = await measureList(name, MANY);
  using space = workspace();
  return {
    version: (await versionOf(programOf(name), space.env))!,
    date: new Date().toISOString().slice(0, 10),
    model: /"model":"([^"]+)"/.exec(odd)?.[1] ?? null,
    namesOnly,
    folders: FOLDERS.filter((folder) => placed.includes(markOf(folder))),
    drops: quirks.filter((quirk) => !odd.includes(markOf(quirk))),
    hidesDescription: quirks.filter((quirk) => quirk !== "no_front_matter" && quirk !== "no_description")
      .filter((quirk) => odd.includes(markOf(quirk)) && !odd.includes(aboutOf(markOf(quirk)))),
    listingKeys: [...Object.keys(KEYS), CODEX_SETTINGS].filter((key) =>
      keyed.includes(markOf(`shown ${key}`)) || !keyed.includes(markOf(key))
    ),
    takesYes: !keyed.includes(markOf("yes")),
    description: description === LONGEST ? null : description,
    list,
    budget: list.whole === MANY ? null : await measureBudget(name),
    fillsArguments: /before (one|two) after/.test(called || ""),
  };
}

for (const name of CHOSEN as RuntimeName[]) {
  const measured = await measure(name);
  console.log(name, measured);
  const all = { ...JSON.parse(Deno.readTextFileSync(RESULTS)), [name]: measured };
  Deno.writeTextFileSync(RESULTS, JSON.stringify(all));
  await execute(Deno.execPath(), ["fmt", RESULTS]);
}
