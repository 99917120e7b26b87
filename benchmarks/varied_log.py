"""Write a log of about 100 MB whose lines differ in their words, for bundle_scan.py.

    python benchmarks/varied_log.py varied.log

Each line joins the start of one bug's title to the end of another's. One line in fifty is an error.
"""

import argparse
import random
from pathlib import Path

from corpus import CORPORA, read_corpus

ERROR_SHARE = 0.02
LINES_A_SECOND = 100


def log_line(number, titles, chance):
    minutes, seconds = divmod(number // LINES_A_SECOND, 60)
    level = "ERROR" if chance.random() < ERROR_SHARE else "INFO"
    words = chance.choice(titles)[:5] + chance.choice(titles)[-6:]
    request = chance.getrandbits(32)
    return f"2024-04-02T09:{minutes % 60:02}:{seconds:02}Z {level} {' '.join(words)} id={request:x}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", type=Path)
    parser.add_argument("--corpus", type=Path, default=CORPORA / "xamarin", help="where the titles come from")
    parser.add_argument("--lines", type=int, default=900_000)
    args = parser.parse_args()
    titles = [bug["summary"].split() for bug in read_corpus(args.corpus)]
    chance = random.Random(1)
    with args.log.open("w", encoding="utf-8") as log:
        log.writelines(log_line(number, titles, chance) for number in range(args.lines))


if __name__ == "__main__":
    main()
