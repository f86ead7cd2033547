import pytest

from reportgen.suite.cases import Settings


def suite(*benchmarks):
    return "benchmarks:\n" + "".join(f"  - {{{benchmark}}}\n" for benchmark in benchmarks)


def ids(cases):
    return [case.case_id for case in cases]


def test_a_grid_in_order(cases_of):
    assert ids(
        cases_of(suite("op: MM, impl: [Triton, eager], dtype: bf16, params: {k: 1e3, m: [2, 1], n: '010'}"))
    ) == [
        "mm/triton/bfloat16/forward/k=1000,m=2,n=10",
        "mm/triton/bfloat16/forward/k=1000,m=1,n=10",
        "mm/eager/bfloat16/forward/k=1000,m=2,n=10",
        "mm/eager/bfloat16/forward/k=1000,m=1,n=10",
    ]


def test_default_sizes_and_when(cases_of):
    text = suite("op: ReLU", "op: relu, when: gpu, cases: [{n: 1}, {n: [2, 3]}]")
    assert [case.params["n"] for case in cases_of(text, "cpu")] == [8]
    assert [case.params["n"] for case in cases_of(text, "gpu")] == [64, 128, 1, 2, 3]


def test_identity_has_own_settings_and_no_defaults(cases_of):
    text = "measure: {threads: 2, rounds: 9}\n"
    text += suite("op: softmax, params: {rows: 2, dim: [-1, 0]}, measure: {tf32: no, cache: cold, seconds: 1}")
    first, second = cases_of(text, rounds=3)
    assert first.case_id == "softmax/eager/float32/forward/cache=cold,rows=2,tf32=false"
    assert first.params == {"rows": 2, "dim": -1}
    assert second.id_params == {"cache": "cold", "dim": 0, "rows": 2, "tf32": False}
    assert first.settings == Settings(rounds=3, seconds=1.0, threads=2, cache="cold")


def test_params_take_the_type_of_their_default(cases_of):
    cases = cases_of(suite("op: mine, params: {x: [no, true, 1, 0.5], causal: yes, scale: 2, tag: 2.10, threads: 0}"))
    assert [repr(case.params["x"]) for case in cases] == ["'no'", "True", "1", "0.5"]
    assert repr(cases[0].params) == "{'x': 'no', 'causal': True, 'scale': 2.0, 'tag': '2.10', 'threads': 0}"


def test_a_family_leaves_out_what_a_named_operator_keeps(cases_of):
    axes = "impl: [eager, fused], dtype: [fp32, int32], mode: [forward, backward]"
    family = cases_of(suite(f"op: Pointwise, {axes}"))
    assert [case.op for case in family] == ["gelu"] * 4 + ["relu"] * 8 + ["xor"]
    assert family[-1].case_id == "xor/eager/int32/forward/n=8"
    assert [case.op for case in cases_of(suite(f"op: [pointwise, xor], {axes}"))].count("xor") == 8


def test_a_family_with_no_case_warns(cases_of, caplog):
    assert cases_of(suite("op: pointwise, impl: triton")) == []
    assert "s.yaml:2: no operator of the family" in caplog.text


def test_an_operator_wins_over_a_family_of_its_name(cases_of):
    assert [case.op for case in cases_of(suite("op: softmax"))] == ["softmax"]


def test_each_operator_takes_the_params_that_it_knows(cases_of):
    assert ids(cases_of(suite("op: [relu, gelu], params: {n: 4, form: [none, TANH]}"))) == [
        "relu/eager/float32/forward/n=4",
        "gelu/eager/float32/forward/n=4",
        "gelu/eager/float32/forward/form=tanh,n=4",
    ]


def test_the_first_listing_wins(cases_of, caplog):
    (case,) = cases_of(suite("op: relu, threshold: 2%, expect_failure: old driver", "op: relu, params: {n: 2^3}"))
    assert (case.threshold, case.expect_failure) == (0.02, "old driver")
    assert "s.yaml:3: relu/eager/float32/forward/n=8 is listed earlier" in caplog.text


def test_expect_failure_as_a_flag(cases_of):
    cases = cases_of(suite("op: relu, expect_failure: false", "op: mm, expect_failure: true"))
    assert [case.expect_failure for case in cases] == [None, "expected to fail"]


def test_missing_ok_passes_over_what_an_older_catalogue_lacks(cases_of):
    text = suite("op: [new, relu], impl: [eager, newer], params: {n: 2, newest: 1}", "op: new", "op: mm, impl: newer")
    assert ids(cases_of(text, missing_ok=True)) == ["relu/eager/float32/forward/n=2"]


@pytest.mark.parametrize(
    ("benchmark", "words"),
    [
        ("op: sofmax, params: {rows: 1}", "Did you mean 'softmax'?"),
        ("op: sofmax, when: gpu", "Did you mean 'softmax'?"),
        ("op: relu, impl: fussed", "Did you mean 'fused'?"),
        ("op: softmax, params: {row: 1}", "Did you mean 'rows'?"),
        ("op: [relu, gelu], params: {n: 1, from: tanh}", "Did you mean 'form'?"),
        ("op: mm, params: {m: 1, n: }", "mm needs a value for n, k"),
        ("op: relu, params: {n: 0}", "param n: '0' is less than 1"),
        ("op: relu, when: gpu, params: {n: [1, -1]}", "param n: '-1' is less than 1"),
        ("op: relu, params: {n: 1.5}", "not a whole number"),
        ("op: mine, params: {x: 0}", "give it a default"),
        ("op: mine, params: {x: '1,024'}", "one number or several"),
        ("op: mine, params: {x: 1, causal: maybe}", "neither true nor false"),
        ("op: gelu, params: {n: 1, form: tan}", "Did you mean 'tanh'?"),
        ("op: mine", "no default sizes for a CPU"),
        ("op: softmax, when: gpu", "no default sizes for a GPU"),
        ("op: mine, params: {x: 1}, measure: {threads: 1}", "also a param"),
        pytest.param(
            f"op: mm, params: {{m: &all {list(range(1, 1001))}, n: *all, k: *all}}",
            "1,000,000,001 cases, over the limit of 100,000",
            id="grid",
        ),
    ],
)
def test_one_mistake_gives_one_error_with_its_line(refusal, benchmark, words):
    message = refusal(suite("op: mm", benchmark))
    assert message.startswith("s.yaml:3: ")
    assert words in message


def test_errors_of_several_benchmarks_come_together(refusal):
    assert refusal(suite("op: sofmax", "op: relu, params: {n: 0}")).startswith("2 problems")


def test_rounds_are_checked(refusal):
    assert "cannot measure 0 rounds" in refusal(suite("op: mm"), rounds=0)
