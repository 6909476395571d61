import assert from "node:assert/strict";
import { writeTask } from "./task.ts";

const skill = { folder: import.meta.dirname, file: import.meta.filename, description: "Keeps logs." };

/** The task of a writer that gives this reply to every question. */
function taskFor(reply, isSmall = true) {
  const whole = { key_terms: ["SIGNED"], answer: "SIGNED", rule: "Sign.", changes_file: true, ...reply };
  const writer = { ask: () => Promise.resolve(whole), isSmall: () => Promise.resolve(isSmall) };
  return writeTask(writer, skill, { title: "Log", text: "End with `SIGNED`." }, []);
}

Deno.test("a task checks the file that its request names, however that is spelt", async () => {
  for (const path of ["résumé.md", "报告.md", "my notes.txt", "README.MD", ".gitignore", "Makefile"]) {
    const { files, checks } = await taskFor({
      request: `Finish ${path}`,
      files: [{ path: `./${path}`, text: "a" }],
    });
    assert.deepEqual([files, checks], [{ [path]: "a" }, [{ FileContains: { path, text: "SIGNED" } }]]);
  }
});

Deno.test("there is no task if the file to change is made up, or a small writer chooses no term", async () => {
  const files = [{ path: "out.txt", text: "" }, { path: "data.csv", text: "1" }];
  assert.equal(await taskFor({ request: "Add up data.csv", files }), undefined);
  assert.equal(await taskFor({ request: "Finish the log", key_terms: [] }), undefined);
});

Deno.test("a file that the request does not name is left out", async () => {
  const files = [{ path: "invented.csv", text: "1,2" }];
  const task = await taskFor({ request: "How does log.txt end?", changes_file: false, files });
  assert.deepEqual([task.files, task.checks], [{}, [{ ResponseContains: "SIGNED" }]]);
});

Deno.test("a rule that was handed back unfilled gives no task", async () => {
  for (const rule of ["…", "...", "The answer …"]) {
    assert.equal(await taskFor({ request: "Finish the log", key_terms: [], rule }, false), undefined);
  }
});
