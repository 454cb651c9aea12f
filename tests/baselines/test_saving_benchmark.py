"""The benchmark of what saving costs reaches into the run loop, so it must follow its changes."""

from benchmarks.runs import saving
from tests.baselines.tiny import summary, tiny


def test_the_benchmark_sees_the_saves_of_a_finished_run(tmp_path, no_report):
    _, saves = saving(tiny(), tmp_path)
    assert len(saves) > 10, "a run is saved at least once in each tenth"
    assert "final" in summary(tmp_path)
