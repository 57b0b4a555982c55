"""Every feature's speed through the CLI, the language server and Python, beside the peers. Run it on an idle machine.

    python -m benchmarks.speed FOLDER [--only audit,editing] [--rscript PATH] [--keep FOLDER]

FOLDER holds the bnlearn repository's nets, as `alarm.bif.gz` and so on. Install the `peers` extra first.
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from pyarrow import csv

from benchmarks import checking, designs, editing, experts, fitting, prediction, queries, revising, shapes
from bnlang import check, formats, load
from bnlang.model import DataSource

PLANT = Path(__file__).parents[1] / "examples" / "plant" / "plant.bn"


def row(work, ours, other=None, against=""):
    times = [f"{1000 * seconds:,.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s" for seconds in (ours, other or 0)]
    compared = f"{times[1]} {against} | {other / ours:,.2f}" if other else f"{against} | "
    print(f"| {work} | {times[0]} | {compared} |", flush=True)


def medians(measure, *arguments):
    """Each side's median over three rounds."""
    rounds = zip(*(measure(*arguments) for _ in range(3)), strict=True)
    return [(same[0].name, *np.median([timing[1:] for timing in same], axis=0)) for same in rounds]


class Benchmarks:
    def __init__(self, nets, scratch, rscript, own_nets):
        self.nets, self.scratch, self.rscript, self.own_nets = nets, scratch, rscript, own_nets
        self.peers = cache(lambda path: checking.peers(path, rscript))

    def net(self, name):
        return queries.located(self.nets, name, self.scratch)

    def files(self, name, cases, damage=""):
        return checking.prepare(self.net(name), cases, self.scratch, damage)

    def fastest(self, path):
        return min((seconds, name) for name, seconds in self.peers(path).items())

    def audit(self):
        checking.check(PLANT, repeats=1)  # caches the bytecode
        small = self.files("alarm", 20_000)
        ours = checking.check(small, repeats=9)
        for name, seconds in self.peers(small).items():
            row("check alarm, 20,000 cases", ours, seconds, name)
        for name, cases in (
            ("alarm", 10**6),
            ("hepar2", 10**5),
            ("andes", 10**5),
            ("insurance", 10**6),
            ("water", 10**5),
        ):
            path = self.files(name, cases)
            row(f"check {name}, {cases:,} cases", checking.check(path), *self.fastest(path))

    def damage(self):
        for name, cases in (("alarm", 10**6), ("hepar2", 10**5), ("insurance", 10**5)):
            sound = checking.check(self.files(name, cases))
            for damage, title in (("faults", "five faults"), ("empty", "20% of cells empty")):
                ours = checking.check(self.files(name, cases, damage))
                row(f"check {name}, {cases:,} cases, {title}", ours, sound, "clean")

    def rough(self):
        """An expert's draft, with every number a little off and a quarter of the links wrong."""
        for name, cases in product(("alarm", "hepar2"), (2000, 20_000, 10**6)):
            truth = experts.without_faint_links(formats.read(self.net(name)))
            ((_, _, scene),) = revising.drafts([truth], 1, cases, 0.25, 0)
            true = checking.check(replace(scene, belief=truth).save(self.scratch / "true.bn"), repeats=3)
            path = scene.save(self.scratch / "rough.bn")
            row(f"check rough {name}, {cases:,} cases", checking.check(path, repeats=3), true, "true net")
            rounds, command = range(3 if cases < 10**6 else 1), revising.peer_command(path, self.rscript, "bic")
            peer = self.rscript and np.median([checking.run(*command).seconds for _ in rounds])
            ours = np.median([checking.bnlang("revise", "--take", path).seconds for _ in rounds])
            row(f"revise rough {name}, {cases:,} cases", ours, peer, "bnlearn")

    def own(self):
        for path in self.own_nets:
            cold, complete = checking.check(path, repeats=3), checking.complete_cases(path, self.scratch)
            row(f"check {path.stem}", cold, checking.check(complete, repeats=3), "complete cases")
            row(f"revise {path.stem}", checking.bnlang("revise", "--take", path).seconds, cold, "check")
            for title, change in (("a number", editing.move_mass), ("a parent list", editing.relink)):
                times = np.percentile(editing.first_looks(path, change, 40), 95, axis=0)
                for stage, seconds in zip(("first diagnostics", "whole audit"), times, strict=True):
                    row(f"edit {title} in {path.stem}, {stage}, 95th percentile", seconds, cold, "check")

    def designs(self):
        """Every file has an id, a site and a date beside the nodes."""
        for name, cases in (("alarm", 5000), ("alarm", 10**6), ("hepar2", 10**5)):
            network, path = formats.read(self.net(name)), self.scratch / "design.bn"
            _, frame = designs.collect(network, designs.plain, cases, rng := np.random.default_rng(0))
            csv.write_csv(frame.append_column("w", [rng.uniform(1, 3, cases).round(2)]), path.with_suffix(".csv"))
            times = {}
            for title, lines in (
                ("plain", {"is_random": True}),
                ("looking for a design", {}),
                ("clusters", {"cluster": "site"}),
                ("survey weights", {"survey_weight": "w"}),
                ("time", {"time": "date"}),
            ):
                formats.write(replace(network, sources=(DataSource("cases", "design.csv", **lines),)), path, force=True)
                times[title] = checking.check(path)
                row(f"check {name}, {cases:,} cases, {title}", times[title], times["plain"], "plain")

    def growth(self):
        """Sound nets of awkward shapes, with 20,000 cases."""
        nets = {"diabetes": self.net("diabetes")}
        for title, text in (
            *((f"three nodes of {states:,} states", shapes.many_states(states)) for states in (100, 1000, 2000)),
            *((f"a noisy-or of {parents:,} parents", shapes.noisy_or(parents)) for parents in (100, 300, 1000)),
        ):
            nets[title] = self.scratch / f"{title}.bn"
            nets[title].write_text(text, encoding="utf-8")
        for title, net in nets.items():
            checking.bnlang("sample", net, "-n", 20_000, "-o", data := self.scratch / "shape.csv", "--force")
            seconds, megabytes = checking.weighed("check", "--exit-zero", net, "--data", data)
            row(f"check {title}", seconds, against=f"{megabytes:,.0f} MB")

    def editing(self):
        for name, cases in (("alarm", 10**6), ("munin", 20_000)):
            path = self.files(name, cases)
            for title, edits in (("a number", editing.number_edits), ("a parent list", editing.parent_edits)):
                row(f"edit {title} in {name}, 95th percentile", np.percentile(edits(path), 95), *self.fastest(path))
        times = editing.requests(path)
        for feature in ("hover", "completion"):
            for title, percent in (("median", 50), ("95th percentile", 95)):
                busy, idle = (np.percentile(times[f"{feature} {state}"], percent) for state in ("in audit", "idle"))
                row(f"{feature} in munin during an audit, {title}", busy, idle, "idle")

    def requests(self):
        for path in (self.files("alarm", 20_000), self.files("munin", 20_000)):
            for feature, seconds in editing.features(path).items():
                row(f"{feature} in {path.stem}", seconds)

    def inference(self):
        timings = [
            *(timing for name in ("munin", "diabetes") for timing in queries.loading(self.net(name))),
            *(timing for name in queries.NETS + queries.SPARSE for timing in medians(queries.single, self.net(name))),
            *(
                timing
                for measure in (queries.batched, queries.gappy)
                for name in queries.NETS
                for timing in measure(self.net(name))
            ),
        ]
        for timing in timings:
            row(*timing, "pyAgrum")
        for name in queries.NETS:
            row(*medians(queries.error_bars, self.net(name))[0], "plain answer")

    def sampling(self):
        for name in ("alarm", "hepar2"):
            for timing in medians(queries.sampling, self.net(name), self.rscript):
                row(*timing, "faster peer")

    def prediction(self):
        output = self.scratch / "predicted.csv"
        for name, target in (("alarm", "HYPOVOLEMIA"), ("insurance", "Accident")):
            net, data = self.net(name), self.scratch / f"{name}-to-predict.csv"
            for cases in (10**7, 10**6) if name == "alarm" else (10**6,):
                checking.bnlang("sample", net, "-n", cases, "-o", data, "--force")
                seconds, megabytes = min(prediction.ours(net, data, target, output) for _ in range(3))
                row(f"predict {name}, {cases:,} cases", seconds, against=f"{megabytes:,.0f} MB")
            expected = prediction.answers(output, target)
            for peer, other in (
                ("pyAgrum", prediction.with_pyagrum(net, data, target, cases, expected)),
                ("bnlearn", prediction.with_bnlearn(net, data, target, cases, self.rscript)),
            ):
                row(f"predict {name}, {cases:,} cases", seconds, other, peer)

    def fitting(self):
        for name, cases in (("alarm", 2000), ("hepar2", 2000)):
            (_, ours, likelihood), *others = fitting.timings(self.files(name, cases, "empty"), self.rscript)
            for peer, seconds, theirs in others:
                outcome = "stopped" if theirs is None else f"log-likelihood {theirs - likelihood:+,.1f}"
                row(f"fit {name}, {cases:,} cases, 20% of cells empty", ours, seconds, f"{peer}, {outcome}")

    def commands(self):
        """Small and large, with nothing to compare against."""
        large = self.files("hepar2", 10**5)
        for path, query in ((PLANT, None), (large, "P(Cirrhosis | itching = present)")):
            asked, out = [query] if query else [], self.scratch / "out"
            data = path.parent / formats.read(path).sources[0].path
            for command, *arguments in (
                ["check", "--exit-zero"],
                ["query", *asked],
                ["sensitivity", *asked],
                ["advise", *asked],
                ["score"],
                ["validate", *(["--target", "Cirrhosis"] if query else [])],
                [
                    "predict",
                    data,
                    "--target",
                    "Cirrhosis" if query else "Output",
                    "-o",
                    out.with_suffix(".csv"),
                    "--force",
                ],
                ["links"],
                ["fmt", "--check"],
                ["diff", path],
                ["compile", "-o", out.with_suffix(".npz")],
                ["convert", out.with_suffix(".xdsl"), "--force"],
                ["graph", "-o", out.with_suffix(".svg")],
                ["report", "-o", out.with_suffix(".html")],
                ["fit", "-o", out.with_suffix(".npz")],
                ["revise", "--take"],
                ["bind", data],
                ["init", "--learn", "--force", "-o", out.with_suffix(".bn")],
            ):
                runs = (checking.bnlang(command, data if command == "init" else path, *arguments) for _ in range(2))
                row(f"{command} {path.stem}", min(run.seconds for run in runs))
            target = "Cirrhosis" if query else "Output"
            for call, arguments in (("fit", ()), ("revise", ()), ("validate", (target,)), ("predict", (data, target))):
                runs = (queries.seconds(partial(getattr(load(path), call), *arguments)) for _ in range(3))
                row(f"net.{call} {path.stem}, imports aside", min(runs))
            row(
                f"bnlang.check {path.stem}, imports aside", min(queries.seconds(partial(check, path)) for _ in range(3))
            )

    def gaps(self):
        """The command for which empty cells cost most."""
        for name, cases in (("alarm", 20_000), ("hepar2", 10**5), ("water", 20_000), ("munin", 20_000)):
            ours, complete = (checking.bnlang("score", self.files(name, cases, kind)).seconds for kind in ("empty", ""))
            row(f"score {name}, {cases:,} cases, 20% of cells empty", ours, complete, "complete")

    def scale(self):
        for name, cases in (("alarm", 10**7), ("alarm", 10**8), ("link", 10**5), ("munin", 10**5)):
            path = self.scratch / f"{name}-{cases}-parquet.bn"
            data = path.with_suffix(".parquet")
            if not path.exists():
                checking.bnlang("sample", self.net(name), "-n", cases, "--seed", 0, "-o", data)
                formats.write(replace(formats.read(self.net(name)), sources=(DataSource("cases", data.name),)), path)
            seconds, megabytes = checking.weighed("check", "--exit-zero", path)
            row(f"check {name}, {cases:,} cases in Parquet", seconds, against=f"{megabytes:,.0f} MB")
        for copy in range(200):
            shutil.copytree(PLANT.parent, self.scratch / "many" / str(copy), dirs_exist_ok=True)
        many, one = checking.check(self.scratch / "many", repeats=1), checking.check(PLANT)
        row("check 200 small nets in one call", many, 200 * one, "in 200 calls")

    def memory(self):
        sizes = []
        seconds = queries.seconds(lambda: sizes.extend(editing.memory(self.files("alarm", 20_000))))
        row("10,000 edits of alarm", seconds, against="MB by tenths: " + ", ".join(f"{size:.0f}" for size in sizes))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parts = "audit,damage,rough,own,designs,growth,editing,requests,inference,sampling,prediction,fitting,commands,gaps"
    parts += ",scale,memory"
    parser.add_argument("--only", default=parts)
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="one that has bnlearn and data.table")
    parser.add_argument("--own", nargs="+", type=Path, default=[], help=".bn files with real data, to time as well")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs, so that the next run need not make them")
    options = parser.parse_args()
    print("| Work | bnlang | Against | Times as fast |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks = Benchmarks(options.folder, options.keep or Path(scratch), options.rscript, options.own)
        benchmarks.scratch.mkdir(exist_ok=True)
        for name in options.only.split(","):
            getattr(benchmarks, name)()


if __name__ == "__main__":
    main()
