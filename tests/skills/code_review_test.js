import assert from "node:assert/strict";
import { addedLines } from "../../skills/code-review/lib/diff.ts";
import { ENCODERS } from "../../src/support/encoding.ts";
import { openSkill } from "./harness.js";

const openReview = (files) => openSkill("code-review", { files, grants: { scripts: true } });
const scan = async (skill, ...args) =>
  (await skill.call("run_skill_script", { skill_name: "code-review", script: "scripts/scan.ts", args }))
    .content;

// The file, a line that must be reported with these words, and its safe twin, which must not.
const PATTERNS = [
  ["a.py", 'DB_PASSWORD = "tulip-and-daisy"', "A secret", 'DB_PASSWORD = os.environ["DB_PASSWORD"]'],
  [
    "b.py",
    'run(f"SELECT id FROM t WHERE n = {n}")',
    "SQL built",
    'run("SELECT id FROM t WHERE n = %s", (n,))',
  ],
  ["c.java", 'run("DELETE FROM t WHERE n = " + n);', "SQL built", 'run("DELETE FROM t WHERE n = ?", n);'],
  ["d.py", "eval(text)", "Text is run", "model.eval()  # and ast.literal_eval(text)"],
  ["e.py", "subprocess.run(line, shell=True)", "A command", "subprocess.run(words)"],
  ["f.py", "yaml.load(text)", "Loading untrusted", "yaml.load(text, yaml.SafeLoader)"],
  ["g.py", "get(url, verify=False)", "Certificate", "# get(url, verify=False)"],
  ["h.c", "strcpy(to, from);", "An unbounded", "fgets(to, size, stdin);"],
  ["i.js", "box.innerHTML = name;", "Text becomes HTML", 'box.innerHTML = "";'],
  ["j.py", "hashlib.md5(word)", "A broken hash", "hashlib.sha256(word)"],
  ["k.js", "const token = Math.random();", "A predictable", "const jitter = Math.random();"],
  ["l.py", "except:", "Errors are hidden", "except KeyError:"],
  ["m.py", "def add(item, to=[]):", "A mutable", "def add(item, to=None):"],
  ["n.ts", "jobs.forEach(async (job) => run(job));", "forEach", "jobs.forEach((job) => run(job));"],
  ["o.js", "xs.reduce((all, x) => [...all, x], []);", "Copying", "xs.reduce((sum, x) => sum + x, 0);"],
  ["p.js", "debugger;", "A breakpoint", "attach(debuggerPort);"],
  ["q.go", 'db.Query("SELECT * FROM t")', "Every column", 'db.Query("SELECT count(*) FROM t")'],
  ["r.js", "if (a == b) run();", "Loose equality", "if (a === b || c != null || d <= e) run();"],
  ["s.rs", "// TODO: retry", "Unfinished", "let todos = 1;"],
];

Deno.test("the scanner reports each pattern and not its safe twin, most serious first", async () => {
  const files = PATTERNS.map(([file, risky, , safe]) => [file, `\uFEFF${safe}\r\n${risky}\r\n`]);
  await using skill = await openReview({ ...Object.fromEntries(files), "node_modules/x.js": "eval(text)" });
  const report = await scan(skill);
  const hits = [...report.matchAll(/^(?:critical|warning|suggestion) (.*)/gm)].map((match) => match[1]);
  assert.equal(hits.length, PATTERNS.length, report);
  PATTERNS.forEach(([file, , words], index) =>
    assert.ok(hits[index].startsWith(`${file}:2 ${words}`), hits[index])
  );
  assert.doesNotMatch(report, /tulip/);
});

Deno.test("the scanner says what it did not scan", async () => {
  await using skill = await openReview({
    "ok.py": "x = 1\n",
    "old.py": new Uint8Array([0xe9, 0]),
    "docs/a.md": "Hi",
  });
  assert.match(await scan(skill, "."), /Skipped old\.py: it is not text.*Files scanned: 1\. Matches: 0/s);
  assert.match(await scan(skill, "absent.py"), /absent\.py does not exist/);
  assert.match(await scan(skill, "docs"), /No source file was scanned/);
});

const DIFF = `Subject: [PATCH] Stop calling eval(text)

diff --git a/app.py b/app.py
--- a/app.py
+++ b/app.py
@@ -10,4 +10,4 @@ def run(text): eval(text)
 os.system(kept)

-eval(text)
+pickle.loads(text)
 done()
@@ -40 +40,2 @@
-subprocess.run(line, shell=True)
\\ No newline at end of file
+if a == b:
+    breakpoint()
diff --git a/gone.js b/gone.js
--- a/gone.js
+++ /dev/null
@@ -1 +0,0 @@
-eval(text)
diff --git "a/caf\\303\\251.js" "b/caf\\303\\251.js"
--- /dev/null
+++ "b/caf\\303\\251.js"
@@ -0,0 +1,2 @@
+// eval(text)
+if (a == b) run();
--${" "}
2.43.0

+ eval(text) in the next message
`;
const placesIn = (report) =>
  [...report.matchAll(/^(?:critical|warning|suggestion) (\S+)/gm)].map(([, at]) => at);

Deno.test("the scanner flags only what a diff adds, at its place in the new file", async () => {
  const windows = DIFF.replaceAll("\n", "\r\n");
  const files = { "a.diff": DIFF, "b.patch": windows, "c.txt": ENCODERS["utf-16le"](`\uFEFF${windows}`) };
  await using skill = await openReview({ ...files, "other.py": "eval(text)" });
  const piped = (stdin, args) =>
    skill.text("run_skill_script", { skill_name: "code-review", script: "scripts/scan.ts", stdin, args });
  const reports = [await piped(DIFF), await piped(windows, ["-"])];
  for (const file of Object.keys(files)) reports.push(await scan(skill, file));
  for (const report of reports) assert.deepEqual(placesIn(report), ["app.py:12", "app.py:41", "café.js:2"]);
  assert.match(await piped("--- a/x.py\n+++ b/x.py\n@@ -1 +0,0 @@\n-eval(text)\n"), /Matches: 0/);
  assert.deepEqual(placesIn(await piped("--- notes\n- eval(text)\n+ 1\n")), ["stdin:2"]);
});

Deno.test("source code is not taken for a diff", async () => {
  await using skill = await openReview({
    "a.yml": "---\n- run: eval(text)\n",
    "b.py": 'DIFF = """\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"""\neval(text)\n',
    "c.diff": "1c1\n< eval(text)\n---\n> parse(text)\n",
  });
  const report = await scan(skill, "a.yml", "b.py", "c.diff");
  assert.deepEqual(placesIn(report), ["a.yml:2", "b.py:8"]);
  assert.match(report, /Skipped c.diff: .*unified format/);
});

Deno.test("added lines are found in the other shapes of a diff", () => {
  const shapes = [
    ["--- x.c\t2024-01-01\n+++ my x.c\t2024-01-02\n@@ -3 +3 @@\n-a\n+b", ["my x.c:3 b"]],
    ["--- b/x\n+++ b/x\n@@ -1 +1 @@\n--- a\n+++ b\n@@ -9,0 +10 @@\n+c", ["b/x:1 ++ b", "b/x:10 c"]],
    ["--- a/x\n+++ b/x\n@@ -1 +1 @@\n a\n+b\n+c\n--- a/y\n+++ b/y\n@@ -1,9 +5,9 @@\n+d", [
      "x:2 b",
      "x:3 c",
      "y:5 d",
    ]],
    ["--- a/x\n+++ b/x\n@@@ -1,2 -1,2 +1,2 @@@\n- a\n -b\n  c\n++d", ["x:2 d"]],
    ["\x1b[36m@@ -7 +7 @@\x1b[m\n\x1b[31m-a\x1b[m\n\x1b[32m+b\x1b[m", ["input:7 b"]],
  ];
  for (const [diff, expected] of shapes) {
    assert.deepEqual(
      addedLines(diff, "input").map(({ path, number, text }) => `${path}:${number} ${text}`),
      expected,
    );
  }
});
