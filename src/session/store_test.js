import assert from "node:assert/strict";
import { join } from "node:path";
import { workspace } from "../../tests/support/cli.js";
import { ConversationStore } from "./store.ts";

const EMPTY = {
  id: "one",
  folder: "/",
  inputs: [],
  added_folders: [],
  unloaded: [],
  skills: [],
  messages: [],
};
const inputsIn = (home) => [...new ConversationStore(home).all()].flatMap(({ inputs }) => inputs).sort();

Deno.test("a write that leaves the file's time as it was still makes the next writer branch", () => {
  using space = workspace();
  const file = join(space.home, "conversations", "one.json");
  new ConversationStore(space.home).save(EMPTY);
  Deno.utimeSync(file, 1, 1);
  const [left, right] = [new ConversationStore(space.home), new ConversationStore(space.home)];
  for (const store of [left, right]) store.open("one", "/");
  assert.equal(left.save({ ...EMPTY, inputs: ["a"] }), "one");
  Deno.utimeSync(file, 1, 1);
  assert.notEqual(right.save({ ...EMPTY, inputs: ["b"] }), "one");
  assert.deepEqual(inputsIn(space.home), ["a", "b"]);
});

Deno.test("writers that save one conversation at the same instant lose nothing", async () => {
  const [writers, rounds] = [2, 40];
  using space = workspace();
  for (let round = 0; round < rounds; round++) {
    new ConversationStore(space.home).save({ ...EMPTY, id: `${round}-` });
  }
  const source = `
    import { ConversationStore } from ${JSON.stringify(import.meta.resolve("./store.ts"))};
    onmessage = ({ data: { home, writer, arrived } }) => {
      for (let round = 0; round < ${rounds}; round++) {
        const store = new ConversationStore(home);
        const chat = store.open(round + "-", "/");
        Atomics.add(arrived, round, 1);
        while (Atomics.load(arrived, round) < ${writers});
        store.save({ ...chat, inputs: [round + "." + writer] });
      }
      postMessage("done");
    };`;
  const arrived = new Int32Array(new SharedArrayBuffer(4 * rounds));
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const workers = Array.from({ length: writers }, () => new Worker(url, { type: "module" }));
  try {
    await Promise.all(workers.map((worker, writer) =>
      new Promise((resolve, reject) => {
        Object.assign(worker, { onmessage: resolve, onerror: reject });
        worker.postMessage({ home: space.home, writer, arrived });
      })
    ));
  } finally {
    for (const worker of workers) worker.terminate();
  }
  assert.equal(new Set(inputsIn(space.home)).size, writers * rounds);
});
