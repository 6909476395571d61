import assert from "node:assert/strict";
import { strToU8, zipSync } from "fflate";
import { ENCODERS } from "../../src/support/encoding.ts";
import { openSkill } from "./harness.js";

const FORMATS = { date: 1, money: 2, stamp: 3, time: 4 };

/** A cell is text, a number, `[number, format]` or the XML that follows its place. Tables start at B2. */
function workbook(sheets, properties = "") {
  const cell = (value) => {
    if (Array.isArray(value)) return `s="${FORMATS[value[1]]}"><v>${value[0]}</v>`;
    if (typeof value === "number") return `><v>${value}</v>`;
    return value.includes("<") ? value : `t="inlineStr"><is><t>${value}</t></is>`;
  };
  const row = (cells, index) =>
    `<row r="${index + 2}">${
      cells.map((value, at) => `<c r="${"BCDE"[at]}${index + 2}" ${cell(value)}</c>`).join("")
    }</row>`;
  const names = Object.keys(sheets);
  const each = (write) => names.map(write).join("");
  const parts = {
    "xl/workbook.xml": `<workbook><workbookPr ${properties}/>${
      each((name, at) => `<sheet name="${name}" r:id="${at}" ${name === "Hidden" ? 'state="hidden"' : ""}/>`)
    }</workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationship Id="s" Type="/styles" Target="styles.xml"/>` +
      each((_, at) => `<Relationship Id="${at}" Type="/worksheet" Target="${at}.xml"/>`),
    "xl/styles.xml": `<numFmt numFmtId="164" formatCode="#,##0 &quot;days&quot;"/>
      <numFmt numFmtId="165" formatCode="d/m/yy h:mm"/>
      <cellXfs>${[0, 14, 164, 165, 20].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs>`,
    ...Object.fromEntries(names.map((name, at) => [`xl/${at}.xml`, sheets[name].map(row).join("")])),
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));
}

const TEXT = "région\tcoût\r\nZürich\t5 €\r\nGenève\t7 €\r\nZürich\t1 €\r\n";
const FILES = {
  "ansi.csv": ENCODERS["windows-1252"](TEXT.replaceAll("\t", ";")),
  "unicode.txt": ENCODERS["utf-16le"](`\uFEFF${TEXT}`),
  "book.xlsx": workbook({
    Hidden: [["n"], [9]],
    Blank: [],
    Sales: [
      ["Sales so far"],
      ["sold", "region", "amount", "at"],
      [[45323, "date"], "North", [1.234, "money"], [0.5625, "time"]],
      [[45324.75, "stamp"], "South", 2.125, 't="e"><v>#N/A</v>'],
      [[45325, "date"], "North", "><f>D4*2</f><v>2.4680000000000004</v>"],
      ["Total", "", "><f>SUM(D4:D6)</f><v>5.827</v>"],
    ],
    Costs: [["cost"], [3], [4], ["><f>B3+B4</f><v></v>"]],
  }),
  "mac.xlsx": workbook({ Only: [["sold"], [[43861, "date"]]] }, 'date1904="1"'),
  "far.xlsx": workbook({ Only: [['><v>1</v></c></row><row r="999999999"><c><v>1</v>']] }),
  "text.xlsx": "a,b\n1,2\n",
};

Deno.test("data-analyst reads what Excel saves", async (test) => {
  await using skill = await openSkill("data-analyst", { files: FILES, grants: { write: true } });

  await test.step("text in Windows-1252 and UTF-16", async () => {
    for (const path of ["ansi.csv", "unicode.txt"]) {
      const { coût } = (await skill.json("compute_stats", { path, filter: "région = Zürich" })).statistics;
      assert.deepEqual([coût.sum, coût.unit], [6, "€"]);
    }
  });

  await test.step("a workbook's dates and numbers, whatever their formats", async () => {
    assert.deepEqual((await skill.json("read_csv", { path: "book.xlsx" })).sample, [
      { sold: "2024-02-01", region: "North", amount: 1.234, at: "13:30:00" },
      { sold: "2024-02-02 18:00:00", region: "South", amount: 2.125, at: "#N/A" },
      { sold: "2024-02-03", region: "North", amount: 2.468, at: null },
    ]);
    const mac = await skill.json("read_csv", { path: "mac.xlsx" });
    assert.deepEqual([mac.sample, mac.sheet], [[{ sold: "2024-02-01" }], undefined]);
  });

  await test.step("the sheet that was read is named, and another can be chosen", async () => {
    const north = await skill.json("compute_stats", { path: "book.xlsx", filter: "region = North" });
    assert.equal(north.statistics.amount.sum, 3.702);
    assert.match(north.sheet, /Only the sheet "Sales" was read, not "Hidden", "Blank", "Costs"/);
    const costs = await skill.json("compute_stats", { path: "book.xlsx#costs" });
    assert.equal(costs.statistics.cost.sum, 7);
    assert.match(costs.warnings[0], /line 5 has "=B3\+B4", which is not a number/);
    const { chart } = await skill.json("create_chart", { path: "book.xlsx#Sales", type: "pie", x: "region" });
    assert.equal(chart, "book-pie.svg");
  });

  await test.step("errors say what to give instead", async () => {
    const error = (path, args) => skill.error("compute_stats", { path, ...args });
    assert.match(await error("book.xlsx#Tax"), /no sheet "Tax". Its sheets are .*"Costs"/);
    assert.match(await error("book.xlsx", { columns: "cost" }), /no column "cost".*Only the sheet "Sales"/);
    assert.match(await error("text.xlsx"), /does not open as a workbook/);
    assert.match(await error("far.xlsx"), /over 64 MB/);
  });
});
