"""Common Core codes, as people write them."""

import re
from collections.abc import Container

_PREFIX = re.compile(
    r"^(?:HTTPS?://)?(?:(?:WWW\.)?(?:THE)?CORESTANDARDS\.ORG)?(?:[\W_]*(?:CCSSM?|CC|MATH|CONTENT)(?![A-Z]))*[\W_]*"
)
# States that keep Common Core's numbers put these before them, some with the name of a high school course.
_STATE_PREFIX = re.compile(r"^(?:(?:MGSE|MCC|MAFS|MACC|NJSLS|CCLS|NY|NC|KY|CA|OH)\.?(?:M[123]\.)?|(?:AII?|GEO)\.)")
# Florida's MAFS and MACC number the clusters: MAFS.5.NBT.2.5 is 5.NBT.B.5.
_NUMBERED_CLUSTER = re.compile(r"^(MA(?:FS|CC)\..*[A-Z]\.)([1-5])(?=\.\d)")
# These have standards of their own, whose codes may look like Common Core's.
_OTHER_FRAMEWORK = re.compile(
    r"(?<![A-Za-z])(?:(?i:Alabama|Alaska|Arkansas|Indiana|Minnesota|Missouri|Nebraska|Oklahoma|South Carolina|Tennessee"
    r"|Texas|Virginia|Ontario|SOLs?|TEKS|STAAR|SCCCRS?)|AK|AL|AR|IN|MN|MO|NE|OK|SC|TN|TX|VA|WV|IAS|OAS|MLS|B\.?E\.?S\.?T)(?![A-Za-z])"
)
_SURELY_COMMON_CORE = re.compile(r"CCSS|common core|corestandards|[A-Z]\.[A-E]\.\d", re.IGNORECASE)
_CODE = re.compile(
    r"""(?: (?P<grade>[K1-8]) \.? | (?:(?:HS|9\.?12)\.?)? (?P<category>[NAFGS]) \. )
        (?P<domain>[A-Z]{1,3})
        (?: \. (?P<cluster>[A-Z]) )?
        (?: \.? (?P<number>\d{1,2}) (?:\.?[A-F])* )?""",
    re.VERBOSE,
)
_PRACTICE = re.compile(r"(?:PRACTICE\.)?(?:(?:[K1-8]|HS)\.)?S?MP\.?\d?")
_OTHER_SUBJECT = re.compile(r"(?:ELA|LITERACY|RL|RI|RF|RH|RST|WHST|SL|L|W)\.")


class NotAStandard(ValueError):
    """The text names no standard. The message says why."""


def other_framework_in(text: str) -> str | None:
    """The name of a state or a framework in the text that does not use Common Core's codes."""
    name = _OTHER_FRAMEWORK.search(text)
    return name[0] if name else None


def is_surely_common_core(text: str) -> bool:
    """Whether the text says so, or has a code with a cluster's letter."""
    return bool(_SURELY_COMMON_CORE.search(text))


def common_core_code(written: str, codes: Container[str]) -> str:
    """The one among `codes` that a written code means. A lettered part means its parent."""
    text = _PREFIX.sub("", written.strip().upper().replace("(+)", ""))
    text = re.sub(r"[\W_]+", ".", text).strip(".")
    text = _NUMBERED_CLUSTER.sub(lambda found: found[1] + "ABCDE"[int(found[2]) - 1], text)
    text = _PREFIX.sub("", _STATE_PREFIX.sub("", text))
    text = re.sub(r"^0(?=[1-8]\.)", "", re.sub(r"(?<=[K1-5]\.)0A", "OA", text))
    if _PRACTICE.fullmatch(text):
        raise NotAStandard("a practice, not a content standard")
    if _OTHER_SUBJECT.match(text):
        raise NotAStandard("not a math standard")
    match = _CODE.fullmatch(text)
    if not match:
        raise NotAStandard("not a Common Core code such as 8.EE.A.1")
    domain = f"{match['grade'] or 'HS' + match['category']}.{match['domain']}"
    number = int(match["number"] or 1)
    # Numbers run through a whole domain, so the cluster's letter is not needed to find a standard.
    cluster = next((letter for letter in "ABCDE" if f"{domain}.{letter}.{number}" in codes), None)
    if not cluster:
        raise NotAStandard("no such standard")
    if not match["number"]:
        raise NotAStandard(f"a {'cluster' if match['cluster'] else 'domain'}, not a standard")
    if match["cluster"] not in (None, cluster):
        raise NotAStandard(f"{domain}.{number} is in cluster {cluster}")
    return f"{domain}.{cluster}.{number}"
