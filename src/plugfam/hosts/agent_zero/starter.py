"""The Agent Zero files that `plugfam new` writes: one tool, with the prompt that describes it."""

from plugfam.hosts.starter import NewPlugin, Starter


def starter(plugin: NewPlugin) -> Starter:
    tool = f"{plugin.identifier}_greet"
    templates_by_path = {
        "plugin.yaml": "plugin.yaml",
        "greeting.py": "greeting.py",
        f"tools/{tool}.py": "tool.py",
        f"prompts/agent.system.tool.{tool}.md": "prompt.md",
        f"tests/test_{plugin.identifier}_tool.py": "test.py",
    }
    return Starter(
        files=plugin.render_files(__package__, templates_by_path),
        install=plugin.render(__package__, "install.md"),
        sections=plugin.render(__package__, "sections.md"),
        needs_plugin_at_tag_root=True,
        needs_license_file=True,
    )
