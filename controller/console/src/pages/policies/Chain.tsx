import { listOf, type Policy, type Step } from "../../api/types";
import { plural, visible } from "../../format";
import { Badge } from "../../ui/marks";

export const stepsOf = (chain: Policy["chain"] | undefined): Step[] =>
  listOf(chain).map((step) => (typeof step === "string" ? { function: step } : step));

function describe(step: Step): string {
  const categories = listOf(step.categories);
  const details = [
    step.action,
    step.ruleSet,
    categories.length > 0 && plural(categories.length, "category", "categories"),
    step.mode === "mirror" && "mirror",
    step.dropFrom && `drops from ${step.dropFrom}`,
  ];
  return visible([step.function, ...details].filter(Boolean).join(" · "));
}

export function Chain({ of }: { of: Policy["chain"] | undefined }) {
  const steps = stepsOf(of);
  return (
    <span class="row tight">
      {steps.length === 0 && <Badge tone="good">allow</Badge>}
      {steps.map((step) => (
        <Badge key={step.function} tone={step.action === "deny" ? "bad" : "info"}>
          {describe(step)}
        </Badge>
      ))}
    </span>
  );
}
