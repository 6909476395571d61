import assert from "node:assert/strict";
import { programVariables } from "./environment.ts";

// ssh and docker need ProgramData: AiondaDotCom/mcp-ssh#10, docker/for-win#14860 and
// modelcontextprotocol/typescript-sdk#2037.
Deno.test("a program gets the variables that Windows sets, and none that only begin like them", () => {
  const usual = [
    ...[
      "ProgramData",
      "ProgramFiles",
      "ProgramFiles(x86)",
      "ProgramW6432",
      "CommonProgramFiles",
      "SystemDrive",
    ],
    ...[
      "SystemRoot",
      "HOMEDRIVE",
      "HOMEPATH",
      "USERNAME",
      "USERDOMAIN",
      "USERPROFILE",
      "APPDATA",
      "LOCALAPPDATA",
    ],
    ...["PROCESSOR_ARCHITECTURE", "Path"],
  ];
  const env = Object.fromEntries([...usual, "PROGRAM_TOKEN", "USERNAME_SECRET"].map((name) => [name, "x"]));
  assert.deepEqual(Object.keys(programVariables(env)), [...usual, "NO_COLOR"]);
});
