import { call, withQuery } from "../../api/client";
import { useTask } from "../../api/hooks";
import { bitRate, bytes, count, deviation, packetRate, percent, plural } from "../../format";
import { type Entries, Field, onSubmit, Submit } from "../../ui/forms";
import { Card, Tile } from "../../ui/layout";
import { Meter } from "../../ui/marks";
import { Failure, Notes } from "../../ui/states";
import { Table } from "../../ui/Table";
import { PACKET_TYPES, type Plan, titleOf } from "./types";

export function Prediction({ route }: { route: string }) {
  const task = useTask<Plan>();
  const predict = (form: Entries) =>
    task.run(() =>
      call(
        "POST",
        withQuery(`${route}/plan`, { cores: form.text("cores"), speed: form.text("speed") }),
        {
          body: form.file("capture"),
        },
      ),
    );
  return (
    <Card title="Capacity">
      <form class="filters" onSubmit={onSubmit(predict)}>
        <Field label="Capture, or else the last hour's counters" name="capture" type="file" />
        <Field label="Cores" name="cores" type="number" placeholder="as now" />
        <Field
          label="Speed of a core, to the controller's"
          name="speed"
          type="number"
          placeholder="1"
        />
        <Submit busy={task.busy}>Predict</Submit>
      </form>
      <Failure error={task.error} />
      {task.data && <Result {...task.data} />}
    </Card>
  );
}

function Result({
  cores,
  packets,
  shares,
  bytesPerPacket,
  predictions,
  measured,
  peak,
  warnings,
}: Plan) {
  return (
    <>
      <Notes of={warnings} />
      <p class="muted" role="status">
        For {plural(cores, "core")}, from {count(packets)} packets of {bytes(bytesPerPacket)} on
        average.
      </p>
      <div class="tiles">
        {predictions.map(({ model, packetsPerSecond, bitsPerSecond = 0, error }) => (
          <Tile key={model} label={titleOf(model)} value={packetRate(packetsPerSecond)}>
            {bitRate(bitsPerSecond)}
            {error !== undefined && `, error ${deviation(error)}`}
          </Tile>
        ))}
        {measured && (
          <Tile label="Measured" value={packetRate(measured.packetsPerSecond)}>
            {bitRate(measured.bitsPerSecond)}
          </Tile>
        )}
        {peak && (
          <Tile label="Peak so far" value={packetRate(peak.packetsPerSecond)}>
            {percent(peak.load)} of the capacity
          </Tile>
        )}
      </div>
      <Table
        label="Shares of the packets"
        rows={Object.entries({ ...PACKET_TYPES, other: "Other" })}
        id={([type]) => type}
        columns={[
          { head: "Type", cell: ([, title]) => title },
          {
            head: "Share",
            kind: "wide",
            cell: ([type, title]) => <Meter label={title} share={shares[type] ?? 0} />,
          },
          { head: "Of the packets", kind: "number", cell: ([type]) => percent(shares[type] ?? 0) },
        ]}
      />
    </>
  );
}
