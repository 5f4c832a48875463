import type { Histogram } from "../../api/types";
import { Chart, colour } from "../../charts/Chart";
import type { Timeline } from "../../charts/ranges";
import { count } from "../../format";
import { go, here, link, useRoute } from "../../shell/router";

/** Picking a bar searches its stretch of time. */
export function AlertChart({
  steps,
  time,
  height,
}: Histogram & { time: Timeline; height?: number }) {
  const { page } = useRoute();
  const zoom = (index: number) => {
    const start = time.starts[index] ?? 0;
    const [since, until] = [start, start + time.step].map((each) => new Date(each).toISOString());
    go(page === "alerts" ? here({ since, until }) : link("alerts", { since, until }));
  };
  return (
    <Chart
      label="Alerts over time"
      kind="bars"
      xs={time.starts}
      height={height}
      format={count}
      onPick={zoom}
      series={[
        { name: "blocked", colour: colour(2), values: time.sums(steps, (bar) => bar.blocked) },
        { name: "allowed", colour: colour(0), values: time.sums(steps, (bar) => bar.allowed) },
      ]}
    />
  );
}
