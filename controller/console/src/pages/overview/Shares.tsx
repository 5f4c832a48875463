import { dropped } from "../../api/drops";
import { LIVE, useGet } from "../../api/hooks";
import type { Counters } from "../../api/types";
import { bytes, count, visible } from "../../format";
import { link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Card } from "../../ui/layout";
import { Meter } from "../../ui/marks";
import { Await, Empty } from "../../ui/states";
import { Table } from "../../ui/Table";

/** Where the traffic has gone: by policy for a tenant, and by tenant for the operator. */
export function Shares() {
  const counters = useGet<Counters>(`${useSession().space}/counters`, 3 * LIVE);
  const isByTenant = Object.keys(counters.data?.tenants ?? {}).length > 0;
  const title = isByTenant ? "Traffic by tenant" : "Traffic by policy";
  return (
    <Card title={title} actions={<span class="muted small">since the start</span>}>
      <Await of={counters}>
        {({ totals, policies, tenants = {} }) => (
          <Table
            label={title}
            rows={Object.entries(isByTenant ? tenants : policies).sort(
              ([, a], [, b]) => (b.bytes ?? 0) - (a.bytes ?? 0),
            )}
            id={([name]) => name}
            empty={
              <Empty title="No policy has seen traffic">
                <a href={link("trace")}>Trace a flow</a> to see which one would.
              </Empty>
            }
            columns={[
              {
                head: isByTenant ? "Tenant" : "Policy",
                cell: ([name]) =>
                  isByTenant ? (
                    <a href={link("overview", { tenant: name })}>{name}</a>
                  ) : (
                    visible(name)
                  ),
              },
              {
                head: "Share",
                kind: "wide",
                cell: ([, tally]) => (
                  <Meter label="Share" share={(tally.bytes ?? 0) / (totals.bytes || 1)} />
                ),
              },
              { head: "Bytes", kind: "number", cell: ([, tally]) => bytes(tally.bytes ?? 0) },
              { head: "Packets", kind: "number", cell: ([, tally]) => count(tally.packets ?? 0) },
              { head: "Dropped", kind: "number", cell: ([, tally]) => count(dropped(tally)) },
            ]}
          />
        )}
      </Await>
    </Card>
  );
}
