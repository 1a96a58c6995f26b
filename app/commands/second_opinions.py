"""The commands that ask an LLM through files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mathtag.commands.flags import Commands, Common, Sources
from mathtag.tasks.second_opinion.batches import export_requests
from mathtag.tasks.upkeep.edits import import_replies
from mathtag.views import second_opinions as views

app = Commands()
batches = Commands()
app.add_typer(batches, name="second-opinion")


@batches.command("export")
def export_batch(
    common: Common,
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl file.")],
    sources: Sources = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Requests to write; default: max_items.")] = None,
) -> None:
    """Write the requests about the labels in doubt, for a batch API."""
    common.show(export_requests(common.project(), out, sources or [], limit), views.exported)


@batches.command("import")
def import_batch(
    common: Common, files: Annotated[list[Path], Argument(metavar="FILE...", help="The batch's replies.")]
) -> None:
    """Take in a batch's replies, and publish them."""
    common.show_import(import_replies(common.project(), files), views.imported)
