"""A check's findings as plain text."""

from dataclasses import dataclass, field

from .github import Item


@dataclass
class Report:
    enrich: bool
    watched: int = 0
    unread: int = 0
    news: dict[str, list[Item]] = field(default_factory=dict)
    started: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def headline(self) -> str:
        if not self.news:
            return "No new activity." if self.watched else "No repository is watched."
        count = len(self.entries())
        updates = "update" if count == 1 else "updates"
        repositories = "repository" if len(self.news) == 1 else "repositories"
        return f"{count} {updates} in {len(self.news)} {repositories}."

    def entries(self) -> list[str]:
        """One short block an item, so that a long report can be split between them."""
        return [self._entry(repo, item) for repo, items in self.news.items() for item in items]

    def text(self) -> str:
        blocks = [self.headline(), *self.entries()]
        if self.unread:
            blocks.append(f"Updates from scheduled checks, unread in the app's notifications: {self.unread}")
        if self.started:
            blocks.append(f"Watching from now on: {', '.join(self.started)}")
        blocks += [f"Problem: {problem}" for problem in self.problems]
        return "\n\n".join(blocks)

    def _entry(self, repo: str, item: Item) -> str:
        lines = [f"{repo}: {item.label}: {item.title}", item.url]
        if self.enrich:
            lines += [f"by {item.author}" + "".join(f" [{tag}]" for tag in item.tags), item.body]
        return "\n".join(_one_line(line) for line in lines if line.strip())


def _one_line(text: str, width: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"
