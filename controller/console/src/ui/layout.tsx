import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { link, useRoute } from "../shell/router";

interface Titled {
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** Its children say what the page is for. */
export function Heading({ title, actions, children }: Titled) {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        <p class="muted">{children}</p>
      </div>
      <div class="row">{actions}</div>
    </div>
  );
}

export function Card({ title, actions, children }: Titled) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <div class="card-head">
        <h2 id={id}>{title}</h2>
        <div class="row">{actions}</div>
      </div>
      {children}
    </section>
  );
}

/** The titles of a page's parts, by their names in the address. */
export function Tabs({ of }: { of: ([string, ComponentChildren] | false)[] }) {
  const { page, part } = useRoute();
  return (
    <nav class="tabs" aria-label="Parts">
      {of
        .filter((tab) => tab !== false)
        .map(([name, title]) => (
          <a
            key={name}
            href={link(name ? `${page}/${name}` : page)}
            aria-current={name === part ? "page" : undefined}
          >
            {title}
          </a>
        ))}
    </nav>
  );
}

/** Those without a value are left out. */
export function Facts({ of }: { of: [string, ComponentChildren][] }) {
  return (
    <dl class="facts">
      {of
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Tile(props: { label: string; value?: string; children?: ComponentChildren }) {
  return (
    <div class="card tile">
      <span class="muted">{props.label}</span>
      <strong>{props.value ?? "–"}</strong>
      <span class="muted small">{props.value ? props.children : "…"}</span>
    </div>
  );
}
