import { write } from "../../api/client";
import { LIVE, useAll } from "../../api/hooks";
import type { Device } from "../../api/types";
import { visible } from "../../format";
import { link, useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Ask } from "../../ui/Dialog";
import { type Entries, Field } from "../../ui/forms";
import { Card, Heading } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { ListTable } from "../../ui/Table";
import { useTrafficColumns } from "../traffic";
import { DevicePage } from "./DevicePage";
import { DeviceState, Enrolment } from "./parts";

export function Devices() {
  const { name } = useRoute().query;
  return name ? <DevicePage key={name} name={name} /> : <DeviceList />;
}

async function add(form: Entries) {
  return (
    <Enrolment
      of={await write<Device>("POST", "/devices", { body: { name: form.text("name") } })}
    />
  );
}

function DeviceList() {
  const { mayWrite } = useSession();
  const traffic = useTrafficColumns("devices");
  return (
    <>
      <Heading
        title="Devices"
        actions={
          mayWrite && (
            <Ask label="Enrol a device" kind="primary" submit="Make its token" act={add}>
              <Field label="Name" name="name" placeholder="edge-1" required />
            </Ask>
          )
        }
      >
        Each is one agent with its engine
      </Heading>
      <Card title="All devices">
        <ListTable
          of={useAll<Device>("/devices", LIVE)}
          label="Devices"
          id={(row) => row.name}
          empty={
            <Empty title="No devices yet">
              Choose Enrol a device, and run the command that it shows on that machine.
            </Empty>
          }
          columns={[
            {
              head: "Name",
              kind: "wide",
              cell: ({ name }) => (
                <a class="whole-row" href={link("devices", { name })}>
                  {name}
                </a>
              ),
            },
            { head: "State", cell: (row) => <DeviceState of={row} /> },
            { head: "Revision", kind: "number", cell: (row) => row.applied },
            { head: "Target", kind: "minor", cell: (row) => visible(row.target) },
            {
              head: "Address",
              kind: "minor",
              cell: (row) => <span class="mono">{row.address}</span>,
            },
            ...traffic,
          ]}
        />
      </Card>
    </>
  );
}
