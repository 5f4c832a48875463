import { path, withQuery, write } from "../../api/client";
import { LIVE, useAll, useGet } from "../../api/hooks";
import type { Diff, Outcome, Revision } from "../../api/types";
import { DiffView } from "../../editor/DiffView";
import { visible } from "../../format";
import { go, here, useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Ask } from "../../ui/Dialog";
import { Card } from "../../ui/layout";
import { Ago, Badge } from "../../ui/marks";
import { Await, Empty } from "../../ui/states";
import { ListTable } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { Rollout } from "../Rollout";
import { toYaml } from "./config";

export function History() {
  const { space, mayWrite } = useSession();
  const revisions = useAll<Revision>(`${space}/revisions`, LIVE);
  const current = revisions.data?.[0]?.revision;
  const chosen = Number(useRoute().query.revision) || current;
  return (
    <>
      <Rollout />
      <div class="halves top">
        <Card title="Revisions">
          <ListTable
            of={revisions}
            label="Revisions"
            id={(row) => row.revision}
            isChosen={(row) => row.revision === chosen}
            empty={
              <Empty title="Nothing has been changed yet">
                Each change will be listed here, to compare and to go back to.
              </Empty>
            }
            columns={[
              {
                head: "Revision",
                cell: ({ revision }) => (
                  <>
                    <a
                      class="whole-row"
                      href={here({ revision })}
                      aria-label={`Revision ${revision}`}
                    >
                      {revision}
                    </a>{" "}
                    {revision === current && <Badge tone="good">current</Badge>}
                  </>
                ),
              },
              { head: "Change", cell: (row) => row.action },
              {
                head: "By",
                kind: "wide",
                cell: (row) => <span class="clip">{visible(row.actor)}</span>,
              },
              { head: "When", cell: (row) => <Ago time={row.time} /> },
            ]}
          />
        </Card>
        {chosen && current && (
          <Card
            title={`What revision ${chosen} changed`}
            actions={mayWrite && chosen !== current && <Rollback to={chosen} from={current} />}
          >
            <Changes revision={chosen} />
          </Card>
        )}
      </div>
    </>
  );
}

function Rollback({ to, from }: { to: number; from: number }) {
  const { space } = useSession();
  const rollBack = async () => {
    const { revision } = await write<Outcome>("POST", `${space}/rollback`, {
      body: { revision: to },
    });
    toast({ text: `Rolled back to revision ${to}, as revision ${revision}.` });
    go(here({ revision: "" }));
  };
  return (
    <Ask
      label="Roll back to this"
      title={`Roll back to revision ${to}`}
      submit="Roll back"
      isDanger
      act={rollBack}
    >
      <p>This makes these changes, as a new revision. Blocks stay.</p>
      <Changes revision={to} from={from} />
    </Ask>
  );
}

const textOf = (part: string, value: unknown) =>
  part === "rules" && Array.isArray(value)
    ? value.map((line) => `${line}\n`).join("")
    : toYaml(value ?? undefined);

function Changes({ revision, from }: { revision: number; from?: number }) {
  const route = withQuery(useSession().space + path`/revisions/${revision}/diff`, { from });
  return (
    <Await of={useGet<Diff>(route)}>
      {({ changes }) =>
        changes.length === 0 ? (
          <p class="muted">No policy, rule or setting differs.</p>
        ) : (
          changes.map(({ path: part, before, after }) => (
            <div key={part} class="stack tight">
              <h3 class="mono">{visible(part)}</h3>
              <DiffView before={textOf(part, before)} after={textOf(part, after)} />
            </div>
          ))
        )
      }
    </Await>
  );
}
