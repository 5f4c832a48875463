import { withQuery } from "../../api/client";
import { dropsOf, meaningOf, reasonOf } from "../../api/drops";
import { LIVE, type Loaded, useGet } from "../../api/hooks";
import type { CounterHistory } from "../../api/types";
import { Chart, colour } from "../../charts/Chart";
import { type Range, Timeline } from "../../charts/ranges";
import { bitRate, count, sum, visible, whole } from "../../format";
import { Card } from "../../ui/layout";
import { Await, Empty } from "../../ui/states";

export const useHistory = (space: string, range: Range, device?: string) =>
  useGet<CounterHistory>(
    withQuery(`${space}/counters/history`, { seconds: range.seconds, device }),
    Math.max(LIVE, range.step * 20),
  );

interface Props {
  history: Loaded<CounterHistory>;
  range: Range;
}

export function Traffic({ history, range }: Props) {
  const time = new Timeline(range);
  return (
    <Card title="Traffic">
      <Await of={history}>
        {({ steps }) => {
          const bits = time.sums(steps, ({ counters }) => (counters.bytes ?? 0) * 8);
          // The range begins within the first step, which would look like a dip.
          const values = time.rates(bits).slice(1);
          return sum(values) === 0 ? (
            <Empty title={`No traffic in ${range.words}`}>
              Choose a longer range, or send some through a device.
            </Empty>
          ) : (
            <Chart
              label="Traffic"
              kind="area"
              xs={time.starts.slice(1)}
              format={bitRate}
              height={220}
              series={[{ name: "traffic", colour: colour(0), values }]}
            />
          );
        }}
      </Await>
    </Card>
  );
}

export function Drops({ history, range }: Props) {
  const time = new Timeline(range);
  return (
    <Card title="Drops by reason">
      <Await of={history}>
        {({ steps }) => {
          const names = new Set(
            steps.flatMap(({ counters }) => dropsOf(counters).map(([name]) => name)),
          );
          const series = [...names].sort().map((counter, index) => ({
            counter,
            name: reasonOf(counter),
            colour: colour(index + 1),
            values: time.sums(steps, ({ counters }) => counters[counter]),
          }));
          if (series.length === 0) {
            return (
              <Empty title={`Nothing was dropped in ${range.words}`}>
                Each drop is counted here under its reason.
              </Empty>
            );
          }
          return (
            <>
              <Chart
                label="Dropped packets"
                kind="bars"
                xs={time.starts}
                format={count}
                height={140}
                series={series}
                hasNoLegend
              />
              <ul class="reasons">
                {series
                  .toSorted((a, b) => sum(b.values) - sum(a.values))
                  .map((each) => (
                    <li key={each.counter}>
                      <span class={`key ${each.colour}`}>{visible(each.name)}</span>
                      <b>{whole(sum(each.values))}</b>
                      <span class="muted">{meaningOf(each.counter)}</span>
                    </li>
                  ))}
              </ul>
            </>
          );
        }}
      </Await>
    </Card>
  );
}
