import { useEffect, useRef } from "preact/hooks";
import { download, withQuery } from "../../api/client";
import { LIVE, useGet, usePages } from "../../api/hooks";
import type { Alert, Histogram } from "../../api/types";
import { OF_ALERTS, RangeChoice, Timeline, useRange } from "../../charts/ranges";
import { endpoint, moment, plural, sum, visible } from "../../format";
import { useKeys } from "../../shell/keys";
import { go, goInstead, here, link, useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/buttons";
import { Card, Heading } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { Await, Empty } from "../../ui/states";
import { Table } from "../../ui/Table";
import { RolloutBadge } from "../Rollout";
import { AlertChart } from "./AlertChart";
import { AlertDetails } from "./AlertDetails";
import { Filters, useFilters } from "./Filters";
import { Action, Priority, titleOf } from "./marks";

const BARS_OF_A_ZOOM = 60;

/** The range, or the stretch that `since` and `until` name. */
function useStretch() {
  const { since = "", until = "" } = useRoute().query;
  const range = useRange(OF_ALERTS);
  const [start, end] = [Date.parse(since), Date.parse(until)];
  if (!(start < end))
    return { bounds: { since: range.name }, time: new Timeline(range), words: range.words };
  const seconds = (end - start) / 1000;
  const time = new Timeline({ seconds, step: Math.ceil(seconds / BARS_OF_A_ZOOM) }, end);
  return { bounds: { since, until }, time, words: `${moment(start)} to ${moment(end)}` };
}

export function Alerts() {
  const { space, tenant } = useSession();
  const chosen = useRoute().query.alert;
  const filters = useFilters();
  const { bounds, time, words } = useStretch();
  const route = (rest: string) => withQuery(`${space}/alerts${rest}`, { ...filters, ...bounds });
  // Rows must not move while one of them is being read.
  const alerts = usePages<Alert>(route(""), chosen ? 0 : LIVE);
  const bars = useGet<Histogram>(route(`/histogram?step=${time.step / 1000}`), LIVE).data?.steps;
  const total = bars && sum(bars.map((bar) => bar.allowed + bar.blocked));
  const rows = alerts.data ?? [];
  const isChosen = (alert: Alert) => String(alert.id) === chosen;

  const list = useRef<HTMLDivElement>(null);
  const chosenLink = () => list.current?.querySelector<HTMLElement>("tr[aria-current] a");
  const move = (by: number) => {
    const next = rows[rows.findIndex(isChosen) + by];
    if (next) goInstead(here({ alert: next.id }));
  };
  const close = () => {
    chosenLink()?.focus();
    if (chosen) go(here({ alert: "" }));
  };
  useKeys({ j: () => move(1), k: () => move(-1), Escape: close });
  useEffect(() => {
    if (chosen)
      list.current?.querySelector("tr[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  return (
    <div class={chosen ? "beside" : undefined}>
      <div class="stack" ref={list}>
        <Heading
          title="Alerts"
          actions={
            <>
              <RolloutBadge />
              <RangeChoice of={OF_ALERTS} />
            </>
          }
        >
          {total === undefined ? "Alerts" : plural(total, "alert")} in {words}
        </Heading>
        <div class="card stack">
          <Filters />
          {Boolean(total) && <AlertChart steps={bars ?? []} time={time} height={110} />}
        </div>
        <Card
          title="Newest first"
          actions={
            <>
              {alerts.isFrozen ? (
                <Button onClick={alerts.thaw}>Back to live</Button>
              ) : (
                <Badge tone={chosen ? "plain" : "good"}>{chosen ? "paused" : "live"}</Badge>
              )}
              <Button onClick={() => download(route("/export?format=csv"), "alerts.csv")}>
                Export CSV
              </Button>
              <Button onClick={() => download(route("/export"), "eve.json")}>Export EVE</Button>
            </>
          }
        >
          <Await of={alerts}>
            {() => (
              <Table
                label="Alerts"
                rows={rows}
                id={(row) => row.id}
                isChosen={isChosen}
                more={alerts.more}
                empty={<NoAlerts isFiltered={Object.keys(filters).length > 0} />}
                columns={[
                  {
                    head: "Time",
                    kind: "minor",
                    cell: (row) => (
                      <span class="muted">
                        {moment(Date.parse(row.timestamp ?? "")).slice(chosen ? 11 : 5)}
                      </span>
                    ),
                  },
                  { head: "Priority", cell: (row) => <Priority of={row.alert?.severity} /> },
                  {
                    head: "Signature",
                    kind: "wide",
                    cell: (row) => (
                      <a class="clip plain whole-row" href={here({ alert: row.id })}>
                        {titleOf(row)}
                      </a>
                    ),
                  },
                  !tenant && {
                    head: "Tenant",
                    kind: "minor",
                    cell: (row) => visible(row.pass?.tenant),
                  },
                  {
                    head: "Source",
                    kind: "minor",
                    cell: (row) => (
                      <span class="mono">
                        {visible(endpoint(row.src_ip, chosen ? undefined : row.src_port))}
                      </span>
                    ),
                  },
                  !chosen && {
                    head: "Destination",
                    kind: "minor",
                    cell: (row) => (
                      <span class="mono">{visible(endpoint(row.dest_ip, row.dest_port))}</span>
                    ),
                  },
                  { head: "Action", cell: (row) => <Action of={row} /> },
                ]}
              />
            )}
          </Await>
        </Card>
      </div>
      {chosen && <AlertDetails key={chosen} id={chosen} onClose={close} />}
    </div>
  );
}

function NoAlerts({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty title="No alert matches">
      Choose a longer range, or <a href={link("alerts")}>clear the filters</a>.
    </Empty>
  ) : (
    <Empty title="No alerts in this time">
      They come from a <a href={link("policies")}>policy</a> whose chain has <code>ids</code>, once
      one of its <a href={link("rules")}>rules</a> fires. If you expected one,{" "}
      <a href={link("trace")}>trace the flow</a>.
    </Empty>
  );
}
