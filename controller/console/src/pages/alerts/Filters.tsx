import { visible } from "../../format";
import { go, here, useRoute } from "../../shell/router";
import { Choice, Field, onSubmit, plainly, Submit } from "../../ui/forms";
import { Icon } from "../../ui/Icon";

const IN_FORM = ["text", "address", "port", "sid", "severity", "action"];
/** Set by following a link. */
const AS_CHIPS = ["source", "destination", "policy", "device"];

/** The API's filters, as the address has them. */
export function useFilters(): Record<string, string | undefined> {
  const { query } = useRoute();
  return Object.fromEntries(
    [...IN_FORM, ...AS_CHIPS].filter((name) => query[name]).map((name) => [name, query[name]]),
  );
}

export function Filters() {
  const filters = useFilters();
  return (
    <search class="stack">
      <form
        class="filters"
        onSubmit={onSubmit((form) =>
          go(here(Object.fromEntries(IN_FORM.map((name) => [name, form.text(name)])))),
        )}
      >
        <Field
          label="Text"
          name="text"
          type="search"
          value={filters.text}
          placeholder="Signature, host, URL…"
        />
        <Field label="Address" name="address" value={filters.address} placeholder="or prefix" />
        <Field label="Port" name="port" value={filters.port} />
        <Field label="Sid" name="sid" value={filters.sid} />
        <Choice
          label="Priority"
          name="severity"
          value={filters.severity}
          of={[
            ["", "any"],
            ["1", "high"],
            ["2", "medium or high"],
          ]}
        />
        <Choice
          label="Action"
          name="action"
          value={filters.action}
          of={[["", "any"], ...plainly("blocked", "allowed")]}
        />
        <Submit>Search</Submit>
      </form>
      <div class="row">
        {AS_CHIPS.filter((name) => filters[name]).map((name) => (
          <a key={name} class="badge info" href={here({ [name]: "" })} title="Remove this filter">
            {name}: {visible(filters[name])} <Icon name="close" />
          </a>
        ))}
      </div>
    </search>
  );
}
