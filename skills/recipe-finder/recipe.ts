export interface Recipe {
  id: string;
  name: string;
  /** Such as the cuisine, the servings and the time. */
  facts: string[];
  ingredients: { name: string; line: string }[];
  steps: string;
  link?: string;
  source: string;
}

export interface Wishes {
  dish: string;
  ingredients: string[];
  cuisine: string;
  diets: string[];
}

export interface Findings {
  recipes: Recipe[];
  notes: string[];
}

export const RECIPES_SHOWN = 5;
