import { withQuery } from "../../api/client";
import { dropped } from "../../api/drops";
import { LIVE, useGet } from "../../api/hooks";
import type { Histogram, Page, Signature, Tally } from "../../api/types";
import { OF_COUNTERS, type Range, RangeChoice, Timeline, useRange } from "../../charts/ranges";
import { bitRate, bytes, count, packetRate, percent, sum, visible, whole } from "../../format";
import { link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Card, Heading, Tile } from "../../ui/layout";
import { Meter } from "../../ui/marks";
import { Await, Empty } from "../../ui/states";
import { Table } from "../../ui/Table";
import { AlertChart } from "../alerts/AlertChart";
import { Priority } from "../alerts/marks";
import { RolloutBadge } from "../Rollout";
import { FirstSteps } from "./FirstSteps";
import { Shares } from "./Shares";
import { Drops, Traffic, useHistory } from "./Traffic";

export function Overview() {
  const { space, tenant } = useSession();
  const range = useRange(OF_COUNTERS);
  const history = useHistory(space, range);
  const alerts = useGet<Histogram>(
    withQuery(`${space}/alerts/histogram`, { since: range.name, step: range.step }),
    LIVE,
  );
  const time = new Timeline(range);
  const series = (value: (tally: Tally) => number | undefined) =>
    time.sums(history.data?.steps ?? [], (step) => value(step.counters));
  const [sizes, packets] = [series((tally) => tally.bytes), series((tally) => tally.packets)];
  const drops = sum(series(dropped));
  const bars = alerts.data?.steps ?? [];
  const blocked = sum(bars.map((bar) => bar.blocked));
  return (
    <>
      <Heading
        title="Overview"
        actions={
          <>
            <RolloutBadge />
            <RangeChoice of={OF_COUNTERS} />
          </>
        }
      >
        {tenant ? `The traffic of ${tenant}` : "All traffic"} in {range.words}
      </Heading>
      <FirstSteps />
      <div class="tiles">
        <Tile
          label="Traffic now"
          value={history.data && bitRate(8 * (time.rates(sizes).at(-1) ?? 0))}
        >
          {bytes(sum(sizes))} in all
        </Tile>
        <Tile
          label="Packets now"
          value={history.data && packetRate(time.rates(packets).at(-1) ?? 0)}
        >
          {count(sum(packets))} in all
        </Tile>
        <Tile label="Dropped" value={history.data && count(drops)}>
          {percent(drops / (sum(packets) || 1))} of the packets
        </Tile>
        <Tile
          label="Alerts"
          value={alerts.data && count(blocked + sum(bars.map((bar) => bar.allowed)))}
        >
          {count(blocked)} blocked
        </Tile>
      </div>
      <div class="halves">
        <Traffic history={history} range={range} />
        <Drops history={history} range={range} />
        <Card
          title="Alerts over time"
          actions={<a href={link("alerts", { range: range.name })}>Search</a>}
        >
          <Await of={alerts}>
            {({ steps }) =>
              steps.length === 0 ? (
                <Empty title={`No alerts in ${range.words}`}>Choose a longer range.</Empty>
              ) : (
                <AlertChart steps={steps} time={time} />
              )
            }
          </Await>
        </Card>
        <TopAlerts range={range} />
      </div>
      <Shares />
    </>
  );
}

function TopAlerts({ range }: { range: Range }) {
  const route = withQuery(`${useSession().space}/alerts/top`, { since: range.name, limit: 6 });
  return (
    <Card title="Top alerts">
      <Await of={useGet<Page<Signature>>(route, LIVE)}>
        {({ items }) => (
          <Table
            label="Top alerts"
            rows={items}
            id={(row) => `${row.sid} ${row.signature}`}
            empty={
              <Empty title="No rule has fired">
                Alerts come from a <a href={link("policies")}>policy</a> whose chain has{" "}
                <code>ids</code>.
              </Empty>
            }
            columns={[
              { head: "Priority", cell: (row) => <Priority of={row.severity} /> },
              {
                head: "Signature",
                kind: "wide",
                cell: (row) => (
                  <a class="clip plain" href={link("alerts", { sid: row.sid, range: range.name })}>
                    {visible(row.signature) || row.sid}
                  </a>
                ),
              },
              {
                head: "Share",
                kind: "minor",
                cell: (row) => (
                  <Meter label="Against the first" share={row.count / (items[0]?.count ?? 1)} />
                ),
              },
              { head: "Alerts", kind: "number", cell: (row) => whole(row.count) },
            ]}
          />
        )}
      </Await>
    </Card>
  );
}
