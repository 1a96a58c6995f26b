"""Mending wrongly decoded text with ftfy, which is imported on first use, since ASCII need not wait for it."""

import re

# ftfy judges a character by its neighbors, so it has nothing to find in the middle of a long run of plain ASCII.
_PLAIN_RUN = re.compile(r"([ -~]{6})[ -~]+([ -~]{6})")


def repaired(text: str) -> str:
    """ftfy is slow, and most texts need only their quotes and line ends mended. A short likeness shows which."""
    from ftfy import TextFixerConfig, fix_text
    from ftfy.fixes import fix_line_breaks

    config = TextFixerConfig(unescape_html=False, normalization="NFC", explain=False)
    likeness = _PLAIN_RUN.sub(r"\1\2", text)
    is_worth_it = 2 * len(likeness) < len(text) and "\x1b" not in text
    if is_worth_it and fix_text(likeness, config) == fix_line_breaks(uncurled(likeness)):
        return fix_line_breaks(uncurled(text))
    return fix_text(text, config)


def uncurled(text: str) -> str:
    from ftfy.fixes import uncurl_quotes

    return uncurl_quotes(text)
