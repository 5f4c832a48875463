import { write } from "../../api/client";
import { useTask } from "../../api/hooks";
import { deviation, latency, packetRate, plural, visible } from "../../format";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/buttons";
import { Card, Tile } from "../../ui/layout";
import { Ago } from "../../ui/marks";
import { Empty, Failure, Notes } from "../../ui/states";
import { type Column, Table } from "../../ui/Table";
import { type Calibrated, PACKET_TYPES, titleOf } from "./types";

export function Calibration({ route, found }: { route: string; found: Calibrated | null }) {
  const { mayWrite } = useSession();
  const task = useTask();
  const measure = () => task.run(() => write("POST", `${route}/calibration`));
  return (
    <Card
      title="Measured rates"
      actions={
        mayWrite && (
          <Button kind={found ? undefined : "primary"} onClick={measure}>
            {found ? "Calibrate again" : "Calibrate"}
          </Button>
        )
      }
    >
      <Failure error={task.error} />
      {task.busy && <Notes tone="info" of={["Measuring. This takes about a minute."]} />}
      {found ? (
        <Rates {...found} />
      ) : (
        <Empty title="This device has not been calibrated">
          Calibrate measures the top rate for each type of packet, with the rules that it runs.
        </Empty>
      )}
    </Card>
  );
}

function Rates({ time, rules, rates, mixes, warnings, ...costs }: Calibrated) {
  const errors = (mixes[0]?.predictions ?? []).map(
    ({ model }): Column<Calibrated["mixes"][number]> => ({
      head: `Error ${titleOf(model).toLowerCase()}`,
      kind: "number",
      cell: (row) => deviation(row.predictions.find((each) => each.model === model)?.error ?? 0),
    }),
  );
  return (
    <>
      <Notes of={warnings} />
      <p class="muted">
        On one of the controller's cores, <Ago time={time} />, with {plural(rules.loaded, "rule")}.
        Each byte of payload adds {costs.nanosPerByte.toFixed(2)} ns, each message{" "}
        {latency(costs.nanosPerMessage / 1e9)}, each conversation{" "}
        {latency(costs.nanosPerConversation / 1e9)}, each job {latency(costs.nanosPerJob / 1e9)},
        and each decoded byte {costs.nanosPerDecodedByte.toFixed(2)} ns.
      </p>
      <div class="tiles">
        {Object.entries(PACKET_TYPES).map(([type, title]) => (
          <Tile key={type} label={title} value={packetRate(rates[type] ?? 0)} />
        ))}
      </div>
      <Table
        label="The models against mixes that they were not fitted to"
        rows={mixes}
        id={(row) => row.name}
        columns={[
          { head: "Mix that was not used to fit", kind: "wide", cell: (row) => visible(row.name) },
          { head: "Measured", kind: "number", cell: (row) => packetRate(row.measured) },
          ...errors,
        ]}
      />
    </>
  );
}
