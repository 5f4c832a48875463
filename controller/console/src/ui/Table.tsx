import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Pages } from "../api/hooks";
import { More } from "./buttons";
import { Await } from "./states";

export interface Column<T> {
  head: string;
  cell: (row: T) => ComponentChildren;
  /** `wide` takes the room that is left, and `minor` gives way where there is little. */
  kind?: "number" | "wide" | "minor" | "actions";
}

interface Props<T> {
  label: string;
  rows: T[];
  /** One that is false is left out. */
  columns: (Column<T> | false)[];
  id: (row: T) => string | number;
  empty?: ComponentChildren;
  isChosen?: (row: T) => boolean;
  /** Fetches further rows. */
  more?: () => Promise<void>;
}

export const actions = <T,>(cell: Column<T>["cell"]): Column<T> => ({
  head: "Actions",
  kind: "actions",
  cell,
});

type List<T> = Pick<Pages<T>, "data" | "error" | "more">;

/** The table of a list that is being fetched, whole or in pages. */
export function ListTable<T>({ of, ...table }: Omit<Props<T>, "rows" | "more"> & { of: List<T> }) {
  return <Await of={of}>{(rows) => <Table {...table} rows={rows} more={of.more} />}</Await>;
}

const ROWS_AT_ONCE = 100;

export function Table<T>({ label, rows, id, empty, isChosen, more, ...props }: Props<T>) {
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const columns = props.columns.filter((column) => column !== false);
  if (rows.length === 0) return <>{empty}</>;
  const showMore = async () => {
    if (rows.length <= most) await more?.();
    setMost(most + ROWS_AT_ONCE);
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it may have to be scrolled by keyboard */}
      <div class="table" tabIndex={0}>
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map(({ head, kind }) => (
                <th key={head} class={kind} scope="col">
                  <span>{head}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, most).map((row) => (
              <tr key={id(row)} aria-current={isChosen?.(row) || undefined}>
                {columns.map(({ head, cell, kind }) => (
                  <td key={head} class={kind}>
                    {cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <More more={rows.length > most || more ? showMore : undefined} />
    </>
  );
}
