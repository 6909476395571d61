/** What Codex reads from a skill's `agents/openai.yaml`, from its source. */
import { type TProperties, Type } from "@sinclair/typebox";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { CODEX_SETTINGS } from "../../runtimes/table.ts";
import { duplicateKeys, MAX_FRONT_MATTER_LENGTH } from "../../skill/document.ts";
import { parseFields } from "../../skill/front_matter.ts";
import { messageOf } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { locator } from "../positions.ts";
import { malformed } from "../rules/targets.ts";
import type { Subject } from "./difference.ts";
import { departures, listOf, mapOf, plainOf, TEXT } from "./shapes.ts";

const only = (keys: TProperties) => mapOf(keys, { additionalProperties: false });
const texts = (keys: string): TProperties => Object.fromEntries(keys.split(" ").map((key) => [key, TEXT]));

const SETTINGS = only({
  interface: only(texts("display_name short_description icon_small icon_large brand_color default_prompt")),
  policy: only({
    allow_implicit_invocation: Type.Boolean({ description: "true or false, with no quotes" }),
    products: listOf(TEXT),
  }),
  dependencies: only({ tools: listOf(mapOf(texts("type value description transport command url"))) }),
});

export function readCodexSettings(folder: string): Subject["codex"] {
  const file = [CODEX_SETTINGS, CODEX_SETTINGS.replace(".yaml", ".yml")].map((name) => join(folder, name))
    .find((path) => existsSync(path));
  if (!file) return { differences: [], hidesSkill: false };
  let text = "";
  const place = (at: number) => ({ file, ...locator(text)(at) });
  function unread(hint: string, at = 0): Subject["codex"] {
    const effect = `would ignore all of agents/${basename(file!)}.`;
    return {
      differences: [{ rule: malformed, at: place(at), effect, hint, brief: "bad settings" }],
      hidesSkill: false,
    };
  }

  if (file.endsWith(".yml")) return unread(`Rename it to ${CODEX_SETTINGS}.`);
  let parsed: ReturnType<typeof parseFields>;
  try {
    text = readText(file, MAX_FRONT_MATTER_LENGTH).replace(/\r(?!\n)/g, "\n");
    parsed = parseFields(text, 0, text.length);
  } catch (error) {
    return unread(messageOf(error).replace(file, "It").replace("The front matter", "It"));
  }
  const [mistake] = [...parsed.errors, ...duplicateKeys(parsed.fields)];
  if (mistake) return unread(`It is not valid YAML: ${mistake.message.replace(/\.?$/, ".")}`, mistake.offset);
  const differences = [...departures(parsed.fields, SETTINGS)].map((found) => ({
    ...found,
    at: place(found.at),
  }));
  const policy = plainOf(parsed.fields).policy as Record<string, unknown> | undefined;
  return { differences, hidesSkill: policy?.allow_implicit_invocation === false };
}
