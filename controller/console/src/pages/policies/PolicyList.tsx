import { dropped } from "../../api/drops";
import { LIVE, useGet } from "../../api/hooks";
import { type Config, type Counters, listOf, type Policy } from "../../api/types";
import { count, visible } from "../../format";
import { link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Card } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { Empty } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Chain } from "./Chain";
import { byPriority, USUAL_PRIORITY } from "./config";

/** The keys of a match in the order of a sentence, each with the words before its values. */
const WORDS = {
  direction: "",
  protocol: "",
  source: "from",
  sourcePorts: "from port",
  destination: "to",
  destinationPorts: "to port",
  vlan: "in VLAN",
  vni: "in VNI",
};

function describe(match: Policy["match"] = {}): string {
  const parts = Object.entries(WORDS).map(([key, words]) => {
    const values = listOf(match?.[key]).join(", ");
    return values && values !== "any" ? `${words} ${values}`.trim() : "";
  });
  return visible(parts.filter(Boolean).join(" ")) || "everything";
}

export function PolicyList({ config }: { config: Config }) {
  const { space, tenant, mayWrite } = useSession();
  const counters = new Map(
    Object.entries(useGet<Counters>(`${space}/counters`, LIVE).data?.policies ?? {}),
  );
  return (
    <Card title="In the order in which they are tried">
      <Table
        label="Policies"
        rows={byPriority(config.policies)}
        id={(row) => row.name}
        empty={
          <Empty title="No policies yet">
            {mayWrite
              ? "Choose New policy to inspect or deny some traffic."
              : "An admin can add one."}
          </Empty>
        }
        columns={[
          { head: "Priority", kind: "minor", cell: (row) => row.priority ?? USUAL_PRIORITY },
          {
            head: "Name",
            cell: (row) => (
              <span class="row tight nowrap">
                <a
                  href={link("policies/editor", { policy: row.name })}
                  title={visible(row.description)}
                >
                  {visible(row.name)}
                </a>
                {row.enabled === false && <Badge>disabled</Badge>}
                {row.audit && <Badge tone="warn">audit</Badge>}
              </span>
            ),
          },
          { head: "Match", kind: "wide", cell: (row) => describe(row.match) },
          { head: "Chain", cell: (row) => <Chain of={row.chain} /> },
          {
            head: "Packets",
            kind: "number",
            cell: (row) => count(counters.get(row.name)?.packets ?? 0),
          },
          {
            head: "Dropped",
            kind: "number",
            cell: (row) => count(dropped(counters.get(row.name))),
          },
        ]}
      />
      <p class="muted">
        Flows that none matches:{" "}
        <b>{config.default ?? (tenant ? "as the operator decides" : "deny")}</b>
      </p>
    </Card>
  );
}
