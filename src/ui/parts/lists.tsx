// Tables and long lists.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

export interface Column<Row> {
  heading: string;
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf(row: Row): string;
}

/** The first column names the row. On a narrow screen each row is a block, with the headings beside the cells. */
export function Table<Row>({ label, columns, rows, keyOf }: TableProps<Row>) {
  const [first, ...others] = columns;
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ heading }) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            <th scope="row">{first?.cell(row)}</th>
            {others.map(({ heading, cell }) => (
              <td key={heading} data-heading={heading}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface FirstFewProps<Item> {
  items: readonly Item[];
  most: number;
  /** In the plural. */
  noun: string;
  children(shown: readonly Item[]): ComponentChildren;
}

/** Thousands of rows would delay the first look, so the rest waits for a click. */
export function FirstFew<Item>({ items, most, noun, children }: FirstFewProps<Item>) {
  const [showsAll, setShowsAll] = useState(false);
  return (
    <>
      {children(showsAll ? items : items.slice(0, most))}
      {items.length > most && (
        <button type="button" class="more" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? `Show only the first ${most}` : `Show all ${items.length.toLocaleString("en")} ${noun}`}
        </button>
      )}
    </>
  );
}
