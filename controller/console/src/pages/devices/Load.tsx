import { path } from "../../api/client";
import { LIVE, useGet } from "../../api/hooks";
import type { Load as Report } from "../../api/types";
import { bitRate, bytes, count, duration, percent, visible } from "../../format";
import { Card } from "../../ui/layout";
import { Ago, FlowName, Meter } from "../../ui/marks";
import { Await, Empty } from "../../ui/states";
import { Table } from "../../ui/Table";

const IN_BYTES = ["flow_memory", "spool"];

export function Load({ device }: { device: string }) {
  const unreported = (
    <Empty title="Not reported">
      This shows once the device's agent is connected and up to date.
    </Empty>
  );
  return (
    <Await of={useGet<Report>(path`/devices/${device}/load`, LIVE)}>
      {({ time, workers, tables, elephants }) => (
        <>
          <div class="halves">
            <Card
              title="Load of each core"
              actions={
                time && (
                  <span class="muted small">
                    reported <Ago time={time} />
                  </span>
                )
              }
            >
              <Table
                label="Cores"
                rows={[...workers.entries()]}
                id={([number]) => number}
                empty={unreported}
                columns={[
                  { head: "Worker", cell: ([number]) => number },
                  {
                    head: "Load",
                    kind: "wide",
                    cell: ([, { load }]) => <Meter label="Load" share={load} warns />,
                  },
                  { head: "Busy", kind: "number", cell: ([, { load }]) => percent(load) },
                  { head: "Packets", kind: "number", cell: ([, { packets }]) => count(packets) },
                ]}
              />
            </Card>
            <Card title="Table use">
              <Table
                label="Tables"
                rows={tables}
                id={(row) => row.name}
                empty={unreported}
                columns={[
                  { head: "Table", cell: (row) => visible(row.name.replaceAll("_", " ")) },
                  {
                    head: "Use",
                    kind: "wide",
                    cell: (row) => <Meter label="Use" share={row.used / row.size} warns />,
                  },
                  {
                    head: "Used",
                    kind: "number",
                    cell: (row) => (IN_BYTES.includes(row.name) ? bytes : count)(row.used),
                  },
                  {
                    head: "Size",
                    kind: "number",
                    cell: (row) => (IN_BYTES.includes(row.name) ? bytes : count)(row.size),
                  },
                ]}
              />
            </Card>
          </div>
          <Card title="Elephant flows">
            <Table
              label="Elephant flows"
              rows={elephants}
              id={(row) =>
                [
                  row.tenant,
                  row.protocol,
                  row.source,
                  row.sourcePort,
                  row.destination,
                  row.destinationPort,
                ].join()
              }
              empty={
                <Empty title="No large flow is active">
                  Inspected flows of a megabyte or more are listed here while they send.
                </Empty>
              }
              columns={[
                { head: "Flow", cell: (row) => <FlowName flow={row} /> },
                {
                  head: "Policy",
                  kind: "wide",
                  cell: (row) => visible([row.tenant, row.policy].filter(Boolean).join(" / ")),
                },
                { head: "Bytes", kind: "number", cell: (row) => bytes(row.bytes) },
                {
                  head: "Mean rate",
                  kind: "number",
                  cell: (row) => bitRate((8 * row.bytes) / Math.max(1, row.seconds)),
                },
                { head: "Age", kind: "number", cell: (row) => duration(row.seconds) },
              ]}
            />
          </Card>
        </>
      )}
    </Await>
  );
}
