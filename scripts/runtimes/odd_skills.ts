/** The skills with which runtimes are measured. A runtime has listed one if its request holds the skill's mark. */
import { Buffer } from "node:buffer";
import type { Quirk } from "../../src/runtimes/quirks.ts";

export type Files = Record<string, string | Uint8Array | { link: string }>;

/** In the name of the skill and of its folder. Nothing else holds it. */
export function markOf(what: string): string {
  return `zq-${what.replace(/[^a-z0-9]+/gi, "-").toLowerCase()}-qz`;
}

/** The mark of the skill's description. */
export function aboutOf(name: string): string {
  return `About ${name.replace(/^zq-|-qz.*/g, "")} only`;
}

export function skill(name: string, keys = "", description = aboutOf(name)): string {
  return `---\nname: ${name}\ndescription: ${description}\n${keys}---\n\nFollow these steps.\n`;
}

/** For a name: the text of SKILL.md, or all files. Paths are from the skills folder. */
const ODD: Record<Quirk, (name: string) => string | Files> = {
  bom: (name) => `\ufeff${skill(name)}`,
  crlf: (name) => skill(name).replaceAll("\n", "\r\n"),
  cr: (name) => skill(name).replaceAll("\n", "\r"),
  utf16: (name) => ({ [`${name}/SKILL.md`]: Buffer.from(`\ufeff${skill(name)}`, "utf16le") }),
  text_above: (name) => `\n${skill(name)}`,
  no_front_matter: () => "Follow these steps.\n",
  colon: (name) => skill(name, "", `${aboutOf(name)}. Use when: asked.`),
  bad_yaml: (name) => skill(name, "license: [MIT\n"),
  duplicate_key: (name) => skill(name, "license: MIT\nlicense: MIT\n"),
  no_name: (name) => skill(name).replace(/name.*\n/, ""),
  name_differs: (name) => ({ [`${name}-folder/SKILL.md`]: skill(`${name}-own`) }),
  name_format: (name) => ({ [`${name} Odd/SKILL.md`]: skill(`${name} Odd`) }),
  number_name: (name) => ({ [`${name}/SKILL.md`]: skill("2048", "", `${aboutOf(name)}, ${name}`) }),
  long_name: (name) => ({ [`${name.padEnd(70, "x")}/SKILL.md`]: skill(name.padEnd(70, "x")) }),
  no_description: (name) => skill(name).replace(/description.*\n/, ""),
  list_description: (name) => skill(name, "", `[${aboutOf(name)}]`),
  map_description: (name) => skill(name, "", `\n  Use when: ${aboutOf(name)}`),
  long_description: (name) => skill(name, "", aboutOf(name).padEnd(1_100, ". More")),
  bad_metadata: (name) => skill(name, "metadata: none\n"),
  lowercase_file: (name) => ({ [`${name}/skill.md`]: skill(name) }),
  nested: (name) => ({ [`group/${name}/SKILL.md`]: skill(name) }),
  deep: (name) => ({ [`a/b/c/d/e/f/${name}/SKILL.md`]: skill(name) }),
  inside_skill: (name) => ({ "outer/SKILL.md": skill("outer"), [`outer/${name}/SKILL.md`]: skill(name) }),
  hidden_folder: (name) => ({ [`.${name}/SKILL.md`]: skill(name) }),
  linked_folder: (name) => ({
    [`../../store/${name}/SKILL.md`]: skill(name),
    [name]: { link: `../../store/${name}` },
  }),
  linked_file: (name) => ({
    "../../store/linked.md": skill(name),
    [`${name}/SKILL.md`]: { link: "../../../store/linked.md" },
  }),
};

export function oddSkill(quirk: Quirk): Files {
  const made = ODD[quirk](markOf(quirk));
  return typeof made === "string" ? { [`${markOf(quirk)}/SKILL.md`]: made } : made;
}

export function below(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}
