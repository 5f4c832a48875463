import type { Alert } from "../../api/types";
import { visible } from "../../format";
import { Badge } from "../../ui/marks";

/** EVE's `severity` is the rule's priority. What a policy calls severity is another scale. */
export function Priority({ of }: { of?: number }) {
  if (typeof of !== "number") return null;
  const [tone, name] = of <= 1 ? ["bad", "High"] : of === 2 ? ["warn", "Medium"] : ["plain", "Low"];
  return <span class={`severity ${tone}`}>{name}</span>;
}

export function Action({ of }: { of: Alert }) {
  if (of.pass?.would_block) return <Badge tone="warn">would block</Badge>;
  const action = of.alert?.action;
  return action ? (
    <Badge tone={action === "blocked" ? "bad" : "plain"}>{visible(action)}</Badge>
  ) : null;
}

export const titleOf = ({ alert, event_type }: Alert) =>
  visible(alert?.signature || alert?.signature_id || event_type || "Unreadable record");
