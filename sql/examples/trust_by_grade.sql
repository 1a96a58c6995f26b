-- How far can I trust each grade's predictions? Only grades with held-out rows are listed.
select grade, held_out, acc_at_1, acc_at_3, confident_share, confident_precision
from grade_quality
