import { call, withQuery } from "../api/client";
import { useLoad } from "../api/hooks";
import type { Flow, Notice, Policy } from "../api/types";
import { useDraftText } from "../editor/drafts";
import { visible } from "../format";
import { go, here, useRoute } from "../shell/router";
import { useSession } from "../shell/session";
import { Choice, Field, onSubmit, plainly, Submit } from "../ui/forms";
import { Card, Heading } from "../ui/layout";
import { Badge, FlowName, type Tone } from "../ui/marks";
import { Await, Empty, Notes } from "../ui/states";
import { Table } from "../ui/Table";
import { Chain } from "./policies/Chain";
import { bodyOf, useConfig } from "./policies/config";

interface Crossing {
  tenant?: string;
  direction: string;
  verdict: string;
  spoofed?: boolean;
  steps?: {
    owner: string;
    policy: string;
    priority?: number;
    outcome: string;
    mismatches?: { key: string; value: string; expected: string }[];
  }[];
  decision?: { owner: string; policy?: string; chain?: Policy["chain"]; audit?: boolean };
}

interface Traced {
  flow: Flow;
  verdict: string;
  crossings: Crossing[];
  notes?: string[];
  warnings?: Notice[];
}

const FIELDS = [
  "protocol",
  "source",
  "sourcePort",
  "destination",
  "destinationPort",
  "direction",
  "vlan",
  "vni",
];

const VERDICTS: Record<string, [Tone, string]> = {
  allow: ["good", "Allowed"],
  inspect: ["info", "Inspected"],
  deny: ["bad", "Denied"],
  operator: ["warn", "The operator decides it"],
  outOfScope: ["plain", "Outside your scope"],
};

const OUTCOMES: Record<string, string> = {
  decides: "It is the first that matches",
  overruled: "It matches, but an earlier one has decided",
  disabled: "It matches, but is disabled",
  expired: "It matches, but has expired",
};

export function Trace() {
  const { space } = useSession();
  const { query } = useRoute();
  const live = useConfig(space).data?.config;
  const draft = useDraftText(`${space}/config`);
  const body =
    query.against === "draft" && draft !== undefined && live ? bodyOf(draft, live) : undefined;
  const route = withQuery(
    `${space}/trace`,
    Object.fromEntries(FIELDS.map((name) => [name, query[name]])),
  );
  const isAsked = Boolean(query.source && query.destination);
  const traced = useLoad(isAsked ? `${route} ${body}` : null, (signal) =>
    call<Traced>(body === undefined ? "GET" : "POST", route, { body, signal }),
  );
  const protocols = new Set(["tcp", "udp", "icmp", "icmpv6", "sctp", query.protocol ?? "tcp"]);
  return (
    <>
      <Heading title="Trace">Which policy would a flow meet, and why? No packet is sent</Heading>
      <form
        class="card filters"
        onSubmit={onSubmit((form) =>
          go(
            here(Object.fromEntries([...FIELDS, "against"].map((name) => [name, form.text(name)]))),
          ),
        )}
      >
        <Choice
          label="Protocol"
          name="protocol"
          value={query.protocol}
          of={plainly(...protocols)}
        />
        <Field
          label="Source"
          name="source"
          type="search"
          value={query.source}
          placeholder="198.51.100.7"
          required
        />
        <Field label="Source port" name="sourcePort" value={query.sourcePort} />
        <Field
          label="Destination"
          name="destination"
          type="search"
          value={query.destination}
          placeholder="10.1.0.2"
          required
        />
        <Field label="Destination port" name="destinationPort" value={query.destinationPort} />
        <Choice
          label="Direction"
          name="direction"
          value={query.direction}
          of={[["", "by scope"], ...plainly("inbound", "outbound")]}
        />
        <Field label="VLAN" name="vlan" value={query.vlan} />
        <Field label="VNI" name="vni" value={query.vni} />
        {draft !== undefined && (
          <Choice
            label="Against"
            name="against"
            value={query.against}
            of={[
              ["", "what is in force"],
              ["draft", "my draft"],
            ]}
          />
        )}
        <Submit>Trace</Submit>
      </form>
      {isAsked ? (
        <Await of={traced}>{(result) => <Result {...result} />}</Await>
      ) : (
        <div class="card">
          <Empty title="Describe a flow">The source is the end that opens it.</Empty>
        </div>
      )}
    </>
  );
}

function Result({ flow, verdict, crossings, notes, warnings }: Traced) {
  const [tone, text] = VERDICTS[verdict] ?? ["plain", verdict];
  return (
    <>
      <div class="card row" role="status" aria-label="Verdict">
        <Badge tone={tone}>{text}</Badge>
        <FlowName flow={flow} />
      </div>
      <Notes tone="info" of={notes} />
      <Notes of={warnings?.map(({ detail }) => detail)} />
      {crossings.map(({ tenant, direction, steps = [], decision, spoofed }) => (
        <Card
          key={`${tenant} ${direction}`}
          title={`${direction === "inbound" ? "Inbound" : "Outbound"}${tenant ? `, for ${tenant}` : ""}`}
          actions={
            <>
              {spoofed && <Badge tone="bad">spoofed</Badge>}
              {decision?.audit && <Badge tone="warn">audit</Badge>}
              {decision?.chain && <Chain of={decision.chain} />}
            </>
          }
        >
          <Table
            label="Policies in order"
            rows={steps}
            id={(row) => `${row.owner} ${row.policy}`}
            isChosen={(row) => row.outcome === "decides"}
            empty={<p class="muted">No policy was tried.</p>}
            columns={[
              { head: "Of", cell: (row) => row.owner },
              { head: "Priority", kind: "number", cell: (row) => row.priority },
              { head: "Policy", cell: (row) => visible(row.policy) },
              {
                head: "Outcome",
                cell: (row) => (
                  <Badge tone={row.outcome === "decides" ? "info" : "plain"}>{row.outcome}</Badge>
                ),
              },
              {
                head: "Why",
                kind: "wide",
                cell: (row) =>
                  OUTCOMES[row.outcome] ??
                  row.mismatches?.map(({ key, value, expected }) => (
                    <div key={key}>
                      <code>{key}</code> is {visible(expected)}, and the flow has {visible(value)}
                    </div>
                  )),
              },
            ]}
          />
        </Card>
      ))}
    </>
  );
}
