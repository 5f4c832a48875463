import { useDraftText } from "../../editor/drafts";
import { useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Heading, Tabs } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { RolloutBadge } from "../Rollout";
import { Overrides } from "./Overrides";
import { OwnRules } from "./OwnRules";
import { SharedSets } from "./SharedSets";

export function Rules() {
  const { space, tenant } = useSession();
  const { part } = useRoute();
  const hasDraft = useDraftText(`${space}/rules`) !== undefined;
  return (
    <>
      <Heading title="Rules" actions={<RolloutBadge />}>
        What the ids step of a policy looks for
      </Heading>
      <Tabs
        of={[
          ["", "Shared sets"],
          Boolean(tenant) && ["own", <>Own rules {hasDraft && <Badge tone="info">draft</Badge>}</>],
          ["overrides", "Suppressions and overrides"],
        ]}
      />
      {part === "own" && tenant ? (
        <OwnRules />
      ) : part === "overrides" ? (
        <Overrides />
      ) : (
        <SharedSets />
      )}
    </>
  );
}
