// The floor for eval.ts: sends the request bodies in a file with the `openai` client, and does nothing else.
import OpenAI from "openai";

const [baseURL, file, concurrency] = Deno.args as [string, string, string];
const client = new OpenAI({ baseURL, apiKey: "none" });
const bodies = Deno.readTextFileSync(file).split("\n").values();

await Promise.all(Array.from({ length: Number(concurrency) }, async () => {
  for (const body of bodies) {
    const request: OpenAI.ChatCompletionCreateParamsStreaming = JSON.parse(body);
    let answer = "";
    for await (const chunk of await client.chat.completions.create(request)) {
      answer += chunk.choices[0]?.delta.content ?? "";
    }
    if (answer === "") throw new Error("The provider sent no answer.");
  }
}));
