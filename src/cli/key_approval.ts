import { addressOf, type Endpoint } from "../model/config.ts";
import { InputError } from "../support/errors.ts";
import { isApproved } from "./lasting_approval.ts";
import type { Settings } from "./settings.ts";

/** A .env comes with any cloned repository, so it cannot redirect the user's own key unasked. */
export async function approveKey(
  settings: Settings,
  endpoint: Endpoint,
  addressSetting: string,
): Promise<void> {
  const [key, address] = [endpoint.keyVariable, addressOf(endpoint)];
  const request = {
    action: `send ${key} from your environment to a server that only this folder's .env names`,
    detail: address,
    scope: "this server, from this folder",
  };
  if (await isApproved(settings, request, [key, endpoint.baseUrl], { key, address })) return;
  throw new InputError(
    `${key} comes from your environment, but only .env (${addressSetting}) names ${address}, so the key was ` +
      "not sent. To approve that server, pass it as --base-url, or run in a terminal and answer yes.",
  );
}
