"""Projects the time on several GPUs from runs in which all the ranks take turns on one."""

import argparse

from program import Program, add_options

CASES = ("apsp-32k", "apsp-road", "percentile-tall", "group-5k", "knn-128", "knn-points", "tree-floats-10m")
LAUNCHER = ("mpirun", "--oversubscribe", "--bind-to", "none", "-n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4, 8])
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    program = Program(options)
    if not program.has_gpu():
        raise SystemExit("there is no GPU on which to take turns")

    words = ("bench", *options.cases, "--repeat", options.repeat, "--device", "gpu")
    alone = program.report(*words)["result"]
    print("case,ranks,alone_ms,work_ms,collectives,megabytes,projected_ms,efficiency")
    for ranks in options.ranks:
        for case, found in program.report(*words, "--project", launcher=(*LAUNCHER, ranks))["result"].items():
            whole, projected = alone[case]["milliseconds"], found["milliseconds"]
            megabytes = max(found["bytes_sent"], found["bytes_received"]) / 1e6
            print(
                f"{case},{ranks},{whole:.4g},{found['work_milliseconds']:.4g},{found['collectives']},"
                f"{megabytes:.4g},{projected:.4g},{whole / projected / ranks:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
