import { dropped } from "../api/drops";
import { LIVE, useGet } from "../api/hooks";
import type { Counters } from "../api/types";
import { bytes, count } from "../format";
import type { Column } from "../ui/Table";

/** What has crossed each device or tenant, and what was dropped of it. */
export function useTrafficColumns(of: "devices" | "tenants"): Column<{ name: string }>[] {
  const tallies = new Map(
    Object.entries(useGet<Counters>("/operator/counters", 3 * LIVE).data?.[of] ?? {}),
  );
  return [
    { head: "Traffic", kind: "number", cell: ({ name }) => bytes(tallies.get(name)?.bytes ?? 0) },
    { head: "Dropped", kind: "number", cell: ({ name }) => count(dropped(tallies.get(name))) },
  ];
}
