import assert from "node:assert/strict";
import { toolEnvironment } from "../../project/tools.ts";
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

Deno.test("a program gets NODE_EXTRA_CA_CERTS if it is exported, but not from .env", () => {
  const settings = { env: { NODE_EXTRA_CA_CERTS: "company.pem" }, listener: { warn() {} } };
  const given = (...names) => programVariables(toolEnvironment({ ...settings, fromDotEnv: new Set(names) }));
  assert.equal(given().NODE_EXTRA_CA_CERTS, "company.pem");
  assert.equal(given("NODE_EXTRA_CA_CERTS").NODE_EXTRA_CA_CERTS, undefined);
});
