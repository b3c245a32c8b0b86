"""The /github view in OpenCode's real terminal UI, under tmux."""

import subprocess


def test_the_status_view(host, plugin, github, tmp_path):
    env = host.environment() | {"GH_TOKEN": github.token, "OPENCODE_GITHUB_TEST_URL": github.url, "LANG": "C.UTF-8"}
    project = host.project(plugin, {"access": "ask-changes"})

    def tmux(*arguments):
        command = ["tmux", "-S", "tmux.sock", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True, encoding="utf-8").stdout

    def screen_with(text):
        return host.server.wait(
            f"show {text}", lambda: shown if text in (shown := tmux("capture-pane", "-p")) else None
        )

    tmux("new-session", "-d", "-x", "120", "-y", "40", host.binary, "--standalone", project.path)
    try:
        screen_with("Build")
        tmux("send-keys", "/github")
        screen_with("GitHub status")
        tmux("send-keys", "Enter")
        screen = screen_with("Next step:")
    finally:
        print(tmux("capture-pane", "-p"))  # Shown if the test fails.
        tmux("kill-server")
    assert "Access: ask-changes" in screen
    assert "OpenCode: 2.2.5 (tested; supported range >=2.2.5 <2.3.0)" in screen
