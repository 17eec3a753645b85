"""Times a review session: making it, reading it, its statistics and its exports.

The cases are phantoms and the reads are random. Run: python -m benchmarks.review_speed
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import covfuse
from covfuse.review.exports.catalogue import EXPORTS
from covfuse.review.roles.reader import ReaderAccess, Submission
from covfuse.review.roles.results import ResultsAccess
from covfuse.review.setup.create import Plan, create_session
from covfuse.review.stats.study import PHASES
from covfuse.review.storage.archive import archive_chunks, import_archive
from covfuse.review.storage.contents import Contents
from covfuse.review.storage.records import Answer, Case
from covfuse.review.storage.session import Session
from covfuse.review.storage.store import Store
from covfuse.scans.phantom import phantom_slice
from covfuse.ui.review.summary import results_plots, results_summary

PATIENTS = 20
"""Phantoms take long to draw, so the cases repeat them."""


@contextmanager
def timed(what: str, count: int = 0) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    each = f"{1000 * wall / count:8.1f} ms each" if count else ""
    print(f"{what:<36}{wall:8.2f} s{cpu:8.2f} s CPU{each}", flush=True)


def write_cases(folder: Path, count: int) -> None:
    for seed in range(min(PATIENTS, count)):
        picture = phantom_slice(diseased=bool(seed % 2), seed=seed).picture()
        for number in range(seed, count, PATIENTS):
            path = folder / ("COVID" if seed % 2 else "non-COVID") / f"patient {number}" / "a.png"
            path.parent.mkdir(parents=True)
            picture.save(path)


def read_all(session: Session, contents: Contents) -> None:
    chance = random.Random(0)

    def answer(case: Case, has_maps: bool) -> Answer:
        score = min(max(chance.gauss(65 if case.truth else 35, 20), 0), 99)
        ratings = {"vgg16": 4, "resnet50": 3} if has_maps else {}
        return Answer.model_validate(
            {"corads": 1 + int(score // 20), "score": score, "map_usefulness": ratings}
        )

    for reader in contents.readers:
        access = ReaderAccess(session, reader.number)
        for case in contents.cases:
            for phase in PHASES:
                given = answer(case, has_maps=phase == "after" and case.verdict != "refused")
                access.submit(case.number, Submission(phase=phase, answer=given, seconds=10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--readers", type=int, default=5)
    args = parser.parse_args()
    model = covfuse.load()
    model.predict(phantom_slice().scan)
    plan = Plan(name="Benchmark", readers=tuple(f"Reader {n + 1}" for n in range(args.readers)))
    with tempfile.TemporaryDirectory() as scratch:
        scans, archive = Path(scratch, "scans"), Path(scratch, "session.covfuse")
        store = Store(Path(scratch, "review"))
        write_cases(scans, args.cases)
        with timed(f"Making {args.cases} cases of 512 px", args.cases):
            session = create_session(store, model, plan, scans)
        access, reads = ResultsAccess(session), 2 * args.cases * args.readers
        with timed(f"Locking {reads} reads", reads):
            read_all(session, access.contents())
        with timed("Opening a finished worklist"):
            ReaderAccess(session, 1).worklist()
        with timed("Statistics"):
            results_summary(access.contents())
        with timed("Plots"):
            results_plots(access.contents())
        for name, export in EXPORTS.items():
            with timed(f"Exporting {name}"):
                export.write(session, access.contents())
        with timed("Exporting the archive"), archive.open("wb") as file:
            file.writelines(archive_chunks(session))
        with timed(f"Importing it ({archive.stat().st_size / 1e6:.0f} MB)"):
            import_archive(store, archive)


if __name__ == "__main__":
    main()
