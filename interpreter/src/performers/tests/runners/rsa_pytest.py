"""A pytest plugin, which pytest finds by an entry point on PYTHONPATH. It writes the log that results.ts describes."""

import json
import os
import re
import time

import pytest

HERE = os.path.dirname(os.path.abspath(__file__))


def restore_environment(options):
    """Takes our additions out, so that a runner that a test starts is neither counted nor changed."""
    ours = (HERE, os.path.join(HERE, "bin"))
    for name in ("PATH", "PYTHONPATH", "NODE_OPTIONS", "PYTEST_ADDOPTS"):
        value = os.environ.pop(name, "")
        if name.endswith("PATH"):
            value = os.pathsep.join(entry for entry in value.split(os.pathsep) if entry not in ours)
        else:
            value = value.replace(options[name], "").strip()
        if value:
            os.environ[name] = value


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    added = os.environ.pop("RSA_PYTEST_OPTIONS", None)
    if added is None:
        return
    with open(os.path.join(HERE, "run.json"), encoding="utf8") as file:
        run = json.load(file)
    restore_environment({"PYTEST_ADDOPTS": added, "NODE_OPTIONS": run["nodeOption"]})
    # That report is for a command that replaces PYTHONPATH, and so hides this plugin.
    if (config.option.xmlpath or "").startswith(HERE):
        config.option.xmlpath = None
    config.option.maxfail = 0
    for name in ("stepwise", "looponfail", "update_snapshots", "snapshot_update"):
        if hasattr(config.option, name):
            setattr(config.option, name, False)
    config.pluginmanager.register(Reporter(str(config.rootdir), run["only"]))


class Reporter:
    def __init__(self, root, only):
        self.root, self.only, self.tests, self.files = root, only, {}, {}
        self.path = os.path.join(HERE, "logs", "%d-%d.jsonl" % (time.time() * 1000, os.getpid()))
        self.log(runner="pytest", cwd=os.getcwd())

    def log(self, **entry):
        with open(self.path, "a", encoding="utf8") as file:
            file.write(json.dumps(entry) + "\n")

    def file_of(self, report):
        return self.files.get(report.nodeid) or os.path.join(self.root, report.nodeid.split("::")[0])

    def is_wanted(self, path):
        return self.only is None or str(path) in self.only

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector):
        self.files[collector.nodeid] = str(collector.fspath)
        # An unwanted file is not even imported.
        if isinstance(collector, pytest.File) and not self.is_wanted(collector.fspath):
            if collector.fspath.basename != "__init__.py":
                collector.collect = list

    def pytest_itemcollected(self, item):
        self.files[item.nodeid] = str(item.fspath)

    def pytest_collectreport(self, report):
        file = self.file_of(report)
        if report.failed:
            text = report.longreprtext
            # The last place in a traceback is where the error lies.
            places = re.findall(r'^(\S+\.py):\d+: in |^E +File "(.+)", line', text, re.M)
            files = [frame or source for frame, source in reversed(places)]
            kind = "assertion" if re.search(r"^E +(assert |AssertionError)", text, re.M) else "load"
            self.log(test={"file": file, "status": "failed", "failure": {"kind": kind, "message": text, "places": files}})
        elif report.skipped:
            self.log(test={"file": file, "status": "skipped"})
        elif not report.result and self.is_wanted(file) and re.search(r"(^|/)(test_[^/]*|[^/]*_test)\.py$", report.nodeid):
            self.log(test={"file": file, "status": "passed"})

    def pytest_runtest_logreport(self, report):
        name = report.nodeid.partition("::")[2]
        test = self.tests.setdefault(report.nodeid, {"file": self.file_of(report), "name": name, "status": "skipped"})
        if report.failed and test["status"] != "failed":
            crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            is_assertion = re.match(r"assert |AssertionError|Failed: ", crash)
            failure = {"kind": "assertion" if is_assertion else "error", "message": crash or report.longreprtext}
            test.update(status="failed", failure=failure)
        elif report.when == "call" and test["status"] != "failed":
            test["status"] = "passed" if report.passed else "skipped"
        if report.when == "teardown":
            self.log(test=self.tests.pop(report.nodeid))

    def pytest_sessionfinish(self, session, exitstatus):
        if self.only is not None and exitstatus == 5:
            session.exitstatus = 0
        self.log(isComplete=exitstatus in (0, 1, 5), isUnexplained=exitstatus in (2, 3, 4))
