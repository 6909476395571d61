import {
  callsOf,
  imagesOf,
  type Message,
  textMessage,
  textOf,
  textParts,
  type ToolCall,
} from "../../model/message.ts";

/**
 * Messages for a model whose template may drop calls and results, or refuse two messages in a row from the user.
 * Each depends on nothing after it, so a longer history gives a longer list with the same start.
 */
export function plainMessages(messages: readonly Message[]): Message[] {
  const plain: Message[] = [];
  for (const message of messages) {
    const role = message.role === "tool" ? "user" : message.role;
    const earlier = plain.at(-1)?.role === role ? plain.pop() : undefined;
    const texts = [earlier && textOf(earlier), plainText(message)];
    const images = [earlier ?? [], message].flat().flatMap(imagesOf);
    plain.push(
      role === "user" ? { role, parts: [...textParts(...texts), ...images] } : textMessage(role, ...texts),
    );
  }
  return plain;
}

function plainText(message: Message): string {
  if (message.role === "tool") return `Result of ${message.name}:\n${textOf(message)}`;
  return [textOf(message), ...callsOf(message).map(callText)].filter(Boolean).join("\n");
}

function callText({ name, arguments: args }: ToolCall): string {
  return `{"tool": ${JSON.stringify(name)}, "arguments": ${args}}`;
}
