import type { Command } from "commander";
import { declareAuthoring } from "./eval.ts";
import { addModelFlags, addPermissionFlags, addSkillFlags, exitWith, positiveInteger } from "./shared.ts";

export function declareSkills(skills: Command): void {
  const commands = () => import("../commands/skills.ts");
  const list = skills.command("list")
    .description("list the skills that the agent can use")
    .option("--category <name>", "only this category")
    .option("--tag <name>", "only skills with this tag")
    .option("--json", "print JSON")
    .action(async (flags) => (await commands()).listCommand(flags));

  const show = skills.command("show")
    .description("show a skill's details, files and instructions")
    .argument("<skill>")
    .option("--json", "print JSON")
    .action(async (skill, flags) => (await commands()).showCommand(skill, flags));

  const search = skills.command("search")
    .description("rank skills for a request, and say why they match")
    .argument("<query...>", "a request, or - to read one a line from stdin")
    .option("--limit <n>", "the most results", positiveInteger, 10)
    .option("--json", "print JSON")
    .action(async (words, flags) => (await commands()).searchCommand(words.join(" "), flags));

  skills.command("new")
    .description("scaffold a skill with a dataset")
    .argument("<name>")
    .option("--dir <dir>", "the folder to create it in (default: skills)")
    .option("--description <text>", "what it does and when to use it")
    .option("--tools", "add a tools.ts")
    .action(async (name, flags) => (await commands()).newCommand(name, flags));

  const call = skills.command("call")
    .description("run a tool with no agent")
    .argument("<skill>")
    .argument("[tool]", "leave it out to see the skill's tools")
    .argument("[name=value...]", "the tool's arguments, one by one")
    .option("--args <json>", "the tool's arguments, as a JSON object")
    .action(async (skill, tool, pairs, flags) =>
      exitWith((await import("../commands/skills_call.ts")).skillsCallCommand(skill, tool, pairs, flags))
    );

  declareAuthoring(skills);

  const pack = skills.command("pack")
    .description("validate a skill, and write it as a .skill archive")
    .argument("<skill>", "its name or its folder")
    .option("--output <file>", "where to write it (default: NAME.skill)")
    .action(async (skill, flags) =>
      exitWith((await import("../commands/skills_pack.ts")).skillsPackCommand(skill, flags))
    );

  for (const command of [list, show, search, call, pack]) addSkillFlags(command);
  addPermissionFlags(addModelFlags(call));
}
