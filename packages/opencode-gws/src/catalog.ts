// Operations and parameters have the names that Google's REST reference gives them.
import * as z from "zod"

export interface Operation {
  summary: string
  /** A `{name}` is filled from `params`, and the first is the call's target. The other parameters are the query. */
  url: string
  params: z.ZodRawShape
  /** The method of a change, which sends a `ValueRange`. A read is a GET. */
  change?: "PUT" | "POST"
  /** The answer is a file's text, not JSON. */
  text?: true
  /** The path in the answer to picture addresses that Google itself fills in. */
  pictures?: string[]
}

const DRIVE = "https://www.googleapis.com/drive/v3"
const SHEET = "https://sheets.googleapis.com/v4/spreadsheets/{spreadsheetId}"
const CALENDAR = "https://www.googleapis.com/calendar/v3"
const GMAIL = "https://gmail.googleapis.com/gmail/v1/users/{userId}"

const id = z.string().regex(/^[\w-]+$/, "Expected an id, not a name or a link")
// A URL drops a `.` or `..` segment, however it is encoded.
const segment = z.string().refine((text) => !/^\.{0,2}$|\p{Surrogate}/u.test(text), "Expected a name")
const text = z.string().optional()
const list = z.array(z.string()).optional()
const flag = z.boolean().optional()
const count = z.int().min(1).optional()
const oneOf = (...values: string[]) => z.enum(values).optional()

const sharedDrives = { supportsAllDrives: z.boolean().default(true) }
const drivePage = { pageSize: count, pageToken: text }
const page = { maxResults: count, pageToken: text }
const rendering = {
  majorDimension: oneOf("ROWS", "COLUMNS"),
  valueRenderOption: oneOf("FORMATTED_VALUE", "UNFORMATTED_VALUE", "FORMULA"),
  dateTimeRenderOption: oneOf("SERIAL_NUMBER", "FORMATTED_STRING"),
}
const writing = {
  spreadsheetId: id,
  range: segment,
  valueInputOption: z.enum(["RAW", "USER_ENTERED"]).default("RAW"),
  includeValuesInResponse: flag,
}
const calendar = { calendarId: segment.default("primary"), timeZone: text }
const mailbox = { userId: segment.default("me") }
const mailSearch = { ...mailbox, ...page, q: text, labelIds: list, includeSpamTrash: flag }
const mailItem = { ...mailbox, id, format: oneOf("full", "metadata", "minimal"), metadataHeaders: list }

export const ValueRange = z.strictObject({
  range: text,
  majorDimension: rendering.majorDimension,
  values: z.array(z.array(z.union([z.string(), z.number(), z.boolean(), z.null()]))).min(1),
})

export const CATALOG = {
  "drive.files.list": {
    summary: "Search files, with a q such as: name contains 'budget' and trashed = false",
    url: `${DRIVE}/files`,
    params: {
      ...sharedDrives,
      ...drivePage,
      q: text,
      orderBy: text,
      corpora: oneOf("user", "domain", "drive", "allDrives"),
      driveId: id.optional(),
      includeItemsFromAllDrives: z.boolean().default(true),
    },
    pictures: ["files", "thumbnailLink"],
  },
  "drive.files.get": {
    summary: "A file's metadata.",
    url: `${DRIVE}/files/{fileId}`,
    params: { ...sharedDrives, fileId: id },
    pictures: ["thumbnailLink"],
  },
  "drive.files.export": {
    summary: "The text of a Google document or presentation, or a spreadsheet's first sheet as CSV.",
    url: `${DRIVE}/files/{fileId}/export`,
    params: { fileId: id, mimeType: z.enum(["text/plain", "text/markdown", "text/csv"]) },
    text: true,
  },
  "drive.drives.list": {
    summary: "The account's shared drives.",
    url: `${DRIVE}/drives`,
    params: { ...drivePage, q: text },
    pictures: ["drives", "backgroundImageLink"],
  },
  "sheets.spreadsheets.get": {
    summary: "A spreadsheet's title, sheets and named ranges.",
    url: SHEET,
    params: { spreadsheetId: id, ranges: list, includeGridData: flag },
  },
  "sheets.spreadsheets.values.get": {
    summary: "The values of a range in A1 notation.",
    url: `${SHEET}/values/{range}`,
    params: { spreadsheetId: id, range: segment, ...rendering },
  },
  "sheets.spreadsheets.values.batchGet": {
    summary: "The values of several ranges.",
    url: `${SHEET}/values:batchGet`,
    params: { spreadsheetId: id, ranges: list.unwrap(), ...rendering },
  },
  "sheets.spreadsheets.values.update": {
    summary: "Overwrite a range.",
    url: `${SHEET}/values/{range}`,
    params: writing,
    change: "PUT",
  },
  "sheets.spreadsheets.values.append": {
    summary: "Add rows after the table that a range touches.",
    url: `${SHEET}/values/{range}:append`,
    params: { ...writing, insertDataOption: z.enum(["INSERT_ROWS", "OVERWRITE"]).default("INSERT_ROWS") },
    change: "POST",
  },
  "calendar.calendarList.list": {
    summary: "The account's calendars.",
    url: `${CALENDAR}/users/me/calendarList`,
    params: { ...page, showHidden: flag },
  },
  "calendar.events.list": {
    summary: "Events between timeMin and timeMax (RFC 3339). Ordering by startTime needs singleEvents.",
    url: `${CALENDAR}/calendars/{calendarId}/events`,
    params: {
      ...calendar,
      ...page,
      q: text,
      timeMin: text,
      timeMax: text,
      singleEvents: flag,
      orderBy: oneOf("startTime", "updated"),
    },
  },
  "calendar.events.get": {
    summary: "One event.",
    url: `${CALENDAR}/calendars/{calendarId}/events/{eventId}`,
    params: { ...calendar, eventId: id },
  },
  "gmail.users.messages.list": {
    summary: "The ids of the messages that match q, which is written as in Gmail's search box.",
    url: `${GMAIL}/messages`,
    params: mailSearch,
  },
  "gmail.users.messages.get": {
    summary: "One message. A part's body.data is base64url.",
    url: `${GMAIL}/messages/{id}`,
    params: mailItem,
  },
  "gmail.users.threads.list": {
    summary: "The ids and snippets of the threads that match q.",
    url: `${GMAIL}/threads`,
    params: mailSearch,
  },
  "gmail.users.threads.get": { summary: "A thread's messages.", url: `${GMAIL}/threads/{id}`, params: mailItem },
  "gmail.users.labels.list": { summary: "The mailbox's labels.", url: `${GMAIL}/labels`, params: mailbox },
} satisfies Record<string, Operation>

export type OperationName = keyof typeof CATALOG
