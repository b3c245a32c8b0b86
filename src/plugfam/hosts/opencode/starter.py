"""The OpenCode files that `plugfam new` writes: one tool, for OpenCode 1 and 2, with no build and no dependency."""

from plugfam.hosts.starter import NewPlugin, Starter


def starter(plugin: NewPlugin) -> Starter:
    templates_by_path = {
        "package.json": "package.json",
        "index.js": "index.js",
        "assets/icon.svg": "icon.svg",  # the `icons` contract draws the PNGs from it
        f"tests/test_{plugin.identifier}_tool.py": "test.py",
    }
    return Starter(
        files=plugin.render_files(__package__, templates_by_path),
        install=plugin.render(__package__, "install.md"),
        sections=plugin.render(__package__, "sections.md"),
        needs_plugin_at_tag_root=True,
    )
