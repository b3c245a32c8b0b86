"""Cursor. What is known of it comes from its schemas and docs: plugfam cannot run it."""

from plugfam.hosts.cursor.hook_facts import HOOK_FACTS
from plugfam.hosts.folder_host import FolderHost


class Cursor(FolderHost):
    kind = "cursor"
    title = "Cursor"
    manifest = ".cursor-plugin/plugin.json"
    marketplace = ".cursor-plugin/marketplace.json"
    hook_facts = HOOK_FACTS


HOST = Cursor()
