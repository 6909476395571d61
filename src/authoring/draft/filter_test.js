import assert from "node:assert/strict";
import { namesSkill } from "./filter.ts";

Deno.test("namesSkill() finds a name however it is joined", () => {
  for (const prompt of ["run tide-tables", "TIDE_TABLES now", "the tide tables?", "用tide-tables查"]) {
    assert.ok(namesSkill(prompt, "tide-tables"), prompt);
  }
  assert.ok(!namesSkill("tables of the tide", "tide-tables"));
  assert.ok(namesSkill("my c++ helper", "c++-helper"));
});

Deno.test("namesSkill() takes a one-word name for the subject, unless it is used as a name", () => {
  for (
    const prompt of [
      "the pdf skill",
      'the "pdf" skill',
      "/pdf merge",
      "Use pdf to merge",
      "skill: pdf",
      "$pdf",
    ]
  ) {
    assert.ok(namesSkill(prompt, "pdf"), prompt);
  }
  for (const prompt of ["merge two PDF files", "open a.pdf", "use pdfplumber", "a Word/PDF file"]) {
    assert.ok(!namesSkill(prompt, "pdf"), prompt);
  }
});
