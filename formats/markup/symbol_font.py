"""The Symbol font, in which older Word documents hold their signs: its `£` is drawn as `≤`, and its `p` as `π`."""

import re
from string import ascii_lowercase, ascii_uppercase

_LETTERS = zip(ascii_lowercase + ascii_uppercase, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)
_SIGNS = (
    '"∀ $∃ @≅ \\∴ ^⊥ ¢′ £≤ ¤/ ¥∞ «↔ ¬← ®→ ²″ ³≥ ´× µ∝ ¶∂ ¸÷ ¹≠ º≡ »≈ ¼… ½| Æ∅ Ç∩ È∪ É⊃ Ê⊇ Ë⊄ Ì⊂ Í⊆ Î∈ Ï∉ Ð∠ Õ∏ Ö√ ×·'
)
_MORE_SIGNS = "Ù∧ Ú∨ Û⇔ Ü⇐ Þ⇒ á⟨ å∑ ñ⟩ ò∫"
DRAWN_AS = {ord(typed): drawn for typed, drawn in [*_LETTERS, *map(tuple, f"{_SIGNS} {_MORE_SIGNS}".split())]}

# Copied out of Word or a PDF, the font's characters arrive as private-use ones, this far above their codes.
_OFFSET = 0xF000
_PRIVATE_USE = re.compile("[\uf020-\uf0ff]")
_UNCHANGED = {*range(ord(" "), ord("~") + 1), *map(ord, "°±·")}


def replace_private_use(text: str) -> str:
    def drawn(match: re.Match[str]) -> str:
        code = ord(match[0]) - _OFFSET
        return DRAWN_AS.get(code, chr(code) if code in _UNCHANGED else match[0])

    return _PRIVATE_USE.sub(drawn, text)
