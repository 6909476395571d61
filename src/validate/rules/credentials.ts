import { findCredentials } from "../../support/secrets.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const credential: Rule = {
  id: "credential",
  severity: "error",
  summary: "A file holds an API key, a token or a private key.",
  explanation:
    "A skill is shared, and its files are sent to model providers. Revoke the credential, and have the " +
    "skill read it from an environment variable. The rule knows the keys of AWS, GitHub, GitLab, Google, Hugging " +
    "Face, npm, NVIDIA, Slack, Stripe and the `sk-` family. Evident placeholders pass. Reports never show the key.",
};

export const credentials: RuleGroup = {
  title: "Credentials",
  rules: [credential],
  *checkText(text) {
    for (const { kind, at, end } of findCredentials(text)) {
      const hint = "Revoke it, and read it from an environment variable instead.";
      yield { rule: credential, at, end, message: `This looks like ${kind}.`, hint };
    }
  },
};
