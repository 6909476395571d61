import type { SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { type Findings, type Recipe, RECIPES_SHOWN, type Wishes } from "./recipe.ts";

interface Information {
  id: number;
  title: string;
  servings?: number;
  readyInMinutes?: number;
  sourceUrl?: string;
  instructions?: string | null;
  analyzedInstructions?: { steps: { step: string }[] }[];
  extendedIngredients?: { name: string; original: string }[];
}

const CAUSES: Record<number, string> = {
  401: "SPOONACULAR_API_KEY was refused",
  402: "today's quota is spent",
  429: "too many requests",
};

// The service ignores a filter that it does not know, which would pass off any recipe as suitable.
const DIETS = ["vegetarian", "vegan", "pescetarian", "ketogenic", "paleo", "primal", "low fodmap", "whole30"];
const INTOLERANCES = "dairy egg gluten grain peanut seafood sesame shellfish soy sulfite wheat".split(" ");

async function ask<T>(ctx: SkillToolContext, path: string, query: string[][] = []): Promise<T | undefined> {
  const response = await ctx.fetch(
    `https://api.spoonacular.com/recipes/${path}?${new URLSearchParams(query)}`,
    {
      headers: { "x-api-key": ctx.env.SPOONACULAR_API_KEY ?? "" },
    },
  );
  if (response.status === 404) return undefined;
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) return reply;
  throw new Error(
    `Spoonacular failed (HTTP ${response.status}: ${CAUSES[response.status] ?? "no usable reply"}).`,
  );
}

function toRecipe(recipe: Information): Recipe {
  const steps = (recipe.analyzedInstructions ?? []).flatMap((part) => part.steps.map(({ step }) => step));
  return {
    id: `s${recipe.id}`,
    name: recipe.title,
    facts: [
      recipe.servings ? `serves ${recipe.servings}` : [],
      recipe.readyInMinutes ? `${recipe.readyInMinutes} minutes` : [],
    ].flat(),
    ingredients: (recipe.extendedIngredients ?? []).map(({ name, original }) => ({ name, line: original })),
    steps: steps.join("\n") ||
      (recipe.instructions ?? "").replace(/<\/(li|p)>/g, "\n").replace(/<[^>]*>/g, ""),
    link: recipe.sourceUrl,
    source: "Spoonacular (spoonacular.com)",
  };
}

export async function spoonacularRecipe(ctx: SkillToolContext, id: string): Promise<Recipe | undefined> {
  const recipe = await ask<Information>(ctx, `${id}/information`);
  return recipe && toRecipe(recipe);
}

function intolerancesOf(diet: string): string[] {
  if (diet === "nut free") return ["tree nut", "peanut"];
  return INTOLERANCES.filter((food) => diet === `${food} free`);
}

export async function searchSpoonacular(ctx: SkillToolContext, wishes: Wishes): Promise<Findings> {
  const { diets } = wishes;
  const query = Object.entries({
    query: wishes.dish,
    includeIngredients: wishes.ingredients.join(","),
    cuisine: wishes.cuisine,
    diet: diets.filter((diet) => DIETS.includes(diet)).join(","),
    intolerances: diets.flatMap(intolerancesOf).join(","),
    addRecipeInformation: "true",
    fillIngredients: "true",
    number: String(RECIPES_SHOWN),
  }).filter(([, value]) => value);
  const reply = await ask<{ results?: Information[] }>(ctx, "complexSearch", query);
  const notes = diets.filter((diet) => !DIETS.includes(diet) && intolerancesOf(diet).length === 0)
    .map((diet) =>
      `Spoonacular cannot filter for "${diet}". These recipes may not suit it: check each ingredient.`
    );
  return { recipes: (reply?.results ?? []).map(toRecipe), notes };
}
