import { path, write } from "../../api/client";
import { LIVE, useAll } from "../../api/hooks";
import type { Block } from "../../api/types";
import { visible } from "../../format";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/buttons";
import { Ask } from "../../ui/Dialog";
import { Choice, type Entries, Field } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { Ago } from "../../ui/marks";
import { Empty } from "../../ui/states";
import { actions, ListTable } from "../../ui/Table";
import { toast } from "../../ui/toast";

const LENGTHS: [string, string][] = [
  ["600", "10 minutes"],
  ["3600", "an hour"],
  ["86400", "a day"],
  ["604800", "a week"],
];

export function NewBlock(props: {
  label: string;
  kind?: "quiet";
  space: string;
  address?: string;
  reason?: string;
}) {
  const block = async (form: Entries) => {
    const body = {
      address: form.text("address"),
      seconds: form.number("seconds"),
      reason: form.text("reason") || undefined,
    };
    await write("POST", `${props.space}/blocks`, { body });
    toast({ text: `${body.address} is blocked.` });
  };
  return (
    <Ask
      label={props.label}
      kind={props.kind}
      title="Block an address"
      submit="Block"
      isDanger
      act={block}
    >
      <Field
        label="Address or prefix"
        name="address"
        value={props.address}
        hint="Denied in both directions, ahead of your policies"
        required
      />
      <div class="fields">
        <Choice label="For" name="seconds" of={LENGTHS} />
        <Field label="Reason" name="reason" value={props.reason} />
      </div>
    </Ask>
  );
}

export function Blocks() {
  const { space, mayWrite } = useSession();
  return (
    <Card title="Blocks" actions={mayWrite && <NewBlock label="Block an address" space={space} />}>
      <ListTable
        of={useAll<Block>(`${space}/blocks`, 3 * LIVE)}
        label="Blocks"
        id={(row) => row.id}
        empty={
          <Empty title="No address is blocked">
            A block denies one for a while. Start one here or from an alert.
          </Empty>
        }
        columns={[
          { head: "Address", cell: (row) => <span class="mono">{row.address}</span> },
          { head: "Reason", kind: "wide", cell: (row) => visible(row.reason) },
          { head: "Ends", cell: (row) => <Ago time={row.expires} /> },
          mayWrite &&
            actions((row: Block) => (
              <Button
                kind="quiet"
                label={`Lift the block of ${row.address}`}
                onClick={() => write("DELETE", space + path`/blocks/${row.id}`)}
              >
                Lift
              </Button>
            )),
        ]}
      />
    </Card>
  );
}
