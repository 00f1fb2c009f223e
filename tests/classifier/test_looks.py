"""What a look by the collector proves, and what a later look takes back."""

import re

import pytest

from bot import classify
from tests.classifier.cases import FOLDERS

LOOKS = {case.name: case for case in FOLDERS if case.name.startswith(("collected/", "looks/"))}


def output_of(name):
    return "".join(LOOKS[name].sources.values())


@pytest.mark.parametrize(
    ("name", "is_idle"),
    [
        ("ok-idle", True),
        ("ok-busy", False),
        ("ok-few-failures", False),
        ("ok-horizon-burst", False),
        ("ok-rate-limited", False),
    ],
)
def test_an_all_clear_is_idle_unless_a_job_is_seen_to_finish(name, is_idle):
    answer = LOOKS[f"collected/{name}"].answer()
    assert (answer.all_clear, answer.idle) == (True, is_idle)


def test_a_job_that_left_the_queue_is_no_finish_if_one_failed_meanwhile():
    during_the_look = output_of("collected/ok-few-failures").replace(
        "2026-12-31 17:20:08 App", "2026-12-31 17:21:05 App"
    )
    assert not classify({"look": during_the_look}).all_clear


def test_a_status_that_only_root_may_ask_for_does_not_withhold_the_all_clear():
    refusal = "(failed: www-data may not use supervisorctl; run the collector with sudo)\n"
    text, count = re.subn(r"(?m)(?:^worker-\S+ +RUNNING .*\n)+", refusal, output_of("collected/ok-busy"))
    assert count == 1
    assert classify({"look": text}).all_clear
    assert not classify({"look": text.replace(refusal, "(failed: supervisorctl did not answer in time)\n")}).all_clear
