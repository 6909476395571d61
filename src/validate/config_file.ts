/** Reads agent-validate.yaml. Its libraries are heavy, so this is loaded only if there is such a file. */
import { type Static, Type } from "@sinclair/typebox";
import { Errors, ValueErrorType } from "@sinclair/typebox/errors";
import ignore from "ignore";
import { dirname } from "node:path";
import { parse } from "yaml";
import { InputError, messageOf, refuseNewer } from "../support/errors.ts";
import { isInside, readText } from "../support/files.ts";
import { didYouMean } from "../support/text.ts";
import { relativePosixPath } from "./paths.ts";
import { LEVELS, type RuleConfig } from "./rule.ts";
import { RULES } from "./rules/all.ts";

const VERSION = 1;
const MAX_CONFIG_BYTES = 2 ** 20;

const Level = Type.Union(LEVELS.map((level) => Type.Literal(level)));
const Levels = Type.Object(
  Object.fromEntries(RULES.map(({ id }) => [id, Type.Optional(Level)])),
  { additionalProperties: false },
);
const Patterns = Type.Array(Type.String());
const Override = Type.Object({ files: Patterns, rules: Levels }, { additionalProperties: false });
const Config = Type.Object({
  version: Type.Optional(Type.Literal(VERSION)),
  rules: Type.Optional(Levels),
  allowed_keys: Type.Optional(Type.Array(Type.String())),
  ignore: Type.Optional(Patterns),
  overrides: Type.Optional(Type.Array(Override)),
}, { additionalProperties: false });

function parseConfig(file: string): Static<typeof Config> {
  const text = readText(file, MAX_CONFIG_BYTES);
  let value: Record<string, unknown>;
  try {
    value = parse(text, { logLevel: "error" }) ?? {};
  } catch (error) {
    throw new InputError(`${file} is not valid YAML: ${messageOf(error).split("\n")[0]!.replace(/:$/, ".")}`);
  }
  refuseNewer(file, value.version, VERSION);
  // A key whose lines are all commented out has no value.
  for (const key of Object.keys(Config.properties)) if (value[key] === null) delete value[key];
  const error = Errors(Config, value).First();
  if (!error) return value;
  const key = error.path.slice(1).replaceAll("/", ".");
  if (error.type === ValueErrorType.ObjectAdditionalProperties) {
    const suggestion = didYouMean(key.split(".").at(-1)!, Object.keys(error.schema.properties));
    throw new InputError(`${file}: "${key}" is not known.${suggestion || " Remove it."}`);
  }
  const wanted = error.type === ValueErrorType.Union ? `Choose from ${LEVELS.join(", ")}` : error.message;
  throw new InputError(`${file}: ${key ? `"${key}" is` : "the settings are"} not valid. ${wanted}.`);
}

export function readConfig(file: string): RuleConfig {
  const config = parseConfig(file);
  const base = dirname(file);
  /** The patterns are as in .gitignore, and start from the file's folder. */
  const matcher = (patterns: string[]): (path: string) => boolean => {
    const list = ignore({ ignorecase: false }).add(patterns.map((pattern) => pattern.replace(/^\.\//, "/")));
    return (path) =>
      patterns.length > 0 && path !== base && isInside(base, path) &&
      list.ignores(relativePosixPath(base, path));
  };
  const overrides = (config.overrides ?? []).map(({ files, rules }) => ({ matches: matcher(files), rules }));
  return {
    ignores: matcher(config.ignore ?? []),
    allowedKeys: config.allowed_keys,
    levelOf(id, path) {
      const override = overrides.findLast(({ matches, rules }) => id in rules && matches(path));
      return (override?.rules ?? config.rules)?.[id];
    },
  };
}
