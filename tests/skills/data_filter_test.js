import assert from "node:assert/strict";
import tools from "../../skills/data-analyst/tools.ts";
import { openSkill } from "./harness.js";

// Each amount is a power of two, so a sum names its rows.
const SALES = `day,region,price in euros,amount
2023-12-31,North,5,1
2024-01-15 09:30,north,10,2
2024-01-31 18:00,South,1200,4
2024-02-01,Trinidad and Tobago,20,8
2024-03-01,North East,,16
2025-01-01,,7.5,32
Total,,,63
`;

const { run } = tools.find(({ name }) => name === "compute_stats");
const stats = (filter, text = SALES, args = {}) =>
  run({ path: "a.csv", columns: "amount", filter, ...args }, { readChunks: () => [text] });

Deno.test("a filter keeps the rows that it names, and the result says how it was read", async () => {
  const filters = [
    ["region = North", 3, 'region = "North"'],
    ["where Region is 'NORTH'", 3, 'region = "NORTH"'],
    ['{"region": "South"}', 4, 'region = "South"'],
    ["region != North", 60, 'region != "North"'],
    ["region = Trinidad and Tobago", 8, 'region = "Trinidad and Tobago"'],
    ["region = North or South", 7, 'region in ("North", "South")'],
    ["region not in ('North', 'South')", 56, 'region not in ("North", "South")'],
    ["region contains north", 19, 'region contains "north"'],
    ['region = ""', 32, 'region = ""'],
    ["price in euros >= 10", 14, "price in euros >= 10"],
    ["price in euros == 1,200", 4, "price in euros = 1200"],
    ["region=North AND price in euros<10", 1, 'region = "North" and price in euros < 10'],
    ["amount > 16 or region = South", 36, 'amount > 16 or region = "South"'],
    ["day = 2024", 30, "day = 2024"],
    ["day is January 2024", 6, "day = 2024-01"],
    ["day <= 31/01/2024", 7, "day <= 2024-01-31"],
    ["day > 2024-01, day < 2025", 24, "day > 2024-01 and day < 2025"],
  ];
  for (const [filter, sum, understood] of filters) {
    const result = await stats(filter);
    assert.deepEqual([result.statistics.amount.sum, result.filter, result.rows_in_file], [
      sum,
      understood,
      6,
    ]);
  }
  const all = await stats(" ");
  assert.deepEqual([all.statistics.amount.sum, all.filter], [63, undefined]);
});

Deno.test("a filter that cannot be applied gives no figure, and says what would work", async () => {
  const faults = [
    ["North", /compares no column. The columns are "day", "region".*column = value/],
    ["none", /For all rows, leave it out/],
    ["area = North", /names "area", which is no column. The columns are "day"/],
    ["region = West", /No row has region = "West". "region" holds "North", "north", "South"/],
    ["region != Nort", /No row has region = "Nort" to leave out/],
    ["amount > 100", /No row has amount > 100. "amount" runs from 1 to 32/],
    ["amount = 1,002", /No row has amount = 1002/],
    ["amount > 5%", /cannot be compared with "5%"/],
    ["region > 5", /needs two numbers/],
    ["day > 01/02/2024", /ambiguous. Write it as YYYY-MM-DD/],
  ];
  for (const [filter, message] of faults) await assert.rejects(stats(filter), message);
  assert.ok((await stats("region = South or West")).warnings.includes('No row has region = "West".'));
});

Deno.test("rows that a filter leaves out still settle how numbers are written", async () => {
  const text = "shop;amount\na;1.500\na;1.500\nb;2,5\n";
  assert.equal((await stats("shop = a", text)).statistics.amount.sum, 3000);
  assert.equal((await stats("amount > 100", text)).rows, 2);
  assert.equal((await stats("shop = a", text, { drop_duplicates: true })).statistics.amount.sum, 1500);
  assert.equal((await stats("shop = b", "shop,amount\na,$1\nb,€2\n")).statistics.amount.unit, "€");
});

Deno.test("a filtered chart draws only those rows, and says so", async () => {
  await using skill = await openSkill("data-analyst", { files: { "a.csv": SALES }, grants: { write: true } });
  const args = { path: "a.csv", type: "bar", x: "region", y: "amount", filter: "day = 2024-01" };
  const { chart, filter } = await skill.json("create_chart", args);
  assert.equal(filter, "day = 2024-01");
  assert.match(skill.space.read(chart), /Only rows where day = 2024-01[^]*South/);
  assert.doesNotMatch(skill.space.read(chart), /Trinidad/);
});
