import Papa from "papaparse";

const isBlank = (cells) => cells.every((cell) => cell.trim() === "");

/** From the header alone: commas in the data, as in 1,50, would mislead the guess. */
const delimiterOf = (text) =>
  Papa.parse(/\S.*/.exec(text)?.[0] ?? "", { delimitersToGuess: [",", ";", "\t"] }).meta.delimiter;

/**
 * Reads a table whose first row names its columns. `row` counts as a spreadsheet does, so the first record is row 2.
 * A row with a fault is in `errors` and not in `rows`.
 */
export function parseCsv(text) {
  const { data, errors: faults } = Papa.parse(text, { delimiter: delimiterOf(text) });
  const misquoted = new Set(faults.map(({ row }) => row + 1));
  const [header, ...records] = data
    .map((cells, index) => ({ row: index + 1, cells }))
    .filter(({ row, cells }) => !isBlank(cells) || misquoted.has(row));
  const columns = header?.cells.map((name) => name.trim()) ?? [];
  const result = { columns, rows: [], errors: [] };
  const refuse = (row, what) => result.errors.push({ row, message: `Row ${row} ${what}.` });

  const twice = columns.find((name, index) => name !== "" && columns.indexOf(name) !== index);
  if (misquoted.has(header?.row)) refuse(header.row, "has a quote out of place");
  else if (twice) refuse(header.row, `names the column ${twice} twice`);
  if (result.errors.length > 0) return result;

  for (const { row, cells } of records) {
    if (misquoted.has(row)) refuse(row, "has a quote out of place");
    else if (!isBlank(cells.slice(columns.length))) refuse(row, `has more than ${columns.length} values`);
    else result.rows.push({ row, values: Object.fromEntries(columns.map((name, at) => [name, cells[at] ?? ""])) });
  }
  return result;
}

/** A header and a line for each record. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function toCsv(records, columns, { escapeFormulas = true } = {}) {
  const rows = records.map((record) => columns.map((name) => record[name]));
  // Papa Parse's own pattern misses a formula that has a line break in it.
  return `${Papa.unparse([columns, ...rows], { escapeFormulae: escapeFormulas && /^[=+\-@\t\r]/ })}\r\n`;
}
