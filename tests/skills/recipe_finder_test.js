import assert from "node:assert/strict";
import { openSkill } from "./harness.js";

const meal = (idMeal, strMeal, strCategory, strArea, first, second) => ({
  ...{ idMeal, strMeal, strCategory, strArea, strInstructions: "Chop.\r\n\r\nCook.\r\n", strSource: null },
  ...{ strIngredient1: first, strIngredient2: second, strIngredient3: "", strIngredient4: null },
  ...{ strMeasure1: "200g ", strMeasure2: " ", strMeasure3: "", strMeasure4: null },
});
const MEALS = [
  meal("1", "Roast Chicken", "Chicken", "French", "Chicken", "Potatoes"),
  meal("2", "Chicken Rice", "Chicken", "Thai", "Chicken", "Jasmine Rice"),
  meal("3", "Tofu Rice", "Vegan", "Thai", "Tofu", "Jasmine Rice"),
  meal("4", "Meringue", "Dessert", "French", "Eggs", "Sugar"),
  meal("5", "Dal", "Side", "India", "Lentils", "Ghee"),
];

function mealDb({ path, query: { s, i, c, a } }) {
  const page = path.replace("/api/json/v1/1/", "");
  if (page === "list.php") return { meals: [{ strArea: "French" }, { strArea: "Thai" }] };
  if (page === "lookup.php") return { meals: MEALS[i - 1] ? [MEALS[i - 1]] : null };
  const is = (value, wanted) => value.toLowerCase() === wanted?.toLowerCase().replaceAll("_", " ");
  const found = page === "search.php"
    ? MEALS.filter(({ strMeal }) => strMeal.toLowerCase().includes(s))
    : MEALS
      .filter((m) =>
        is(m.strCategory, c) || is(m.strArea, a) || is(m.strIngredient1, i) || is(m.strIngredient2, i)
      )
      .map(({ idMeal, strMeal }) => ({ idMeal, strMeal }));
  return { meals: found.length > 0 ? found : c ? "no data found" : null };
}

const SOUP = {
  id: 77,
  title: "Leek Soup",
  servings: 4,
  readyInMinutes: 30,
  sourceUrl: "https://example.org/soup",
  instructions: "<ol><li>Slice.</li><li>Simmer.</li></ol>",
  analyzedInstructions: [],
  extendedIngredients: [{ name: "leeks", original: "3 leeks" }],
};

const openWithoutKey = (handler = mealDb) =>
  openSkill("recipe-finder", { hosts: { "www.themealdb.com": handler } });
const openWithKey = (handler) =>
  openSkill("recipe-finder", {
    env: { SPOONACULAR_API_KEY: "spoon-key" },
    hosts: { "api.spoonacular.com": handler, "www.themealdb.com": mealDb },
  });

Deno.test("find_recipes combines TheMealDB's single filters", async () => {
  await using skill = await openWithoutKey();
  for (
    const [args, ids] of [
      [{ ingredients: "chicken and jasmine rice" }, ["2", "1", "3"]],
      [{ ingredients: "jasmine rice", diet: "Vegetarian" }, ["3"]],
      [{ dish: "chicken recipes", cuisine: "French", diet: "none" }, ["1"]],
      [{ dish: "desserts" }, ["4"]],
      [{ ingredients: "egg, potato", dish: "dinner" }, ["4", "1"]],
      [{ cuisine: "thai", ingredients: "" }, ["2", "3"]],
    ]
  ) {
    const text = await skill.text("find_recipes", args);
    assert.deepEqual([...text.matchAll(/, id (\d+):/g)].map((match) => match[1]), ids, JSON.stringify(args));
  }
});

Deno.test("find_recipes says what it could not match", async () => {
  await using skill = await openWithoutKey();
  assert.match(await skill.text("find_recipes", { dish: "stone soup" }), /^No recipes match/);
  assert.match(await skill.text("find_recipes", { ingredients: "tofu, sand" }), /Not all of these use every/);
  assert.match(await skill.text("find_recipes", { dish: "rice", diet: "gluten-free" }), /may not suit it/);
  assert.match(
    await skill.error("find_recipes", { diet: "keto" }),
    /cannot filter for "ketogenic".*ingredient/,
  );
  assert.match(await skill.error("find_recipes", { cuisine: "Lunar" }), /one of: French, Thai/);
  assert.match(await skill.error("find_recipes", {}), /Give a dish, ingredients/);
});

Deno.test("get_recipe drops unused ingredient slots, and refuses an unknown id", async () => {
  await using skill = await openWithoutKey();
  assert.equal(
    await skill.text("get_recipe", { id: "1" }),
    "Roast Chicken (French, Chicken)\nIngredients:\n- 200g Chicken\n- Potatoes\nSteps:\nChop.\nCook.\n" +
      "Source: TheMealDB (themealdb.com)",
  );
  for (const id of ["99", "../random"]) {
    assert.match(await skill.error("get_recipe", { id }), /Call find_recipes/);
  }
});

Deno.test("TheMealDB's failures are errors, not empty results", async () => {
  let status;
  await using skill = await openWithoutKey(() =>
    new Response("<html>", { status, headers: { "retry-after": "0" } })
  );
  for (status of [429, 503, 200]) {
    assert.match(
      await skill.error("find_recipes", { dish: "rice" }),
      new RegExp(`TheMealDB .*HTTP ${status}`),
    );
  }
});

Deno.test("with a key, Spoonacular filters by diet and the key stays out of the URL", async () => {
  await using skill = await openWithKey(({ path, query }) =>
    path === "/recipes/77/information" ? SOUP : { results: query.query === "soup" ? [SOUP] : [] }
  );
  const found = await skill.text("find_recipes", {
    dish: "soup",
    diet: "vegan, gluten-free, nut-free, halal",
  });
  assert.match(
    found,
    /^- Leek Soup \(serves 4, 30 minutes\), id s77: leeks\nNote: .*cannot filter for "halal"/,
  );
  const [{ query, headers }] = skill.requests;
  assert.deepEqual([query.diet, query.intolerances], ["vegan", "gluten,tree nut,peanut"]);
  assert.equal(headers.get("x-api-key"), "spoon-key");
  assert.doesNotMatch(JSON.stringify(query), /spoon-key/);
  assert.match(
    await skill.text("get_recipe", { id: "s77" }),
    /- 3 leeks\nSteps:\nSlice\.\nSimmer\.\nSource: Spoon/,
  );
  assert.match(await skill.text("find_recipes", { dish: "stone" }), /^No recipes match/);
});

Deno.test("when Spoonacular fails, TheMealDB answers and the cause is passed on", async () => {
  let status;
  await using skill = await openWithKey(() =>
    Response.json({ status: "failure", code: status, message: "No." }, {
      status,
      headers: { "retry-after": "0" },
    })
  );
  for (
    const [code, cause] of [[401, "KEY was refused"], [402, "quota is spent"], [429, "too many requests"]]
  ) {
    status = code;
    const text = await skill.text("find_recipes", { dish: "meringue" });
    assert.match(text, new RegExp(`^- Meringue.*${cause}.*TheMealDB was searched instead`, "s"));
  }
});

Deno.test("a cuisine is found under its adjective or its country", async () => {
  const areas = [["Indian", "India"], ["Thai", "Thailand"], ["Afghan", "Afghanistan"]];
  await using skill = await openWithoutKey((request) =>
    request.path.endsWith("list.php")
      ? { meals: areas.map(([strArea, strCountry]) => ({ strArea, strCountry })) }
      : mealDb(request)
  );
  assert.match(await skill.text("find_recipes", { cuisine: "Thailand" }), /Tofu Rice/);
  assert.match(await skill.text("find_recipes", { cuisine: "Indian" }), /Dal/);
  assert.match(await skill.text("find_recipes", { cuisine: "Afghan" }), /^No recipes match/);
});
