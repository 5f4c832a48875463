import type { Config } from "../../api/types";
import { type Original, useDraft, useDraftText } from "../../editor/drafts";
import { Workbench } from "../../editor/Workbench";
import { useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Heading, Tabs } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { Await } from "../../ui/states";
import { RolloutBadge } from "../Rollout";
import { WhatIf } from "../WhatIf";
import { Blocks } from "./Blocks";
import { bodyOf, languageOf, startOf, useConfig } from "./config";
import { History } from "./History";
import { NewPolicy } from "./NewPolicy";
import { PolicyList } from "./PolicyList";

export function Policies() {
  const { space, tenant, mayWrite } = useSession();
  const { part } = useRoute();
  const live = useConfig(space);
  const hasDraft = useDraftText(`${space}/config`) !== undefined;
  return (
    <>
      <Heading
        title="Policies"
        actions={
          <>
            <RolloutBadge />
            {mayWrite && live.data && <NewPolicy live={live.data} />}
          </>
        }
      >
        {tenant
          ? "The first that matches a flow decides it"
          : "The operator's, which come before every tenant's"}
      </Heading>
      <Tabs
        of={[
          ["", "In force"],
          ["editor", <>Editor {hasDraft && <Badge tone="info">draft</Badge>}</>],
          ["history", "History"],
        ]}
      />
      {part === "history" ? (
        <History />
      ) : (
        <Await of={live}>
          {(data) =>
            part === "editor" ? (
              <Editor live={data} />
            ) : (
              <>
                <PolicyList config={data.config} />
                <Blocks />
              </>
            )
          }
        </Await>
      )}
    </>
  );
}

function Editor({ live }: { live: Original & { config: Config } }) {
  const route = `${useSession().space}/config`;
  const { policy } = useRoute().query;
  const draft = useDraft(route, live);
  return (
    <>
      <Workbench
        key={policy}
        route={route}
        language={languageOf(live.config)}
        draft={draft}
        start={(text) => (policy ? startOf(text, policy) : undefined)}
        help="Edit the document, or choose New policy. It is checked as you type, and nothing changes until you apply it."
      />
      {draft.isChanged && (
        <WhatIf part="draft" text={draft.text} body={() => bodyOf(draft.text, live.config)} />
      )}
    </>
  );
}
