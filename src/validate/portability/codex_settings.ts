/** What Codex reads from a skill's `agents/openai.yaml`, from its source. */
import { type TProperties, Type } from "@sinclair/typebox";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { CODEX_SETTINGS } from "../../runtimes/table.ts";
import { MAX_FRONT_MATTER_LENGTH } from "../../skill/document.ts";
import { messageOf } from "../../support/errors.ts";
import { readText, statOrNothing } from "../../support/files.ts";
import { locator } from "../positions.ts";
import { malformed } from "../rules/targets.ts";
import type { Subject } from "./difference.ts";
import { departures, listOf, mapOf, TEXT } from "./shapes.ts";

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
  const file = join(folder, CODEX_SETTINGS);
  if (!statOrNothing(file)) return { differences: [], hidesSkill: false };
  let [text, offset] = ["", 0];
  const place = (at: number) => ({ file, ...locator(text)(at) });
  try {
    text = readText(file, MAX_FRONT_MATTER_LENGTH).replace(/\r(?!\n)/g, "\n");
    const document = parseDocument(text, { prettyErrors: false });
    const [error] = document.errors;
    offset = error?.pos[0] ?? 0;
    if (error) throw new Error(`It is not valid YAML: ${error.message}.`);
    const differences = [...departures(document, SETTINGS)].map((found) => ({
      ...found,
      at: place(found.at),
    }));
    const isRead = differences.every(({ rule }) => rule !== malformed);
    return {
      differences,
      hidesSkill: isRead && document.getIn(["policy", "allow_implicit_invocation"]) === false,
    };
  } catch (error) {
    const [effect, hint] = [`would ignore all of ${CODEX_SETTINGS}.`, messageOf(error).replace(file, "It")];
    const differences = [{ rule: malformed, at: place(offset), effect, hint, brief: "bad settings" }];
    return { differences, hidesSkill: false };
  }
}
