import type { SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { type Findings, type Recipe, RECIPES_SHOWN, type Wishes } from "./recipe.ts";

type Meal = { idMeal: string; strMeal: string } & Record<string, string | null>;

const DIET_CATEGORIES = new Map([
  ["vegan", ["Vegan"]],
  ["vegetarian", ["Vegetarian", "Vegan"]],
  ["pescetarian", ["Seafood", "Vegetarian", "Vegan"]],
]);

async function ask(ctx: SkillToolContext, page: string, query: Record<string, string>): Promise<Meal[]> {
  const response = await ctx.fetch(
    `https://www.themealdb.com/api/json/v1/1/${page}.php?${new URLSearchParams(query)}`,
  );
  const reply = await response.json().catch(() => undefined);
  if (!response.ok || !reply) {
    const cause = response.status === 429 ? "is limiting requests" : "gave no usable reply";
    throw new Error(`TheMealDB ${cause} (HTTP ${response.status}). Tell the user to try again later.`);
  }
  // With no match, `meals` is null or a sentence.
  return Array.isArray(reply.meals) ? reply.meals : [];
}

function toRecipe(meal: Meal): Recipe {
  const ingredients = Array.from({ length: 20 }, (_, index) => {
    const name = meal[`strIngredient${index + 1}`]?.trim() ?? "";
    return { name, line: `${meal[`strMeasure${index + 1}`]?.trim() ?? ""} ${name}`.trim() };
  });
  return {
    id: meal.idMeal,
    name: meal.strMeal,
    facts: [meal.strArea, meal.strCategory].flatMap((fact) => fact || []),
    ingredients: ingredients.filter(({ name }) => name),
    steps: meal.strInstructions ?? "",
    link: meal.strSource || undefined,
    source: "TheMealDB (themealdb.com)",
  };
}

export async function mealDbRecipe(ctx: SkillToolContext, id: string): Promise<Recipe | undefined> {
  return (await ask(ctx, "lookup", { i: id })).map(toRecipe)[0];
}

/** The service matches exactly, and spells some names in the singular and some in the plural. */
async function inEitherNumber(word: string, find: (word: string) => Promise<Meal[]>): Promise<Meal[]> {
  const meals = await find(word);
  if (meals.length > 0) return meals;
  return await find(word.endsWith("s") ? word.replace(/(?<=o)es$|s$/, "") : word.replace(/o$/, "oe") + "s");
}

async function byDish(ctx: SkillToolContext, dish: string): Promise<Meal[]> {
  return await inEitherNumber(dish, async (word) => {
    const named = await ask(ctx, "search", { s: word });
    // "Dessert" and "breakfast" are categories.
    return named.length > 0 ? named : await ask(ctx, "filter", { c: word });
  });
}

function byIngredient(ctx: SkillToolContext, ingredient: string): Promise<Meal[]> {
  return inEitherNumber(ingredient, (word) => ask(ctx, "filter", { i: word.replaceAll(" ", "_") }));
}

/** Some cuisines are filed under the adjective ("Thai") and some under the country ("India"). */
async function byCuisine(ctx: SkillToolContext, cuisine: string): Promise<Meal[]> {
  const meals = await ask(ctx, "filter", { a: cuisine });
  if (meals.length > 0) return meals;
  const areas = await ask(ctx, "list", { a: "list" });
  const isWanted = (name: string) => name.toLowerCase() === cuisine.toLowerCase();
  const names = areas.map(({ strArea, strCountry }) => [strArea, strCountry].flatMap((name) => name || []))
    .filter((pair) => pair.some(isWanted)).flat();
  if (names.length === 0) {
    const known = [...new Set(areas.map((area) => area.strArea))].join(", ");
    throw new Error(`TheMealDB has no cuisine "${cuisine}". Leave it out, or use one of: ${known}.`);
  }
  const others = names.filter((name) => !isWanted(name));
  return (await Promise.all(others.map((a) => ask(ctx, "filter", { a })))).flat();
}

/** The free service takes one filter a request, so the lists are combined here. */
export async function searchMealDb(ctx: SkillToolContext, wishes: Wishes): Promise<Findings> {
  const { dish, ingredients, cuisine, diets } = wishes;
  // The strictest diet comes first in the table, and satisfies the others.
  const categories = [...DIET_CATEGORIES].find(([diet]) => diets.includes(diet))?.[1];
  const notes: string[] = [];
  for (const diet of diets.filter((diet) => !DIET_CATEGORIES.has(diet))) {
    const limit = `TheMealDB cannot filter for "${diet}"; that needs a working SPOONACULAR_API_KEY.`;
    if (!dish && !cuisine && !categories && ingredients.length === 0) {
      throw new Error(`${limit} Search by an ingredient that suits the diet instead.`);
    }
    notes.push(`${limit} These recipes may not suit it: check each ingredient.`);
  }

  const required: Meal[][] = [];
  if (dish) required.push(await byDish(ctx, dish));
  if (cuisine) required.push(await byCuisine(ctx, cuisine));
  if (categories) required.push((await Promise.all(categories.map((c) => ask(ctx, "filter", { c })))).flat());
  const wanted = await Promise.all(ingredients.map((ingredient) => byIngredient(ctx, ingredient)));

  const listsWith = (id: string, lists: Meal[][]) =>
    lists.filter((meals) => meals.some((meal) => meal.idMeal === id)).length;
  const ids = [...new Set([...required, ...wanted].flat().map((meal) => meal.idMeal))]
    .filter((id) => listsWith(id, required) === required.length)
    .sort((a, b) => listsWith(b, wanted) - listsWith(a, wanted))
    .slice(0, RECIPES_SHOWN);
  if (ids.some((id) => listsWith(id, wanted) < wanted.length)) {
    notes.push("Not all of these use every ingredient asked for. The closest come first.");
  }
  const recipes = await Promise.all(ids.map((id) => mealDbRecipe(ctx, id)));
  return { recipes: recipes.filter((recipe) => recipe !== undefined), notes };
}
