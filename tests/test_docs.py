"""The manual's links lead somewhere, and its reference names everything that a user can type."""

import re
from typing import get_args

from typer import Context
from typer.main import get_command

from mathtag import cli, sql
from mathtag.core.settings import Settings, Source


def prose(page):
    """A page's text without its code blocks."""
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def commands(command, path=()):
    """Yield every command with the words that call it."""
    yield path, command
    for name in getattr(command, "commands", ()):
        _, subcommand, _ = command.resolve_command(Context(command), [name])  # which loads its flags
        yield from commands(subcommand, (*path, name))


def setting_names(section, prefix=""):
    for name, field in section.model_fields.items():
        inner = next(iter(get_args(field.annotation)), field.annotation)
        if inner is Source:
            yield from setting_names(Source)
        elif hasattr(inner, "model_fields"):
            yield from setting_names(inner, f"{prefix}{name}.")
        else:
            yield prefix + name


def test_every_relative_link_leads_to_a_file_and_heading(repository):
    broken = []
    for page in [*repository.glob("*.md"), *repository.glob("docs/**/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(repository)}: {link}")
    assert broken == []


def test_the_readme_lists_every_page(repository):
    readme = prose(repository / "README.md")
    pages = [page.relative_to(repository).as_posix() for page in repository.glob("docs/**/*.md")]
    assert [page for page in pages if f"({page})" not in readme] == []


def test_the_reference_names_every_command_and_flag(repository):
    spans = code_spans(repository / "docs/reference/commands.md")
    flags = set(re.findall(r"--[\w-]+", " ".join(spans)))
    missing = []
    for path, command in commands(get_command(cli.app)):
        name = " ".join(path)
        if name and not any(f"{span} ".startswith(f"{name} ") for span in spans):
            missing.append(name)
        for option in command.params:
            if option.param_type_name == "option" and flags.isdisjoint(option.opts):
                missing.append(f"{name} {option.opts[0]}")
    assert missing == []


def test_the_reference_names_every_setting(repository):
    documented, section = set(), ""
    for span in code_spans(repository / "docs/reference/settings.md"):
        # In "`texstr.alpha`, `.threshold`", the second name is in the section of the first.
        name = section + span if span.startswith(".") else span
        section = name.partition(".")[0]
        documented.add(name)
    # The settings of [train] have a table of their own, without the prefix.
    names = {name.removeprefix("train.") for name in setting_names(Settings)}
    assert names - documented == set()


def test_the_runbook_names_every_audit_and_has_the_section_that_errors_cite(repository):
    runbook = repository / "docs/guides/runbook.md"
    assert set(sql.names("audits")) <= set(code_spans(runbook))
    assert "a-lost-lake" in anchors(runbook)
