import assert from "node:assert/strict";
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
    "old.py": new Uint8Array([0xe9]),
    "docs/a.md": "Hi",
  });
  assert.match(await scan(skill, "."), /Skipped old\.py: it is not UTF-8.*Files scanned: 1\. Matches: 0/s);
  assert.match(await scan(skill, "absent.py"), /absent\.py does not exist/);
  assert.match(await scan(skill, "docs"), /No source file was scanned/);
});
