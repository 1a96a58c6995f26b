"""Reference answers by question, in a temporary file, so that any number of them fits."""

import sqlite3


class References:
    """A question is found by its id, or by its text where the answer or the reference has no id."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # SQLite removes the file itself, even after a crash
        self._database.execute(
            "create table reference (kind, question, text, primary key (kind, question, text)) without rowid"
        )

    def add(self, question_id: str, question: str, texts: list[str]) -> None:
        keys = [("id", question_id)] if question_id else []
        if question:
            keys.append(("text with id" if question_id else "text", question))
        rows = [(*key, text) for key in keys for text in texts]
        self._database.executemany("insert or ignore into reference values (?, ?, ?)", rows)

    def find(self, question_id: str, question: str) -> list[str]:
        """Where both sides have ids, the texts are not matched, since many questions have the same wording."""
        by_id, by_text = ("id", question_id), ("text", question)
        for key in (by_id, by_text) if question_id else (by_text, ("text with id", question)):
            rows = self._database.execute("select text from reference where kind = ? and question = ?", key).fetchall()
            if rows:
                return [text for [text] in rows]
        return []

    def close(self) -> None:
        self._database.close()
