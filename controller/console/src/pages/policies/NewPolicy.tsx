import { useState } from "preact/hooks";
import { path } from "../../api/client";
import { useAll } from "../../api/hooks";
import type { Category, Policy, RuleSet, Step } from "../../api/types";
import { type Original, useDraft } from "../../editor/drafts";
import { count, visible, words } from "../../format";
import { go, link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Ask } from "../../ui/Dialog";
import { Check, Choice, type Entries, Field, plainly } from "../../ui/forms";
import { withPolicy } from "./config";

const ACTIONS: [string, string][] = [
  ["inline", "Inspect, and drop what rules say"],
  ["mirror", "Inspect, and only alert"],
  ["allow", "Allow, as a stateful firewall"],
  ["deny", "Deny"],
];

function chainOf(form: Entries): Policy["chain"] {
  const action = form.text("action");
  if (action === "deny") return [{ function: "pfw", action }];
  if (action === "allow") return ["sfw"];
  const categories = form.texts("categories");
  const ids: Step = {
    function: "ids",
    mode: action === "mirror" ? action : undefined,
    ruleSet: form.text("ruleSet") || undefined,
    categories: categories.length > 0 ? categories : undefined,
    dropFrom: form.text("dropFrom") || undefined,
  };
  return action === "mirror" ? [ids] : ["sfw", ids];
}

function policyOf(form: Entries): Policy {
  const given = ["direction", "protocol", "source", "destination", "destinationPorts"].flatMap(
    (key) => {
      const values = words(form.text(key)).map((word) =>
        /^[1-9]\d*$/.test(word) ? Number(word) : word,
      );
      return values.length === 0 ? [] : [[key, values.length === 1 ? values[0] : values]];
    },
  );
  return {
    name: form.text("name"),
    priority: form.number("priority"),
    match: given.length > 0 ? Object.fromEntries(given) : undefined,
    chain: chainOf(form),
    audit: form.isOn("audit") || undefined,
  };
}

/** It goes into the draft, where it is checked and can be tried before it is applied. */
export function NewPolicy({ live }: { live: Original }) {
  const draft = useDraft(`${useSession().space}/config`, live);
  const add = async (form: Entries) => {
    const policy = policyOf(form);
    draft.edit(withPolicy(draft.text, policy));
    go(link("policies/editor", { policy: policy.name }));
  };
  return (
    <Ask label="New policy" kind="primary" submit="Add to the draft" act={add}>
      <div class="fields">
        <Field label="Name" name="name" required />
        <Field
          label="Priority"
          name="priority"
          type="number"
          value="100"
          hint="The lowest wins"
          required
        />
        <Choice
          label="Protocol"
          name="protocol"
          of={[["", "any"], ...plainly("tcp", "udp", "icmp", "icmpv6")]}
        />
        <Choice
          label="Direction"
          name="direction"
          of={[["", "any"], ...plainly("inbound", "outbound")]}
        />
        <Field label="Source" name="source" placeholder="any" />
        <Field label="Destination" name="destination" placeholder="any" />
        <Field
          label="Destination ports"
          name="destinationPorts"
          placeholder="any"
          hint="As in 80, 8000-8099"
        />
      </div>
      <Treatment />
      <Check name="audit">Audit: drop nothing, and count what would be dropped</Check>
    </Ask>
  );
}

function Treatment() {
  const [action, setAction] = useState("inline");
  const [set, setSet] = useState("");
  const sets = useAll<RuleSet>("/rule-sets").data?.map((each) => each.name) ?? [];
  const name = set || (sets.includes("default") ? "default" : "");
  const categories = useAll<Category>(name ? path`/rule-sets/${name}/categories` : null).data ?? [];
  const inspects = action === "inline" || action === "mirror";
  return (
    <>
      <Choice label="Action" name="action" of={ACTIONS} onChange={setAction} />
      {inspects && (
        <div class="fields">
          <Choice
            label="Rule set"
            name="ruleSet"
            of={[
              ["", sets.includes("default") ? "default" : "only own rules"],
              ...plainly(...sets.filter((each) => each !== "default")),
            ]}
            onChange={setSet}
          />
          {action === "inline" && (
            <Choice
              label="Also drop alerts from severity"
              name="dropFrom"
              of={[["", "none"], ...plainly("critical", "major", "minor", "informational")]}
            />
          )}
        </div>
      )}
      {inspects && categories.length > 0 && (
        <fieldset key={name} class="choices">
          <legend>Categories (all, if none is chosen)</legend>
          {categories.map((each) => (
            <Check key={each.name} name="categories" value={each.name}>
              {visible(each.name)} <span class="muted">{count(each.rules)}</span>
            </Check>
          ))}
        </fieldset>
      )}
    </>
  );
}
