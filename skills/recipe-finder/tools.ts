import type { SkillTool, SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { mealDbRecipe, searchMealDb } from "./mealdb.ts";
import type { Findings, Recipe, Wishes } from "./recipe.ts";
import { searchSpoonacular, spoonacularRecipe } from "./spoonacular.ts";

const MAX_INGREDIENTS = 10;
const DIET_SPELLINGS = new Map([["veggie", "vegetarian"], ["pescatarian", "pescetarian"], [
  "keto",
  "ketogenic",
]]);

// Models fill parameters that they have no value for with words like these.
function tidy(text = ""): string {
  return text.trim().toLowerCase().replace(/^(any|none|n\/a|null)$/, "");
}

function items(text?: string): string[] {
  return tidy(text).split(/[,;]|\band\b/).map(tidy).filter(Boolean);
}

function heading({ name, facts }: Recipe): string {
  return facts.length > 0 ? `${name} (${facts.join(", ")})` : name;
}

async function search(ctx: SkillToolContext, wishes: Wishes): Promise<Findings> {
  if (!ctx.env.SPOONACULAR_API_KEY) return await searchMealDb(ctx, wishes);
  try {
    return await searchSpoonacular(ctx, wishes);
  } catch (error) {
    const cause = (error as Error).message;
    const { recipes, notes } = await searchMealDb(ctx, wishes).catch((second: Error) => {
      throw new Error(`${cause} ${second.message}`);
    });
    return { recipes, notes: [`${cause} TheMealDB was searched instead.`, ...notes] };
  }
}

const findRecipes: SkillTool<{ dish?: string; ingredients?: string; cuisine?: string; diet?: string }> = {
  name: "find_recipes",
  description: "Search for recipes. Give at least one parameter, and only what the user asked for.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      dish: { type: "string", description: 'A dish or course, such as "lasagne" or "dessert"' },
      ingredients: { type: "string", description: 'Comma separated, such as "chicken, rice"' },
      cuisine: { type: "string", description: 'Such as "Italian" or "Thai"' },
      diet: { type: "string", description: 'Such as "vegetarian", "vegan" or "gluten-free"' },
    },
  },
  async run(args, ctx) {
    const wishes = {
      dish: tidy(args.dish).replace(/\s*\b(recipes?|dinner|lunch|meals?|ideas)\b/g, "").trim(),
      ingredients: items(args.ingredients),
      cuisine: tidy(args.cuisine),
      diets: items(args.diet).map((diet) => DIET_SPELLINGS.get(diet) ?? diet.replace(/[-_]/g, " ")),
    };
    if (Object.values(wishes).every((wish) => wish.length === 0)) {
      throw new Error(
        "Give a dish, ingredients, a cuisine or a diet. If the user named none, ask what they like.",
      );
    }
    if (wishes.ingredients.length > MAX_INGREDIENTS) {
      throw new Error(`Give at most ${MAX_INGREDIENTS} ingredients: the main ones.`);
    }
    const { recipes, notes } = await search(ctx, wishes);
    return [
      ...recipes.map((recipe) =>
        `- ${heading(recipe)}, id ${recipe.id}: ${recipe.ingredients.map(({ name }) => name).join(", ")}`
      ),
      ...notes.map((note) => `Note: ${note}`),
      recipes[0]
        ? `Source: ${recipes[0].source}`
        : "No recipes match. Try one parameter alone, a shorter dish name or the main ingredient.",
    ].join("\n");
  },
};

const getRecipe: SkillTool<{ id: string }> = {
  name: "get_recipe",
  description: "Get one recipe's quantities and cooking steps.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: { id: { type: "string", description: "An id from find_recipes" } },
    required: ["id"],
  },
  async run({ id }, ctx) {
    const [, fromSpoonacular, number] = /^(s?)(\d+)$/.exec(tidy(id)) ?? [];
    const recipe = number && await (fromSpoonacular ? spoonacularRecipe : mealDbRecipe)(ctx, number);
    if (!recipe) {
      throw new Error(`No recipe has the id "${id}". Call find_recipes and use an id from its result.`);
    }
    return [
      heading(recipe),
      "Ingredients:",
      ...recipe.ingredients.map(({ line }) => `- ${line}`),
      "Steps:",
      recipe.steps.replace(/\s*\n\s*/g, "\n").trim() || "None are given; see the source.",
      `Source: ${[recipe.source, recipe.link].filter(Boolean).join(", ")}`,
    ].join("\n");
  },
};

export default [findRecipes, getRecipe];
