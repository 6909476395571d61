import assert from "node:assert/strict";
import { namesSkill, taskFrom } from "./filter.ts";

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

Deno.test("taskFrom() checks a term exactly only if the part has it as code or in quotes", () => {
  const text =
    'Do a binary search (`git bisect`), and say "found".\n\n```sh\n# first step\nmake all # slow build\n```';
  const skill = { folder: import.meta.dirname, file: import.meta.filename };
  const checkOf = (term) =>
    taskFrom(
      { request: "Help", files: [], result_file: "", key_terms: [term], rubric: "Works." },
      { text },
      skill,
    )
      .checks[0];
  for (const term of ["git bisect", "found", "make all"]) {
    assert.deepEqual(checkOf(term), { ResponseContains: term });
  }
  for (const term of ["binary search", "and say", "first step", "slow build"]) {
    assert.ok(checkOf(term).LLMJudge, term);
  }
});
