"""What `serve` prints when it starts."""

from typing import Any

from mathtag.views.terminal import say


def serving(facts: dict[str, Any]) -> None:
    say(f"Serving {facts['project']}", bold=True)
    say(f"Prefect's UI: {facts['ui_url']}")
    if facts["password_file"]:
        say(f"Its password: the line in {facts['password_file']}")
    say(f"Deployment:   {facts['deployment']}")
    say(f"Schedule:     {facts['cron']} ({facts['timezone']})")
    for number, time in enumerate(facts["next_runs"]):
        say(f"{'' if number else 'Next runs:':<14}{time:%a %Y-%m-%d %H:%M:%S %Z}")
    say("Stop with Ctrl-C.")
