"""The service's benchmark and its soak, at small sizes."""

import shutil

import pytest

from benchmarks import service as benchmark
from checks.soak import service as soak
from ecbatch._cli.checking import WrongResult
from support.service import running

pytestmark = pytest.mark.slow
needs_wrk = pytest.mark.skipif(shutil.which("wrk") is None, reason="wrk is not on the PATH")


def test_a_short_soak_finds_only_the_answers_that_are_wrong(monkeypatch, capsys):
    monkeypatch.setattr(soak, "_GROWTH", 10)
    with pytest.raises(SystemExit, match="0"):
        soak.main(["--requests", "2000", "--workers", "2"])
    cases = soak.cases
    monkeypatch.setattr(
        soak, "cases", lambda *given: [each._replace(expected=b"other") for each in cases(*given)]
    )
    with pytest.raises(SystemExit, match="1"):
        soak.main(["--requests", "200"])
    assert "200 answers wrong" in capsys.readouterr().out


def test_the_benchmark_of_columns(capsys):
    assert benchmark.main(["--only", "arrow", "--rows", "256"]) == 0
    assert capsys.readouterr().out.count(" a second") == 4


@needs_wrk
def test_the_offered_load_does_not_wait_for_slow_answers(tmp_path):
    prelude = """if True:
        import time
        from ecbatch._batcher import dispatcher as d
        from ecbatch._service import quick_rows
        quick_rows._SECONDS_A_TURN = 0
        d.answers = lambda *given, real=d.answers: (time.sleep(0.2), real(*given))[1]
    """
    with running(tmp_path, {"t": {"sm2": ["verify"]}}, prelude=prelude) as service:
        bodies = [{"messages": "", "signatures": ""}]
        run = benchmark._Load(tmp_path, 4, 2).run(
            service, "/v1/ecbatch/sm2/verify", bodies, 128, 200
        )
    assert run.p50 > 0.2 and run.rate == pytest.approx(200, rel=0.2)


def test_the_target_is_offered_where_it_is_within_reach():
    assert max(benchmark._offers(60_000)) == 45_000
    assert max(benchmark._offers(70_000)) == 61_000


@needs_wrk
def test_the_load_generator_counts_refusals_and_verdicts(service, tmp_path):
    load, path = benchmark._Load(tmp_path, 2, 1), "/v1/ecbatch/sm2/verify"
    run = load.run(service, path, [{"messages": "", "signatures": ""}], 2)
    assert run.invalid == run.answers > 0
    with pytest.raises(WrongResult, match="called invalid"):
        load.check_verdicts(run, 2)
    with pytest.raises(WrongResult, match="failed"):
        load.run(service, path, [{}], 2)
