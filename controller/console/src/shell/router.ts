import { type Query, withQuery } from "../api/client";
import { Store, useStore } from "../store";

/** #/PAGE/PART?QUERY. All that a page shows follows from it, so every view has a link. */
export interface Route {
  page: string;
  part: string;
  query: Record<string, string | undefined>;
}

function parse(): Route {
  const [, page, part = "", query] =
    /^#\/([a-z]*)(?:\/([a-z]*))?\??(.*)$/.exec(location.hash) ?? [];
  return { page: page || "overview", part, query: Object.fromEntries(new URLSearchParams(query)) };
}

const route = new Store(parse());
addEventListener("hashchange", () => route.set(parse()));

export const useRoute = () => useStore(route);

/** Stays with the tenant that the operator has chosen, unless `query` names another. */
export const link = (to: string, query: Query = {}) =>
  withQuery(`#/${to}`, { tenant: route.value.query.tenant, ...query });

/** This page, with some of its query changed. */
export function here(changed: Query): string {
  const { page, part, query } = route.value;
  return link(part ? `${page}/${part}` : page, { ...query, ...changed });
}

export function go(href: string): void {
  location.hash = href;
  route.set(parse());
}

/** The same, without a step in the history. `hashchange` would come after the next key. */
export function goInstead(href: string): void {
  location.replace(href);
  route.set(parse());
}
