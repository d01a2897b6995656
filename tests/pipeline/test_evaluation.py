"""Verdicts through the workflow, on translations that a user's rule writes. Nothing is trained."""

import json
import shlex

# An arm drops a word from a share of the references, which also depends on the seed.
RULES = """
def percent(wildcards):
    luck = {"1": -4, "2": 4}.get(wildcards.seed, 0)
    return {"length_sqrt": 60 - luck, "rarity_keep-70": 35 + luck}[wildcards.arm]

ruleorder: fake_run > decode_test
ruleorder: fake_run > translate_test

rule fake_run:
    input: "data/{corpus}/tests/{test}.reference.txt"
    output: "data/{corpus}/runs/{recipe}/{arm}/seed-{seed}/{test}-beam5.txt"
    params: percent
    shell: "awk 'NR * 37 % 100 < {params} {{ sub(/[^ ]+ /, x) }} 1' {input:q} > {output:q}"

rule characters:
    input: "data/{corpus}/runs/{run}/{test}-beam{beam}.txt"
    output: "data/{corpus}/runs/{run}/{test}-beam{beam}.characters.txt"
    shell: "awk '{{ print length }}' {input:q} > {output:q}"
"""


def test_two_arms_are_judged_on_every_test_set_and_seeds_are_added(folder, aligned, demo_pairs):
    news = aligned(demo_pairs[:100], "news")
    folder.configure(corpora={"demo": {"tests": {"news": [news]}}}, metrics=["characters"])
    (folder.path / "rules.smk").write_text(RULES)
    page = folder.path / "reports/demo_rarity_keep-70_vs_length_sqrt.html"

    def report():
        return json.loads(page.with_suffix(".json").read_bytes())

    folder.run(str(page.relative_to(folder.path)), "--config", "seeds=[1,2]")
    first = report()
    assert first["verdict"]["outcome"] == "no detectable difference"
    assert list(first["tests"]) == ["test", "news"]
    assert list(first["tests"]["news"]["metrics"]) == ["BLEU", "chrF++", "characters"]
    assert first["tests"]["news"]["metrics"]["characters"]["verdict"]["difference"] > 0

    command = first["verdict"]["more_seeds"]["command"]
    output = folder.call(*shlex.split(command)[1:-1], "max_seeds=5")
    verdict = report()["verdict"]
    assert "Going on to 4 seeds" in output and report()["seeds"] == [1, 2, 3, 4]
    assert (verdict["outcome"], verdict["first_look"], verdict["is_later_look"]) == (
        "better",
        2,
        True,
    )
    assert "rarity_keep-70 is better" in page.read_text(encoding="utf-8")

    folder.run("reports/index.html")
    (row,) = json.loads((folder.path / "reports/index.json").read_bytes())["experiments"]
    assert (row["against"], row["dev_bleu"]) == ("length_sqrt", None)
    assert row["interval"] == verdict["interval"]
