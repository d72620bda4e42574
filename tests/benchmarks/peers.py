"""Runs rankwise and the installed peers on the same data, checks that they agree, and draws a chart."""

import argparse
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import peers_on_cpus
import peers_on_gpu
from program import Program, add_options


@dataclass
class Bar:
    panel: str
    work: str
    runner: str
    milliseconds: float
    is_from_elsewhere: bool = False


def draw(bars, path):
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    panels = list(dict.fromkeys(bar.panel for bar in bars))
    figure, grid = pyplot.subplots(
        1, len(panels), figsize=(5.6 * len(panels), 6.4), squeeze=False, layout="constrained"
    )
    for axes, panel in zip(grid[0], panels):
        own = [bar for bar in bars if bar.panel == panel]
        left = min(bar.milliseconds for bar in own) / 3
        line = 0
        for bar in own:
            if bar.runner == "rankwise":
                line += 1.4
                axes.text(left, line - 0.9, f"\xa0{bar.work}", weight="bold", va="center")
            color = "#1f6fb5" if bar.runner == "rankwise" else "white" if bar.is_from_elsewhere else "#a8adb3"
            axes.barh(
                line, bar.milliseconds - left, left=left, color=color, edgecolor="#6b7178", linewidth=0.5
            )
            figures = f"{bar.milliseconds:,.0f}" if bar.milliseconds >= 100 else f"{bar.milliseconds:.3g}"
            axes.text(
                bar.milliseconds,
                line,
                f"\xa0{bar.runner}{'*' * bar.is_from_elsewhere}: {figures}",
                va="center",
            )
            line += 1
        right = 150 * max(bar.milliseconds for bar in own)
        axes.set(title=panel, xscale="log", xlim=(left, right), ylim=(line, -0.2), yticks=[])
        axes.xaxis.set_major_formatter("{x:,g}")
        starred = any(bar.is_from_elsewhere for bar in own)
        axes.set_xlabel(
            "milliseconds, logarithmic" + "; * not run here, but taken elsewhere on an H100" * starred
        )
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None, "Type": None, "Format": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--cores", type=int, default=2, help="for the contests on CPUs (default 2)")
    parser.add_argument("--graph", type=Path, help="a connected, unweighted METIS file, for one more contest")
    parser.add_argument("--chart", type=Path, default="peers.svg", help="the figures go beside it as JSON")
    parser.add_argument("--redraw", action="store_true", help="run nothing, and draw those figures again")
    options = parser.parse_args()
    figures = options.chart.with_suffix(".json")

    if not options.redraw:
        program = Program(options)
        runs = [peers_on_gpu.contests(program)] if program.has_gpu() else []
        runs.append(peers_on_cpus.contests(program, options.cores, options.graph))
        bars = []
        for bar in (Bar(*fields) for run in runs for fields in run):
            origin = " (taken elsewhere)" * bar.is_from_elsewhere
            print(f"{bar.work}: {bar.runner} {bar.milliseconds:.4g} ms{origin}", flush=True)
            bars.append(bar)
            figures.write_text(json.dumps([asdict(each) for each in bars], indent=1))
    draw([Bar(**fields) for fields in json.loads(figures.read_text())], options.chart)


if __name__ == "__main__":
    main()
