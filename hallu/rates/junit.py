"""A gate as a JUnit file: a test for each rule, so that CI shows what the exit status says."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hallu import files
from hallu.rates.gate import Gate, Rule

KIND = "a JUnit file of hallu's"
SUITE = "hallu gate"
_is_ours = files.marked_with(f'<testsuites name="{SUITE}"'.encode())
# XML cannot hold these, even escaped.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def require_writable(path: Path) -> None:
    files.require_writable(path, KIND, _is_ours)


def write(path: Path, gate: Gate, shown: int) -> None:
    rules = list(gate.rules()) or [Rule("rate", False, "")]
    counts = {"tests": str(len(rules)), "failures": str(sum(rule.failed for rule in rules))}
    root = Element("testsuites", {"name": SUITE} | counts)
    suite = SubElement(root, "testsuite", {"name": SUITE} | counts, errors="0", skipped="0")
    details = "\n".join([gate.line(), *gate.worst(shown), *gate.notes()])
    for rule in rules:
        case = SubElement(suite, "testcase", classname=gate.file, name=rule.name, time="0")
        if rule.failed:
            SubElement(case, "failure", message=gate.line(), type=rule.name).text = details
        else:
            SubElement(case, "system-out").text = details
    indent(root)
    document = _FORBIDDEN.sub("\ufffd", tostring(root, encoding="unicode"))
    with files.writing(path, KIND, _is_ours) as file:
        file.write(f'<?xml version="1.0" encoding="utf-8"?>\n{document}\n'.encode())
