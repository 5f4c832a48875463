import { spaceOf, write } from "../../api/client";
import { useAll } from "../../api/hooks";
import { listOf, type Scope, type Tenant } from "../../api/types";
import { visible, words } from "../../format";
import { link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Ask, Confirm } from "../../ui/Dialog";
import { type Entries, Field } from "../../ui/forms";
import { Card, Heading } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { actions, ListTable } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { useTrafficColumns } from "../traffic";

function describe(scope: Scope): string {
  if (typeof scope === "string") return scope;
  const { prefix, ...segment } = scope;
  return [prefix, ...Object.entries(segment).flat()].join(" ");
}

/** The reverse of `describe`. The controller judges the words. */
function scopeOf(text: string): Scope {
  const [prefix = "", segment, ...number] = words(text);
  return segment
    ? { prefix, [segment]: /^\d+$/.test(number.join(" ")) ? Number(number[0]) : number.join(" ") }
    : prefix;
}

const scopesOf = (tenant: Tenant) => listOf(tenant.scope).map(describe).join(", ");

function termsOf(form: Entries) {
  const devices = words(form.text("devices"));
  return {
    scope: form
      .text("scope")
      .split(",")
      .filter((each) => each.trim())
      .map(scopeOf),
    weight: form.number("weight"),
    devices: devices.length === 0 ? "all" : devices,
    quota: { entries: form.number("entries"), rules: form.number("rules") },
    description: form.text("description") || undefined,
  };
}

function Terms({ of }: { of?: Tenant }) {
  return (
    <>
      <Field
        label="Scope"
        name="scope"
        value={of && scopesOf(of)}
        hint="Its addresses, as in 10.1.0.0/24, 10.9.0.0/16 vlan 20"
        required
      />
      <div class="fields">
        <Field
          label="Devices"
          name="devices"
          value={Array.isArray(of?.devices) ? of.devices.join(", ") : ""}
          placeholder="all"
        />
        <Field
          label="Weight under overload"
          name="weight"
          type="number"
          value={String(of?.weight ?? 1)}
          required
        />
        <Field
          label="Quota of entries"
          name="entries"
          type="number"
          value={of && String(of.quota.entries)}
          placeholder="the default"
        />
        <Field
          label="Quota of own rules"
          name="rules"
          type="number"
          value={of && String(of.quota.rules)}
          placeholder="the default"
        />
      </div>
      <Field label="Description" name="description" value={of?.description} />
    </>
  );
}

async function add(form: Entries) {
  const name = form.text("name");
  await write("POST", "/tenants", { body: { name, ...termsOf(form) } });
  toast({ text: `${name} is added. Give it a token under Access.` });
}

function Actions({ of }: { of: Tenant }) {
  const route = spaceOf(of.name);
  const change = async (form: Entries) => {
    const terms = termsOf(form);
    // A tenant that is on no device stays so, though its field looks like "all".
    const devices =
      listOf(of.devices).length === 0 && !form.text("devices") ? undefined : terms.devices;
    await write("PATCH", route, {
      body: { ...terms, devices, description: terms.description ?? null },
    });
  };
  const remove = async (form: Entries) => {
    if (form.text("name") !== of.name) throw new Error(`Type ${of.name} to delete it.`);
    await write("DELETE", route);
  };
  return (
    <>
      <a class="button quiet" href={link("access", { tenant: of.name })}>
        Access
      </a>
      <Ask label="Edit" title={`Edit ${of.name}`} kind="quiet" submit="Save" act={change}>
        <Terms of={of} />
      </Ask>
      <Confirm verb="Delete" name={of.name} kind="quiet" act={remove}>
        <p>Its policies, rules, tokens and alerts go with it. This cannot be undone.</p>
        <Field label="Type its name" name="name" required />
      </Confirm>
    </>
  );
}

export function Tenants() {
  const { mayWrite } = useSession();
  const traffic = useTrafficColumns("tenants");
  return (
    <>
      <Heading
        title="Tenants"
        actions={
          mayWrite && (
            <Ask label="New tenant" kind="primary" submit="Add" act={add}>
              <Field label="Name" name="name" required />
              <Terms />
            </Ask>
          )
        }
      >
        Each has its own addresses, policies, rules and alerts
      </Heading>
      <Card title="All tenants">
        <ListTable
          of={useAll<Tenant>("/tenants")}
          label="Tenants"
          id={(row) => row.name}
          empty={
            <Empty title="No tenants yet">
              Choose New tenant, and give it the addresses that it protects.
            </Empty>
          }
          columns={[
            {
              head: "Name",
              cell: (row) => (
                <a href={link("overview", { tenant: row.name })} title={visible(row.description)}>
                  {row.name}
                </a>
              ),
            },
            {
              head: "Scope",
              kind: "wide",
              cell: (row) => <span class="mono">{visible(scopesOf(row))}</span>,
            },
            {
              head: "Devices",
              kind: "minor",
              cell: (row) =>
                listOf(row.devices).slice(0, 3).join(", ") +
                  (listOf(row.devices).length > 3 ? ", …" : "") || "none",
            },
            { head: "Weight", kind: "number", cell: (row) => row.weight },
            ...traffic,
            mayWrite && actions((row: Tenant) => <Actions of={row} />),
          ]}
        />
      </Card>
    </>
  );
}
