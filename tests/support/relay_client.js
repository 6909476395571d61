// Stands for `agent` in a test's shell script, and has the test run the command. It passes on no stdin.
const [url, ...args] = Deno.args;
const body = JSON.stringify({ args, cwd: Deno.cwd(), env: Deno.env.toObject() });
const { code, stdout, stderr } = await (await fetch(url, { method: "POST", body })).json();
await new Blob([stderr]).stream().pipeTo(Deno.stderr.writable);
await new Blob([stdout]).stream().pipeTo(Deno.stdout.writable);
Deno.exit(code);
