"""Score each corpus with weights that were fitted without it.

    python benchmarks/verdicts.py corpora/{hadoop,titanium,xamarin,syzbot,openshift}

It runs score.py and again.py on a copy of the source that holds those weights.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fit_weights import ROOT, arguments, database_of, trackers_of, write

WITH_FIXED_BUGS = ("hadoop", "titanium", "xamarin")


def source_fitted_to(trackers, folder):
    for package in ("kb", "ingest"):
        shutil.copytree(ROOT / package, folder / package)
    write(trackers, folder)
    return folder


def run(script, source, *options):
    command = [sys.executable, Path(__file__).with_name(script), *options]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source)}, check=True)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--modes", default="report,title,log,error")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        trackers = trackers_of(args.corpora, folder)
        for corpus, own in zip(args.corpora, trackers, strict=True):
            others = [other for other in trackers if other is not own]
            source = source_fitted_to(others, Path(scratch, f"without-{corpus.name}"))
            db = database_of(corpus, folder)
            modes = "report" if corpus.name == "openshift" else args.modes
            run("score.py", source, corpus, "--db", db, "--modes", modes)
            if corpus.name in WITH_FIXED_BUGS:
                run("again.py", source, corpus, "--db", db)


if __name__ == "__main__":
    main()
