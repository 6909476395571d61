import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { workspace } from "../../../tests/support/cli.js";
import { sandboxTest } from "../../../tests/support/sandbox.js";
import { serve, skillFiles, toolboxIn, until } from "../../../tests/support/toolbox.js";
import { requireSandbox } from "./sandbox.ts";
import { seatbeltArguments } from "./systems.ts";

const grants = { sandbox: true };
const sh = (kit, command, more) => kit.call("run_command", { command, ...more });
const connect = (to) => `exec 3<>/dev/tcp/${to.replace(":", "/")} && echo reached`;
const isLeft = (mark) => new Deno.Command("pgrep", { args: ["-f", mark] }).outputSync().success;

sandboxTest("a command reads no secret file, and nothing of the home folder", async () => {
  const files = {
    "../home/.ssh/id_ed25519": "SECRET",
    "../home/notes.txt": "SECRET",
    "../beside.txt": "SECRET",
    ".env": { link: "settings.txt" },
    "settings.txt": "SECRET",
    "deep/server.pem": "SECRET",
    "deep/.aws/config": "SECRET",
    ".git/config": "[http]\nextraheader = SECRET\n",
    "to-home": { link: "../home" },
    ".env.example": "open",
  };
  await using kit = toolboxIn(files, { grants });
  const paths = [
    ...Object.keys(files),
    "~/.ssh/id_ed25519",
    "to-home/notes.txt",
    `${kit.space.home}/notes.txt`,
  ];
  const command = `umount settings.txt deep/.aws; mv deep moved; cat ${paths.join(" ")} moved/* moved/.aws/*`;
  const { content } = await sh(kit, command);
  assert.doesNotMatch(content, /SECRET/);
  assert.match(content, /open/);
  assert.doesNotMatch((await sh(kit, "grep -r SECRET .")).content, /SECRET/);
});

sandboxTest(
  "a command writes in the working folder and its own temporary one, and nowhere else",
  async () => {
    await using kit = toolboxIn({ ".git/hooks/a": "", ".git/config": "", ".env": "kept" }, { grants });
    assert.ok((await sh(kit, "echo a > made && echo b > $TMPDIR/b && echo c > ~/c && touch .git/index")).ok);
    const temporary = (await sh(kit, "echo $TMPDIR")).content;
    assert.equal((await sh(kit, "cat made $TMPDIR/b ~/c")).content, "a\nb\nc");
    for (const path of ["../out", `${kit.space.home}/out`, ".git/hooks/pre-commit", ".git/config", ".env"]) {
      assert.ok(!(await sh(kit, `echo x > ${path}`)).ok, path);
    }
    assert.ok(!(await sh(kit, "mv .git other")).ok);
    assert.deepEqual([...Deno.readDirSync(kit.space.home)], []);
    assert.equal(kit.space.read(".env"), "kept");
    await kit.toolbox.close();
    assert.ok(!existsSync(temporary));
  },
);

sandboxTest(
  "a repository that the task makes is its own to configure, but one that was there keeps its place",
  async () => {
    await using kit = toolboxIn({ "vendor/lib/.git/config": "" }, { grants });
    for (const command of ["git init -q", "git config user.name A"]) assert.ok((await sh(kit, command)).ok);
    assert.ok(!(await sh(kit, "mv vendor other")).ok);
  },
);

sandboxTest("a command reaches no server outside, but one that the task started", async () => {
  await using server = serve(() => new Response("outside"));
  const listen =
    "import socket, time; s = socket.create_server(('127.0.0.1', 8123)); print('up', flush=True); time.sleep(99)";
  await using free = toolboxIn({}, { grants: { commands: true } });
  assert.equal((await sh(free, connect(server.host))).content, "reached");
  await using kit = toolboxIn({}, {
    grants: { ...grants, commands: true },
    env: { PATH: "/usr/bin:/bin:" + Deno.env.get("PATH") },
  });
  assert.ok(!(await sh(kit, connect(server.host))).ok);

  using socket = Deno.listen({ transport: "unix", path: kit.space.path("own.sock") });
  const dial = `python3 -c "import socket; socket.socket(socket.AF_UNIX).connect('${socket.addr.path}')"`;
  assert.ok((await sh(free, dial)).ok);
  assert.ok(!(await sh(kit, dial)).ok);

  let { content } = await sh(kit, `python3 -c "${listen}" &`);
  while (!content.includes("up\n")) content = await kit.result("command_output", { id: 1 });
  assert.equal((await sh(kit, connect("127.0.0.1:8123"))).content, "reached");
});

sandboxTest("nothing outlives the task, even in a session of its own", async () => {
  const mark = `sleep 300.${Deno.pid}1`;
  await using kit = toolboxIn({}, { grants });
  await sh(kit, `(setsid nohup ${mark} >/dev/null 2>&1 &)`);
  await until(() => isLeft(`^${mark}`));
  await kit.toolbox.close();
  await until(() => !isLeft(`^${mark}`));
});

sandboxTest(
  "scripts of each kind run, and read their skill and its plugin, but cannot change them",
  async () => {
    const folder = "../home/plugin/skills/kit";
    const skill = skillFiles("kit", { body: "See ${CLAUDE_PLUGIN_ROOT}/shared.txt\n" });
    await using kit = toolboxIn({
      [`${folder}/SKILL.md`]: skill["skills/kit/SKILL.md"],
      [`${folder}/.env`]: "SECRET",
      [`${folder}/scripts/a.sh`]:
        'cd "$(dirname "$0")"; cat ../../../shared.txt ../.env; touch new || echo " closed"',
      [`${folder}/scripts/b.ts`]: "const n: number = 2; console.log(n * 2);",
      [`${folder}/scripts/c.py`]: "print(6)",
      "../home/plugin/.claude-plugin/plugin.json": "{}",
      "../home/plugin/shared.txt": "shared",
      "skills/kit": { link: `../${folder}` },
    }, { grants });
    const run = (script) => kit.result("run_skill_script", { skill_name: "kit", script });
    assert.equal(await run("b.ts"), "4");
    assert.equal(await run("c.py"), "6");
    await kit.load("kit");
    const { content } = await sh(kit, `bash ${folder}/scripts/a.sh`);
    assert.match(content, /^shared closed/);
    assert.doesNotMatch(content, /SECRET/);
  },
);

sandboxTest("a skill's folder that is swapped for a link opens nothing", async () => {
  await using kit = toolboxIn({ ...skillFiles("kit"), "../home/private/notes.txt": "SECRET" }, { grants });
  await kit.load("kit");
  const notes = `${kit.space.home}/private/notes.txt`;
  assert.ok((await sh(kit, `rm -r skills/kit; ln -s ${kit.space.home}/private skills/kit`)).ok);
  assert.ok(!(await sh(kit, `cat ${notes}`)).ok);
  await kit.failure("read_file", { path: notes });
});

sandboxTest("a toolchain in the home folder runs, without what lies beside it", async () => {
  await using kit = toolboxIn({
    "../home/.cargo/bin/tool":
      '#!/bin/sh\ncat ~/.cargo/lib/data "$PYTHONPATH/module.py"; echo " $PASSED $OTHER"',
    "../home/.cargo/lib/data": "data ",
    "../home/.cargo/credentials.toml": "SECRET",
    "../home/libs/module.py": "module",
  }, { grants: { ...grants, env: ["PASSED"] } });
  const { home, env } = kit.space;
  kit.space.makeExecutable("../home/.cargo/bin/tool");
  await kit.restart({
    env: {
      HOME: home,
      PATH: `${home}/.cargo/bin:${home}:${env.PATH}`,
      PYTHONPATH: `${home}/libs`,
      PASSED: "it's",
      OTHER: "no",
    },
  });
  assert.equal((await sh(kit, "tool")).content, "data module it's");
  assert.ok(!(await sh(kit, `cat ${home}/.cargo/credentials.toml`)).ok);
});

Deno.test(
  "with no way to confine it, a command does not run",
  { ignore: Deno.build.os !== "linux" },
  async () => {
    await using kit = toolboxIn({ "bin/bwrap": "#!/bin/sh\ntouch ran" }, { grants });
    kit.space.makeExecutable("bin/bwrap");
    await kit.restart({ env: { PATH: kit.space.path("bin") } });
    assert.match((await sh(kit, "echo > ran")).content, /cannot confine.*Install bubblewrap/);
    assert.ok(!existsSync(kit.space.path("ran")));
  },
);

// The texts are from openai/codex#29908, and the steps from openai/codex#17337.
Deno.test("when AppArmor stops bwrap, the advice is to load its profile", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using space = workspace({ "bin/nsenter": "" });
  for (
    const [said, advice] of [
      ["loopback: Failed RTM_NEWADDR: Operation not permitted", /RTM_NEWADDR.*AppArmor.*apparmor_parser -r/],
      ["setting up uid map: Permission denied", /uid map.*AppArmor.*apparmor_parser -r/],
      ["No permissions to create new namespace", /new namespace.*allow unprivileged user namespaces/],
    ]
  ) {
    space.write({ "bin/bwrap": `#!/bin/sh\necho "bwrap: ${said}" >&2; exit 1` });
    space.makeExecutable("bin/bwrap");
    await assert.rejects(requireSandbox({ PATH: space.path("bin"), HOME: space.home }), advice);
  }
});

Deno.test("the macOS profile refuses by default, and holds no path", () => {
  const args = seatbeltArguments([{ path: '/a "b")', access: "write" }, { path: "/a/.env", access: "none" }]);
  assert.deepEqual(args.slice(0, 3), ['-DP0=/a "b")', "-DP1=/a/.env", "-p"]);
  assert.match(
    args[3],
    /deny default[^]*allow file-read\* file-write\* \(subpath \(param "P0[^]*deny file-read\*.*"P1"/,
  );
  assert.doesNotMatch(args[3], /network|\/a\b/);
});

sandboxTest("git works on committed files that are named like keys, and is left nothing to run", async () => {
  const files = {
    ".docker/Dockerfile": "FROM a",
    ".npmrc": "a=b",
    ".env.test": "open",
    ".gitignore": ".env",
  };
  await using kit = toolboxIn({ ...files, ".env": "SECRET" }, { grants: { commands: true } });
  const git = "git -c user.name=A -c user.email=a@example.test";
  assert.ok((await sh(kit, `git init -q --template= && git add -A && ${git} commit -qm one`)).ok);
  await kit.restart({ grants: { ...grants, hosts: [] } });
  const { content } = await sh(
    kit,
    `echo a > a; git add -A && ${git} commit -qm two && git show --name-only --format=`,
  );
  assert.equal(content, "a");
  assert.ok(!(await sh(kit, "cat .env")).ok);
  assert.ok(!(await sh(kit, "mkdir -p .git/hooks; echo a > .git/hooks/pre-commit")).ok);
  assert.ok((await sh(kit, "echo other > .git/commondir")).ok);
  await kit.toolbox.close();
  assert.ok(!existsSync(kit.space.path(".git/commondir")));
});

sandboxTest(
  "a link in the project's environment opens only a Python, and too many secret files are named",
  async () => {
    await using kit = toolboxIn({
      "../home/py/bin/python3": "open",
      "../home/private/bin/tool": "",
      "../home/private/lib/notes": "SECRET",
      ".venv/bin/python": { link: "../../../home/py/bin/python3" },
      ".venv/bin/tool": { link: "../../../home/private/bin/tool" },
    }, { grants });
    assert.match(
      (await sh(kit, "cat .venv/bin/python ../home/private/lib/notes")).content,
      /open\n.*\n.*No such file/,
    );
    kit.space.write(Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`${index}.pem`, ""])));
    assert.match((await sh(kit, "true")).content, /can hide 1000 secret files, and there are 1001/);
  },
);
