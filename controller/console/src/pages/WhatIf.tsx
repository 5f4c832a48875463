import { call, withQuery } from "../api/client";
import { reasonOf } from "../api/drops";
import { useTask } from "../api/hooks";
import type { Flow, Notice } from "../api/types";
import { plural, visible, whole } from "../format";
import { link } from "../shell/router";
import { useSession } from "../shell/session";
import { Check, type Entries, Field, onSubmit, Submit } from "../ui/forms";
import { Card, Tile } from "../ui/layout";
import { Badge, FlowName } from "../ui/marks";
import { Empty, Failure, Notes } from "../ui/states";
import { Table } from "../ui/Table";

interface Rule {
  gid: number;
  sid: number;
  msg?: string;
  count?: number;
}

interface Side {
  verdict: "allow" | "drop" | "wouldDrop";
  policy?: string;
  reason?: string;
  rule?: Rule;
}

interface Change extends Flow {
  firstPacket: number;
  packets: number;
  before: Side;
  after: Side;
  alertsGained?: Rule[];
  alertsLost?: Rule[];
}

interface Replay {
  flows: { total: number; outOfScope: number; operator: number; changed: number };
  summary: { newlyDropped: number; newlyAllowed: number; alertsGained: number; alertsLost: number };
  truncated?: boolean;
  changes: Change[];
  notes?: string[];
  warnings?: Notice[];
}

interface Props {
  /** Which part of the request the draft is. */
  part: "draft" | "rules";
  text: string;
  body: () => string;
}

/** Replays a capture under what is in force and under a draft. */
export function WhatIf({ part, text, body }: Props) {
  const { space, tenant } = useSession();
  const task = useTask<{ replay: Replay; text: string }>();
  const replay = (form: Entries) =>
    task.run(async () => {
      const parts = new FormData();
      parts.set(part, new Blob([body()]), part);
      parts.set("capture", form.file("capture") ?? new Blob());
      const query = {
        midstream: form.isOn("midstream"),
        ignoreChecksums: form.isOn("ignoreChecksums"),
      };
      return {
        text,
        replay: await call<Replay>("POST", withQuery(`${space}/what-if`, query), { body: parts }),
      };
    });
  if (!tenant) return null;
  return (
    <Card
      title="What if?"
      actions={
        part === "draft" && (
          <a href={link("trace", { against: "draft" })}>Trace one flow against the draft</a>
        )
      }
    >
      <form class="filters" onSubmit={onSubmit(replay)}>
        <Field label="Capture to replay under this draft" name="capture" type="file" required />
        <Check name="midstream">Connections began before it</Check>
        <Check name="ignoreChecksums">Ignore checksums</Check>
        <Submit busy={task.busy}>Replay</Submit>
      </form>
      <Failure error={task.error} />
      {task.data && task.data.text !== text && (
        <Notes of={["The draft has been edited since this replay."]} />
      )}
      {task.data && <Result {...task.data.replay} />}
    </Card>
  );
}

function Result({ flows, summary, changes, truncated, notes, warnings }: Replay) {
  const isAnyJudged = flows.total > flows.outOfScope + flows.operator;
  return (
    <>
      <p role="status">
        {whole(flows.changed)} of {plural(flows.total, "flow")} would change.
        {flows.outOfScope > 0 && ` ${whole(flows.outOfScope)} lie outside your scope.`}
        {flows.operator > 0 && ` The operator's policies take ${whole(flows.operator)}.`}
        {truncated && ` The first ${whole(changes.length)} are listed.`}
      </p>
      <div class="tiles">
        <Tile label="Newly dropped" value={whole(summary.newlyDropped)} />
        <Tile label="Newly allowed" value={whole(summary.newlyAllowed)} />
        <Tile label="Alerts gained" value={whole(summary.alertsGained)} />
        <Tile label="Alerts lost" value={whole(summary.alertsLost)} />
      </div>
      <Notes tone="info" of={notes} />
      <Notes of={warnings?.map(({ detail }) => detail)} />
      <Table
        label="Flows that would change"
        rows={changes}
        id={(row) => row.firstPacket}
        empty={
          <Empty
            title={
              isAnyJudged
                ? "No flow of this capture would change"
                : "Your policies judge no flow of this capture"
            }
          >
            Try one with traffic that the draft is about.
          </Empty>
        }
        columns={[
          { head: "Flow", cell: (row) => <FlowName flow={row} /> },
          { head: "Now", cell: (row) => <Verdict of={row.before} /> },
          { head: "With the draft", cell: (row) => <Verdict of={row.after} /> },
          {
            head: "Alerts",
            kind: "wide",
            cell: (row) => [...alerts("+", row.alertsGained), ...alerts("−", row.alertsLost)],
          },
          { head: "Packets", kind: "number", cell: (row) => whole(row.packets) },
        ]}
      />
    </>
  );
}

const alerts = (sign: string, rules: Rule[] = []) =>
  rules.map(({ gid, sid, msg, count }) => (
    <div key={`${sign}${gid}:${sid}`}>
      {sign}
      {count} {visible(msg)} <span class="muted">{sid}</span>
    </div>
  ));

const VERDICTS = {
  allow: ["good", "allow"],
  drop: ["bad", "drop"],
  wouldDrop: ["warn", "would drop"],
} as const;

function Verdict({ of: { verdict, policy, reason, rule } }: { of: Side }) {
  const [tone, text] = VERDICTS[verdict];
  const cause = rule ? `rule ${rule.sid}` : reason !== "drop.policy" && reason && reasonOf(reason);
  return (
    <>
      <Badge tone={tone}>{text}</Badge> {visible([policy, cause].filter(Boolean).join(", "))}
    </>
  );
}
