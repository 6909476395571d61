import { catalogueOf } from "../../src/routing/catalogue.ts";
import { createRegistry } from "../../src/skill/registry.ts";

export const SKILLS = [
  { name: "weather", description: "Gets the forecast for a city: temperature, rain and wind." },
  {
    name: "pdf-tools",
    description: "Merges and splits PDF files.",
    tags: ["paperwork"],
    body: "Run qpdf on each input.",
  },
  { name: "invoices", description: "Bills a customer, with line items and tax." },
];

/** A router over skills that exist only in memory. */
export function routerOver(skills, options) {
  const whole = skills.map((skill) => ({
    tags: [],
    body: "",
    folder: skill.name,
    modelInvocable: true,
    ...skill,
  }));
  return catalogueOf(createRegistry(whole), options).router;
}
