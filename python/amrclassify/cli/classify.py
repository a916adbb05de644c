"""Name the signals in recordings."""

import argparse
import json
from contextlib import closing
from functools import partial
from pathlib import Path

from amrclassify.batch.executors import open_workers
from amrclassify.batch.files import files_among
from amrclassify.batch.options import InputOptions
from amrclassify.batch.running import FileReport, Outputs, classify_files, resumed_line
from amrclassify.cli.inputs import add_input_options, add_worker_options, expanded, input_options
from amrclassify.cli.interrupts import interrupts
from amrclassify.cli.pictures import pictures_of
from amrclassify.cli.pipes import follow, is_pipe
from amrclassify.cli.progress import ProgressBar
from amrclassify.command import FAILED, SIGNALLED, complain, print_csv
from amrclassify.errors import InputError, naming, printable
from amrclassify.output.sidecar import annotate_recording
from amrclassify.output.spreadsheet import RESULT_COLUMNS
from amrclassify.recordings.names import from_name_line
from amrclassify.result import Report, Result
from amrclassify.selection import Selection
from amrclassify.tables import one_line, print_reports


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a recording, a folder, or - for standard input")
    add_input_options(parser)
    group = parser.add_argument_group("output")
    add = group.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print one JSON object per file")
    add("--csv", action="store_true", help="print one row per signal")
    add = group.add_argument
    add("--all", action="store_true", help="in the table, list every signal rather than the emitters")
    add("--annotate", action="store_true", help="write the signals as SigMF annotations")
    add("--plot", nargs="?", const="", metavar="PATH", help="draw the spectrogram: to FILE.png, a picture or a folder")
    add("--explain", action="store_true", help="in the plot, show what the detector saw, joined and parted")
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.files and arguments.plot:  # in `classify --plot FILE`, the option took the file
        arguments.files, arguments.plot = [arguments.plot], ""
    if arguments.explain and arguments.plot is None:
        arguments.plot = ""
    if not arguments.files:
        raise InputError("there is nothing to classify: give a recording, or - for standard input")
    names, errors = files_among(expanded(arguments.files))
    if (arguments.annotate or arguments.plot is not None) and any(map(is_pipe, names)):
        raise InputError("--annotate and --plot need a file, not a pipe: save the samples first")
    options = input_options(arguments)
    selection = Selection(arguments.only, options.model_labels())
    outputs = Outputs(selection, pictures_of(names, arguments.plot), arguments.explain)
    pipes = set(filter(is_pipe, names))
    bar, printer = ProgressBar(), _Printer(arguments, options, outputs)
    printer.complain(errors)
    try:
        with interrupts.handled(), open_workers(arguments.jobs, arguments.scheduler) as workers:
            printer.begin()
            files = [name for name in names if name not in pipes]
            with closing(classify_files(files, options, workers, outputs, bar.show)) as file_reports:
                for name in names:
                    file_report = (
                        follow(name, options, selection, partial(printer.show_result, name))
                        if name in pipes
                        else next(file_reports)
                    )
                    bar.hide()
                    printer.show_file(file_report)
                    interrupts.resume()
                next(file_reports, None)  # which ends the run, so that nothing is kept to resume it
    finally:  # after a failure too, so that what is done is not lost
        bar.hide()
        printer.end()
    return SIGNALLED + interrupts.received if interrupts.received else printer.status


class _Printer:
    """JSON and CSV go out file by file. The table waits for the end."""

    def __init__(self, arguments: argparse.Namespace, options: InputOptions, outputs: Outputs) -> None:
        self.status = 0
        self._arguments, self._options, self._pictures = arguments, options, outputs.pictures
        self._reports: list[tuple[str, Report]] = []
        self._notes: list[str] = []
        self._resumed = 0

    def begin(self) -> None:
        if self._arguments.csv:
            print_csv([["file", *RESULT_COLUMNS]])

    def show_result(self, name: str, result: Result, is_news: bool) -> None:
        """A pipe's, as it comes."""
        if self._arguments.json:
            so_far = Report(result.label, result.confidence, [result])
            print(json.dumps({"file": name, **so_far.to_dict(), "partial": True}), flush=True)
        elif self._arguments.csv:
            self._print_rows(name, [result] * result.final)
        elif is_news:
            print(one_line(result), flush=True)

    def show_file(self, file_report: FileReport) -> None:
        name, recording, report = file_report.name, file_report.recording, file_report.report
        errors = [file_report.error] if file_report.error else []
        self._resumed += file_report.is_resumed
        if report:
            written = {"plot": str(self._pictures[name])} if self._pictures and not errors else {}
            if self._arguments.annotate and recording:  # here, so that no two processes write one file
                try:
                    path = annotate_recording(recording, report.signals, self._options.band, self._options.channel)
                    written["annotations"] = str(path)
                except (InputError, OSError) as error:
                    errors.append(naming(Path(name), error))
            from_name = {"from_name": recording.from_name} if recording and recording.from_name else {}
            if self._arguments.json:
                print(json.dumps({"file": name, **report.to_dict(), **from_name, **written}), flush=True)
            elif self._arguments.csv:
                self._print_rows(name, report.signals if recording else [])  # a pipe's have been printed
            else:
                self._reports.append((name, report))
                self._notes += [from_name_line(name, figures) for figures in from_name.values()]
                self._notes += [f"wrote {path}" for path in written.values()]
        self.complain(errors)

    def complain(self, errors: list[str]) -> None:
        for message in errors:
            complain(message)
            self.status = FAILED

    def end(self) -> None:
        if self._reports:
            print_reports(self._reports, self._arguments.all)
        for note in self._notes:
            print(printable(note))
        if self._resumed:
            complain(resumed_line(self._resumed))

    def _print_rows(self, name: str, signals: list[Result]) -> None:
        print_csv([name, *(getattr(signal, column) for column in RESULT_COLUMNS)] for signal in signals)
