/** A project with the skill `tides`, for the tests of what makes a run green. */
import { skillText, workspace } from "./cli.js";

export const NOON = { ResponseContains: "noon" };
export const TIDES_BODY = "High water is twice a day.\nLook the port up in references/ports.md.\n";

/** `cases` maps each name to its evaluators, or to a case. A case's prompt is by default about its name. */
export function tideDataset(cases) {
  const listed = Object.entries(cases).map(([name, item]) => ({
    name,
    inputs: `Tide tables for port ${name}`,
    ...Array.isArray(item) ? { evaluators: item } : item,
  }));
  return { "evals/d.json": JSON.stringify({ cases: listed }) };
}

export function tideProject(cases = { a: [NOON] }, files = {}) {
  return workspace({
    "skills/tides/SKILL.md": skillText("tides", "Tide tables for a port.", TIDES_BODY),
    "skills/tides/references/ports.md": "Dover has its high water at noon.\n",
    ...tideDataset(cases),
    ...files,
  });
}

/** Replies for `scriptedProvider`: every case goes through these steps. A step may be a function of the request. */
export function steps(...script) {
  return (body) => {
    const reply = script[body.messages.filter(({ role }) => role === "assistant").length];
    return typeof reply === "function" ? reply(body) : reply;
  };
}

/** The text of every file below these paths of the project. */
export function textBelow(space, ...paths) {
  return paths.map((path) =>
    Deno.statSync(space.path(path)).isFile
      ? space.read(path)
      : textBelow(space, ...[...Deno.readDirSync(space.path(path))].map(({ name }) => `${path}/${name}`))
  ).join("\n");
}
