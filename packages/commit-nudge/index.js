export { default } from "./src/commit-nudge.ts"
