"""Second opinions: which of an LLM's stored answers belong to today's items, and whether its sure ones are trusted."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from mathtag import sql
from mathtag.core import records, starter
from mathtag.core.files import digest
from mathtag.warehouse.database import Connection, fetch, literal
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.llm_answers import open_answers
from mathtag.warehouse.manifest import Manifest, Opinions, SourceState, expiry_prefix

# One or two wrong answers may be chance, or the references' own mistakes.
FEWEST_MISSES = 3
# A kind with fewer checked answers is judged together with the other kinds.
FEWEST_OF_A_KIND = 10


def define_questions(connection: Connection, edition: str | None) -> None:
    """Create the macro `question_key`. In another edition of a framework, an item is another question."""
    connection.execute(f"create or replace temp macro edition() as [{literal(edition) if edition else ''}]")
    names = "|".join(re.escape(name.capitalize()) for name in sorted(starter.first_names()))
    pattern = rf"\b(?:{names})\b"
    connection.execute(f"create or replace temp macro first_name() as {literal(pattern)}")
    connection.execute(sql.read("opinions/question_key"))


def with_stored_answers(lake: Lake, draft: Manifest, archives: Collection[str] = ()) -> Manifest:
    """Give the sources, and the named archives, all answers so far of the LLM that the settings name."""
    settings = lake.project.settings.second_opinion
    renew = [*(source.name for source in draft.sources), *archives]
    return with_current_opinions(lake, draft.but(llm=settings.model if settings else None), renew)


def with_current_opinions(lake: Lake, draft: Manifest, renew: Collection[str] = ()) -> Manifest:
    """Match the sources' items with the answers. The sources named in `renew` also get the answers that are new.

    The others keep their files while their items do, so that a nightly run need not read an archive.
    """
    opinions = {}
    for source in draft.all_sources:
        if draft.llm and source.second_opinion and source.items:
            made_for, last = (
                digest(draft.llm, source.name, *source.items, *filter(None, [draft.edition])),
                draft.opinions.get(source.name),
            )
            if source.name in renew or not (last and last.made_for == made_for and lake.has([last.name])):
                last = _store_opinions(lake, draft, source, made_for)
            opinions[source.name] = last
    draft = draft.but(opinions=opinions)
    return draft.but(distrusted_kinds=_distrusted_kinds(lake, draft) if opinions else [])


def _store_opinions(lake: Lake, draft: Manifest, source: SourceState, made_for: str) -> Opinions:
    with open_answers(lake, create=False) as store:
        answers = store.answers(str(draft.llm))
    latest = max(answers["answered_at"].cast("int64").to_pylist(), default=None)
    name = f"opinions/{expiry_prefix(*source.items)}{digest(made_for, len(answers), latest)}.parquet"
    with lake.session() as connection:
        define_questions(connection, draft.edition)
        lake.expose(connection, "source_items", source.items if len(answers) else [], records.ITEMS)
        connection.register("answers", answers)
        name = lake.store_query(connection, name, sql.read("opinions/answered_items"))
    return Opinions(name=name, made_for=made_for, answers=len(answers))


@contextmanager
def forgetting_reasons(lake: Lake, source: SourceState) -> Iterator[None]:
    """Around a publish that removes a source's items. Their answers stay, but not the reasons, which may quote them."""
    before = [name for name in lake.manifest().opinions_of([source]) if lake.has([name])]
    yield
    if before:
        manifest = lake.manifest()
        with lake.session() as connection, open_answers(lake) as store:
            lake.expose(connection, "old_opinions", before)
            expose_opinions(connection, lake, manifest, manifest.all_sources)
            gone = connection.sql("select question from old_opinions except select question from lake_opinions")
            store.forget_reasons(gone.fetchall())


def expose_opinions(connection: Connection, lake: Lake, manifest: Manifest, sources: Collection[SourceState]) -> None:
    """Create the view `lake_opinions`."""
    lake.expose(connection, "stored_opinions", manifest.opinions_of(sources), records.SECOND_OPINIONS)
    connection.execute(sql.read("opinions/accepted"))
    accepted = f"is_accepted(is_sure, codes, kind, [{', '.join(map(literal, manifest.distrusted_kinds))}])"
    connection.execute(
        f"create or replace temp view lake_opinions as select *, {accepted} as is_accepted from stored_opinions"
    )


def _distrusted_kinds(lake: Lake, draft: Manifest) -> list[str]:
    with lake.session() as connection:
        expose_opinions(connection, lake, draft, draft.all_sources)
        lake.expose(connection, "lake_decisions", draft.decisions.values(), records.DECISIONS)
        counts = {row["kind"]: row for row in fetch(connection, sql.read("opinions/sure_answers"))}

    def is_distrusted(kind: str) -> bool:
        row = counts[kind] if kind in counts and counts[kind]["checked"] >= FEWEST_OF_A_KIND else counts[None]
        hits = row["checked"] - row["misses"]
        return row["misses"] >= FEWEST_MISSES and hits / row["checked"] < lake.project.settings.label.target_precision

    return [kind for kind in records.KINDS if is_distrusted(kind)]
