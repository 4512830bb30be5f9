"""The command line: `PYTHONPATH=benches python -m compare [SECTION...]`."""

import argparse
import platform
import sys
import time
from pathlib import Path

import compare
from compare import plot
from compare.bench import Bench
from compare.engines import ENGINES
from compare.sections import features, kinds, memory, schemas
from compare.tokenizer import Tokenizer

SECTIONS = ("schemas", "memory", "kinds", "features")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m compare",
        description=compare.__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", default=SECTIONS, metavar="SECTION", help="what to run, in order")
    add("--corpus", type=Path, help="a file of cases, for schemas and memory")
    add("--vocabulary", default="o200k", help="o200k, or a Hugging Face model with byte-level BPE")
    add("--first", type=int, default=500, metavar="N", help="the cases that schemas replays")
    add("--keep", type=int, default=1000, metavar="N", help="the schemas that memory keeps alive")
    add("--only", default="", metavar="TEXT", help="runs the kinds and features named with this")
    add("--peers", default="", metavar="TEXT", help="runs the peers named with this")
    add("--limit", type=float, default=4, metavar="SECONDS", help="for one case or workload")
    add("--allowance", type=float, default=180, metavar="SECONDS", help="for one engine's schemas")
    add("--plot", type=Path, metavar="FILE", help="where to draw the results of schemas")
    arguments = parser.parse_args()
    if not set(arguments.sections) <= set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    if {"schemas", "memory"} & set(arguments.sections) and not arguments.corpus:
        parser.error("schemas and memory need --corpus")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    tokenizer = Tokenizer.named(arguments.vocabulary)
    ours, *peers = ENGINES
    engines = [ours, *(peer for peer in peers if arguments.peers.lower() in peer.name.lower())]
    bench = Bench(tokenizer, engines, arguments.limit)

    versions = ", ".join(dict.fromkeys(engine.version() for engine in engines))
    print(f"{versions}, on Python {platform.python_version()}.")
    print(f"The vocabulary is {tokenizer.name}, with {len(tokenizer.tokens):,} tokens.")
    for section in arguments.sections:
        began = time.monotonic()
        match section:
            case "schemas":
                results = schemas.run(bench, arguments.corpus, arguments.first, arguments.allowance)
                if arguments.plot:
                    plot.draw(results, tokenizer.name, arguments.plot)
            case "memory":
                memory.run(bench, arguments.corpus, arguments.keep)
            case "kinds":
                kinds.run(bench, arguments.only)
            case "features":
                features.run(bench, arguments.only)
        print(f"{section} took {time.monotonic() - began:.0f} s", file=sys.stderr)


main()
