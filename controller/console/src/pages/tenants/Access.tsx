import { now, path, write } from "../../api/client";
import { useAll, usePages } from "../../api/hooks";
import type { AuditEntry, Token } from "../../api/types";
import { moment, visible } from "../../format";
import { useSession } from "../../shell/session";
import { Ask, Confirm, Secret } from "../../ui/Dialog";
import { Choice, type Entries, Field, plainly } from "../../ui/forms";
import { Card, Heading } from "../../ui/layout";
import { Ago } from "../../ui/marks";
import { Empty } from "../../ui/states";
import { actions, ListTable } from "../../ui/Table";

const LIVES: [string, string][] = [
  ["90", "in 90 days"],
  ["7", "in a week"],
  ["365", "in a year"],
  ["", "never"],
];

export function Access() {
  return (
    <>
      <Heading title="Access">Who may sign in, and what they have changed</Heading>
      <Tokens />
      <AuditLog />
    </>
  );
}

function Tokens() {
  const { space, tenant, mayWrite } = useSession();
  const route = tenant ? `${space}/tokens` : "/tokens";
  const make = async (form: Entries) => {
    const days = form.number("days");
    const expires = days && new Date(now() + days * 86_400_000).toISOString();
    const made = await write<Token>("POST", route, {
      body: { name: form.text("name"), role: form.text("role"), expires },
    });
    return <Secret text={made.token ?? ""}>This signs in here, and to passctl and the API.</Secret>;
  };
  const revoke = (token: Token) => (
    <Confirm
      verb="Revoke"
      name={visible(token.name)}
      kind="quiet"
      act={() => write<void>("DELETE", route + path`/${token.id}`)}
    >
      <p>Whoever uses it is signed out at once.</p>
    </Confirm>
  );
  return (
    <Card
      title="Tokens"
      actions={
        mayWrite && (
          <Ask label="New token" kind="primary" submit="Make it" act={make}>
            <Field label="Name" name="name" hint="As the audit log will show it" required />
            <div class="fields">
              <Choice
                label="Role"
                name="role"
                of={plainly("viewer", tenant ? "admin" : "operator")}
              />
              <Choice label="Expires" name="days" of={LIVES} />
            </div>
          </Ask>
        )
      }
    >
      <ListTable
        of={useAll<Token>(route)}
        label="Tokens"
        id={(row) => row.id}
        empty={<Empty title="No tokens yet">Choose New token to let somebody sign in.</Empty>}
        columns={[
          { head: "Name", kind: "wide", cell: (row) => visible(row.name) },
          !tenant && { head: "Tenant", cell: (row) => row.tenant },
          { head: "Role", cell: (row) => row.role },
          { head: "Made", kind: "minor", cell: (row) => <Ago time={row.created} /> },
          { head: "Expires", cell: (row) => <Ago time={row.expires} /> },
          mayWrite && actions(revoke),
        ]}
      />
    </Card>
  );
}

function AuditLog() {
  const { space, tenant } = useSession();
  const entries = usePages<AuditEntry>(`${space}/audit`);
  return (
    <Card title="Audit log">
      <ListTable
        of={entries}
        label="Audit log"
        id={(row) => row.id}
        empty={<Empty title="Nothing has been changed yet" />}
        columns={[
          {
            head: "Time",
            cell: (row) => <span class="muted">{moment(Date.parse(row.time))}</span>,
          },
          { head: "By", cell: (row) => visible(row.actor) },
          !tenant && { head: "Tenant", cell: (row) => row.tenant },
          { head: "Change", cell: (row) => row.action },
          { head: "Of", kind: "wide", cell: (row) => visible(row.object) },
        ]}
      />
    </Card>
  );
}
