import type { Catalogue } from "../../routing/router.ts";
import {
  invocableSkills,
  type Listing,
  listing,
  shortlist,
  type ShortlistOptions,
  withinBudget,
} from "../listing.ts";

export async function candidatesFor(
  catalogue: Catalogue,
  prompt: string,
  options: ShortlistOptions,
): Promise<Listing> {
  const all = invocableSkills(catalogue);
  return listing(
    withinBudget(all, options.budget).length === all.length
      ? all
      : await shortlist(catalogue, prompt, options),
  );
}
