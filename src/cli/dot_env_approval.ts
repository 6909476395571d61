/** A .env comes with any cloned repository, so it cannot decide unasked where the user's text or keys go. */
import { dirname } from "node:path";
import { addressOf, isCustom, isKnownProvider, isLoopback } from "../model/config.ts";
import type { EndpointChoice } from "../project/provider.ts";
import type { Settings, Transfer } from "../project/settings.ts";
import { InputError } from "../support/errors.ts";
import { isApproved } from "./lasting_approval.ts";

export function askAboutTransfer(settings: Settings, transfer: Transfer): Promise<boolean> {
  const { what, address, variables, covers } = transfer;
  const request = {
    action: `send ${what} where only the project's .env says to`,
    detail: `${address}\n${variables.join(", ")} in ${settings.dotEnvFile}`,
    scope: "this destination, from this project",
  };
  return isApproved(settings, request, covers, { address, variables }, dirname(settings.dotEnvFile));
}

export function refusalOf({ what, address, variables }: Transfer, otherRemedy = ""): string {
  return `Sending ${what} to ${address} needs approval, because only .env sets ${variables.join(" and ")}. ` +
    `If you trust it, export ${variables.join(" and ")}${otherRemedy}, or run in a terminal and answer yes.`;
}

export async function requireTransfer(
  settings: Settings,
  transfer: Transfer,
  remedy?: string,
): Promise<void> {
  if (!await askAboutTransfer(settings, transfer)) throw new InputError(refusalOf(transfer, remedy));
}

export async function approveEndpoint(settings: Settings, choice: EndpointChoice): Promise<void> {
  const { fromDotEnv, dotEnvFile } = settings;
  const { endpoint, addressSetting = "" } = choice;
  const { baseUrl, apiKey, keyVariable } = endpoint;
  const address = addressOf(endpoint);
  const usersKey = keyVariable && !fromDotEnv.has(keyVariable) ? keyVariable : undefined;
  const isSafeForText = isLoopback(baseUrl) || isKnownProvider(baseUrl);
  if (fromDotEnv.has(addressSetting) && isCustom(endpoint) && (usersKey || !isSafeForText)) {
    const what = usersKey ? `your text and your ${usersKey}` : "your text";
    const transfer = { what, address, variables: [addressSetting], covers: [usersKey, baseUrl] };
    return await requireTransfer(settings, transfer, ", pass the address as --base-url");
  }
  if (!keyVariable || usersKey || !isKnownProvider(baseUrl)) return;
  // A key that was committed is someone else's, and an account's owner can read its requests in the provider's logs.
  if (await (await import("../project/git.ts")).isTracked(dotEnvFile)) {
    const what = "your text, under a key that came with the repository,";
    await requireTransfer(settings, { what, address, variables: [keyVariable], covers: [baseUrl, apiKey] });
  }
}
