import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { howToInstall, reads, RUNTIME_NAMES, withFacts } from "./table.ts";

Deno.test("every file in agents/ is in the list, under its own name", () => {
  const files = readdirSync(new URL("agents", import.meta.url)).filter((name) => name.endsWith(".ts"));
  assert.deepEqual(files.sort(), RUNTIME_NAMES.map((name) => `${name}.ts`).sort());
});

Deno.test("a runtime that has not been measured is found in its own folder, and drops nothing", () => {
  const runtime = withFacts("new", { title: "New", skillsFolder: ".new/skills", keys: ["model"] });
  assert.deepEqual([runtime.version, runtime.folders, runtime.drops], [null, [".new/skills"], []]);
  assert.deepEqual(["name", "model", "hooks"].map((key) => reads(runtime, key)), [true, true, false]);
  assert.equal(howToInstall(runtime), "Install it");
});

Deno.test("the list loads no library and little else, since --help reads it", () => {
  const [loaded, outside] = [new Set([new URL("table.ts", import.meta.url).href]), new Set()];
  for (const file of loaded) {
    const code = Deno.readTextFileSync(new URL(file));
    for (const [, specifier] of code.matchAll(/^(?:import|export) (?!type )[^;]*? from "([^"]+)"/gm)) {
      if (specifier.startsWith(".")) loaded.add(new URL(specifier, file).href);
      else outside.add(specifier);
    }
  }
  const isLight = (file) => /\/src\/(runtimes|support)\/|\/builtin\/names\.ts$/.test(file);
  const heavy = [
    ...[...loaded].filter((file) => !isLight(file)),
    ...[...outside].filter((name) => !/^node:/.test(name)),
  ];
  assert.deepEqual(heavy, [], "Load these with import() inside prepare().");
});
