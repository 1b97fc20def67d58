"""Measure soulkeep on real workspaces: refusals, incidents caught, false blocks and claims.

The clones may be bare and may have any names: labels find their commits by id. Without labelled
commits, the refusal rates are still printed. A label file has four columns, separated by tabs:

  incidents   repository, commit, harmful|legitimate|free, a pattern for the files concerned
  claims      repository, commit, claim|not|ambiguous, the name of the sample

In a claims file, a line "# tuned on: A, B" names the samples that the detector was fitted to.
Like `soulkeep log`, this leaves a cache in each clone's git directory.
"""

import argparse
import sys
from pathlib import Path

import claims
import incidents
from corpus import LABELS, open_clones
from soulkeep.errors import SoulkeepError


def evaluate(options: argparse.Namespace) -> None:
    # First, so that a slip in a label file does not cost a replay.
    incident_labels = incidents.read_labels(options.incidents)
    claim_labels = claims.read_labels(options.claims)
    clones = open_clones(options.folder)
    histories = incidents.replay_all(clones)
    incidents.report_refusals(histories)
    print()
    incidents.report_incidents(histories, incident_labels)
    print()
    claims.report_claims(clones, claim_labels, options.errors)
    if options.sample:
        print()
        incidents.report_sample(histories, options.sample, options.seed)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER_OF_CLONES")
    for name in ("incidents", "claims"):
        parser.add_argument(
            f"--{name}",
            type=Path,
            default=LABELS / f"{name}.tsv",
            metavar="FILE",
            help=f"labels to use instead of labels/{name}.tsv",
        )
    parser.add_argument("--errors", action="store_true", help="list the misjudged claims")
    parser.add_argument("--sample", type=int, metavar="N", help="list N findings of each rule")
    parser.add_argument("--seed", type=int, default=1, help="for --sample")
    try:
        evaluate(parser.parse_args())
    except SoulkeepError as error:
        print(f"error: {error}", *filter(None, [error.hint]), sep="\n", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
