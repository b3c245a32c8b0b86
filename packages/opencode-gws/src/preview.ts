import type { ApiRequest } from "./request.ts"

/** Controls, line separators, bidi marks and other characters that draw nothing. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu

/** Quoted as JSON, so that no value can fake, hide or reorder a line. */
function quote(value: unknown): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`
  return JSON.stringify(value).replace(UNSEEN, (character) => character.split("").map(escaped).join(""))
}

/** A change as a person reads it: what, where, and then every cell, a row a line. */
export function previewLines({ operation, params, body }: ApiRequest): string[] {
  const unit = body?.majorDimension === "COLUMNS" ? "Column" : "Row"
  const cell = (value: unknown) => (value === null ? "(unchanged)" : quote(value))
  return [
    `Operation: ${operation}`,
    `Spreadsheet: ${quote(params.spreadsheetId)}`,
    `Range: ${quote(params.range)}`,
    `Values: ${params.valueInputOption === "RAW" ? "stored as they are" : "parsed as if typed, so formulas run"}`,
    ...(body?.values ?? []).map((cells, index) => `${unit} ${index + 1}: ${cells.map(cell).join(", ")}`),
  ]
}
