"""The JSON Schemas that ship with plugfam."""
