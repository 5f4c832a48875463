import { call, withQuery } from "../../api/client";
import { useTask } from "../../api/hooks";
import { Chart, colour } from "../../charts/Chart";
import { bitRate, bytes, deviation, latency, packetRate, percent, visible } from "../../format";
import { Choice, type Entries, Field, onSubmit, plainly, Submit } from "../../ui/forms";
import { Card, Tile } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { Failure, Notes } from "../../ui/states";
import { Table } from "../../ui/Table";
import type { Point, Simulation } from "./types";

const STRATEGIES: Record<string, string> = {
  spread: "spread (PASS)",
  hash: "pinned by hash",
  roundRobin: "pinned round robin",
  leastLoaded: "pinned to the least loaded",
};

const PLOTS: [string, keyof Point, (value: number) => string][] = [
  ["Throughput", "bitsPerSecond", bitRate],
  ["Utilisation", "utilisation", percent],
  ["Latency, 99th percentile", "p99Seconds", latency],
  ["Reorder buffer", "reorderBytes", bytes],
];

export function ScaleOut({ route }: { route: string }) {
  const task = useTask<Simulation>();
  const simulate = (form: Entries) => {
    const query = Object.fromEntries(
      ["kind", "sizes", "flowSizes", "concurrent", "seed"].map((name) => [name, form.text(name)]),
    );
    return task.run(() =>
      call("POST", withQuery(`${route}/scale-out`, query), { body: form.file("capture") }),
    );
  };
  return (
    <Card title="Scale-out" actions={<Badge tone="warn">Simulated</Badge>}>
      <form class="filters" onSubmit={onSubmit(simulate)}>
        <Field label="Capture, or else these flows" name="capture" type="file" />
        <Field
          label="Flow sizes and shares"
          name="flowSizes"
          type="search"
          placeholder="as in 2kb:9,4mb:1"
        />
        <Field label="At once" name="concurrent" type="number" />
        <Choice label="Over" name="kind" of={plainly("cores", "cards")} />
        <Field label="How many" name="sizes" placeholder="1,2,4,…,128" />
        <Field label="Seed" name="seed" type="number" />
        <Submit busy={task.busy}>Simulate</Submit>
      </form>
      <Failure error={task.error} />
      {task.data && <Result {...task.data} />}
    </Card>
  );
}

function Result({ kind, series, gains, checks = [], warnings }: Simulation) {
  const sizes = series[0]?.points.map((point) => point.size) ?? [];
  return (
    <>
      <Notes of={warnings} />
      <div class="tiles">
        {Object.entries(gains).map(([strategy, gain]) => (
          <Tile
            key={strategy}
            label={
              strategy === "mean"
                ? "Spreading, on average"
                : `Over ${STRATEGIES[strategy] ?? strategy}`
            }
            value={`${gain.toFixed(2)}×`}
          />
        ))}
      </div>
      <div class="halves">
        {PLOTS.map(([title, figure, format]) => (
          <div key={figure} class="stack tight">
            <h3>
              {title}, by {kind}
            </h3>
            <Chart
              label={`${title}, simulated`}
              kind="lines"
              xs={sizes}
              format={format}
              formatX={(size) => `${kind}: ${size}`}
              isLogarithmic={figure === "p99Seconds"}
              series={series.map(({ strategy, points }) => ({
                name: STRATEGIES[strategy] ?? strategy,
                colour: colour(Object.keys(STRATEGIES).indexOf(strategy)),
                values: points.map((point) => point[figure] ?? 0),
              }))}
            />
          </div>
        ))}
      </div>
      <p class="muted">
        In these checks the simulation is given the costs of one worker. From flow sizes it has only
        the model's prices, and so their errors on top.
      </p>
      <Table
        label="The simulation against the engine"
        rows={checks}
        id={(row) => `${row.name} ${row.workers}`}
        columns={[
          { head: "Checked against the engine", kind: "wide", cell: (row) => visible(row.name) },
          { head: "Workers", kind: "number", cell: (row) => row.workers },
          { head: "Measured", kind: "number", cell: (row) => packetRate(row.measured) },
          { head: "Simulated", kind: "number", cell: (row) => packetRate(row.simulated) },
          { head: "Error", kind: "number", cell: (row) => deviation(row.error) },
        ]}
      />
    </>
  );
}
