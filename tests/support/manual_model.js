// Gives the manual's samples the replies that SmolLM3-3B gave, so that their commands can run with no model.
import { scriptedProvider } from "./scripted_provider.js";

const NOTES = `**Release Notes for changes.txt**

- New: Added support for exporting JSON output.
- Fixed: Fixed a crash when the file is empty.
- Upgrading: Removed support for Python 3.8.`;
const IN_OWN_WORDS =
  "**Release Notes - 2.0**\n\n* **Python Version Compatibility**: We have dropped support for Python 3.8.";

export function manualModel() {
  let runsWithoutStyle = 0;

  function removal(told) {
    // The real model once lost the heading without the section on style, which `skills ablate` reports as undecided.
    const slips = !told.includes("one short line") && told.includes("Upgrading") && ++runsWithoutStyle === 1;
    return told.includes("Upgrading") && !slips ? "Upgrading: Python 3.8 dropped." : IN_OWN_WORDS;
  }

  return scriptedProvider(({ messages, format }) => {
    const told = messages.map(({ content }) => content).join("\n");
    const percent = [...told.matchAll(/(?:What is|And) (1[78])%/g)].at(-1)?.[1];
    const call = (name, args) => JSON.stringify({ goal: "As asked.", name, arguments: args });
    if (format?.properties?.skill) {
      return JSON.stringify({ skill: percent ? "calculator" : format.properties.skill.enum.at(-1) });
    }
    if (told.endsWith("save a file?")) return "no";
    if (percent && format) return call("calculate", { expression: `0.${percent} * 240` });
    if (percent) return `The result of the calculation is ${percent * 240 / 100}.`;
    if (told.includes("changes.txt")) return format ? call("read_file", { path: "changes.txt" }) : NOTES;
    return told.includes("we dropped") ? removal(told) : "Fixed: a crash on an empty file.";
  }, { ollama: { smollm3: { parameters: 3e9 } } });
}
