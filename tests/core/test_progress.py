from mathtag.core import progress


def test_a_log_line_has_the_rate_after_the_first_step_and_the_time_left(monkeypatch, capsys):
    clock = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    with progress.bar("Labeling", 1000, "rows") as advance:
        for clock[0] in (30, 32, 34):
            advance(100)
    assert capsys.readouterr().err == "Labeling: 20%, 200 rows, 50 a second, 0:00:16 left\n"
