"""What the public functions use. It is slow to import, so `api` imports it at the first call."""

from pandas import DataFrame as DataFrame

from mathtag.core.project import Project as Project
from mathtag.core.read_settings import source_from_flags as source_from_flags
from mathtag.tasks.answers.direct import Scoring as Scoring
from mathtag.tasks.answers.direct import score_to_frame as score_to_frame
from mathtag.tasks.labeling.direct import label_settings as label_settings
from mathtag.tasks.labeling.direct import suggest as suggest
from mathtag.tasks.labeling.frames import label_frame as label_frame
from mathtag.tasks.reporting.query import query_result as query_result
