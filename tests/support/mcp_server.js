/**
 * A stdio MCP server that misbehaves on request. Its tools come three to a page. Start it with Node.
 * REPLIES may hold JSON that maps a method to the `result` or `error` to give instead, or to null for silence.
 */
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

const names = [
  "die",
  "hang",
  "token",
  ...Array.from({ length: 30 }, (_, index) => `filler_${index}`),
  "get_tide",
];
const replies = JSON.parse(process.env.REPLIES ?? "{}");
const reply = (id, result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));

const helper = spawn("sleep", ["300"], { stdio: "ignore" });
appendFileSync("pids", `${process.pid}\n${helper.pid}\n`);
console.log("A log line on stdout");

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  appendFileSync("methods", `${method}\n`);
  if (method in replies) {
    if (replies[method]) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...replies[method] }));
  } else if (method === "initialize") {
    const { protocolVersion } = params;
    reply(id, { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "odd", version: "1" } });
  } else if (method === "tools/list") {
    const start = Number(params?.cursor ?? 0);
    const tools = names.slice(start, start + 3).map((name) => ({
      name,
      description: name === "get_tide" ? "Gives high water times." : "Other.",
      inputSchema: { type: "object" },
    }));
    reply(id, { tools, nextCursor: start + 3 < names.length ? `${start + 3}` : undefined });
  } else if (method === "tools/call" && params.name === "die") {
    console.error("Out of memory");
    process.exit(7);
  } else if (method === "tools/call" && params.name !== "hang") {
    const text = params.name === "token" ? `${process.env.API_TOKEN} ${process.env.LLM_API_KEY}` : "Noon";
    reply(id, { content: [{ type: "text", text }] });
  }
});
