import { path, write } from "../../api/client";
import { useAll } from "../../api/hooks";
import { type Category, listOf, type Outcome, type RuleSet } from "../../api/types";
import { plural, visible, whole } from "../../format";
import { here, link, useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/buttons";
import { Ask } from "../../ui/Dialog";
import { type Entries, Field } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { Ago, Badge } from "../../ui/marks";
import { Empty, Notes } from "../../ui/states";
import { ListTable } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { stepsOf } from "../policies/Chain";
import { useConfig } from "../policies/config";
import { RuleList } from "./RuleList";

export function SharedSets() {
  const isOperator = useSession().me.role === "operator";
  const sets = useAll<RuleSet>("/rule-sets", 10_000);
  const name = useRoute().query.set ?? sets.data?.[0]?.name;
  return (
    <>
      <Card title="Sets" actions={isOperator && <AddRules />}>
        <ListTable
          of={sets}
          label="Rule sets"
          id={(row) => row.name}
          isChosen={(row) => row.name === name}
          empty={
            <Empty title="No shared rule set yet">
              {isOperator
                ? "Choose Add rules to upload one or to follow a feed, such as ET Open."
                : "The operator adds these. A tenant can also write own rules."}
            </Empty>
          }
          columns={[
            {
              head: "Name",
              cell: (row) => <a href={link("rules", { set: row.name })}>{row.name}</a>,
            },
            { head: "Rules", kind: "number", cell: (row) => whole(row.loaded) },
            {
              head: "Rejected",
              kind: "number",
              cell: (row) =>
                row.rejected ? (
                  <a href={link("rules", { set: row.name, status: "rejected" })}>
                    {whole(row.rejected)}
                  </a>
                ) : (
                  0
                ),
            },
            { head: "Source", kind: "wide", cell: (row) => <Source of={row} /> },
            { head: "Updated", cell: (row) => <Ago time={row.updated} /> },
          ]}
        />
      </Card>
      {name && (
        <div class="thirds top">
          <Categories set={name} />
          <RuleList key={name} set={name} />
        </div>
      )}
    </>
  );
}

function Source({ of: { name, feed } }: { of: RuleSet }) {
  const { me } = useSession();
  if (!feed) return <span class="muted">{me.tenant ? "the operator" : "uploaded"}</span>;
  const refresh = async () => {
    await write("POST", path`/rule-sets/${name}/refresh`);
    toast({ text: `${name} is up to date.` });
  };
  // The rest of a feed's URL often holds its key.
  const host = /^\w+:\/\/(?:[^/]*@)?([^/?#]*)/.exec(feed.url)?.[1];
  return (
    <span class="row">
      {visible(host)}, every {feed.minutes} minutes
      {me.role === "operator" && (
        <Button kind="quiet" onClick={refresh}>
          Download now
        </Button>
      )}
      {feed.error && <span class="note bad">{visible(feed.error)}</span>}
    </span>
  );
}

function AddRules() {
  const add = async (form: Entries) => {
    const route = path`/rule-sets/${form.text("name")}`;
    const [file, url] = [form.file("file"), form.text("url")];
    if (Boolean(file) === Boolean(url)) throw new Error("Give either a file or the URL of a feed.");
    const { warnings, loaded } = await (file
      ? write<RuleSet & Outcome>("PUT", `${route}/content`, { body: file })
      : write<RuleSet & Outcome>("PUT", route, { body: { feed: { url } } }));
    toast({ text: file ? `${plural(loaded, "rule")} loaded.` : "The feed is being downloaded." });
    return warnings.length > 0 && <Notes of={warnings.map(({ detail }) => detail)} />;
  };
  return (
    <Ask label="Add rules" kind="primary" submit="Add" act={add}>
      <Field
        label="Name of the set"
        name="name"
        value="default"
        hint="An existing set is replaced. A step that names no set uses default"
        required
      />
      <Field
        label="File"
        name="file"
        type="file"
        hint="A .rules file or a tar archive, plain, gzip or xz"
      />
      <Field label="Or the URL of a feed" name="url" />
    </Ask>
  );
}

function Categories({ set }: { set: string }) {
  const { category } = useRoute().query;
  const policies = useConfig(useSession().space).data?.config.policies ?? [];
  const usersOf = (name: string) =>
    policies.filter(
      ({ enabled, chain }) =>
        enabled !== false &&
        stepsOf(chain).some((step) => {
          const chosen = listOf(step.categories).map((each) => String(each).toLowerCase());
          return (
            step.function === "ids" &&
            (step.ruleSet ?? "default") === set &&
            (chosen.length === 0 || chosen.includes(name))
          );
        }),
    );
  return (
    <Card title="Categories" actions={category && <a href={here({ category: "" })}>Show all</a>}>
      <ListTable
        of={useAll<Category>(path`/rule-sets/${set}/categories`)}
        label="Categories"
        id={(row) => row.name}
        isChosen={(row) => row.name === category}
        empty={
          <Empty title="No categories">
            A rule's category is its file's name, or the start of its message.
          </Empty>
        }
        columns={[
          {
            head: "Category",
            kind: "wide",
            cell: (row) => (
              <a class="clip plain whole-row" href={here({ set, category: row.name })}>
                {visible(row.name)}
              </a>
            ),
          },
          {
            head: "Used by",
            cell: (row) => {
              const [first, ...others] = usersOf(row.name);
              return (
                first && (
                  <Badge tone="good">
                    {others.length > 0 ? `${others.length + 1} policies` : visible(first.name)}
                  </Badge>
                )
              );
            },
          },
          { head: "Rules", kind: "number", cell: (row) => whole(row.rules) },
        ]}
      />
    </Card>
  );
}
