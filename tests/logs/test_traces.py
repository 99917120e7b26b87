import re

import pytest

from ingest.logs import find_signatures
from tests.logs.reading import CASES, texts

JAVA, JAVA_SIGNATURES, _ = CASES["runtimes: Java with a cause"]


@pytest.mark.parametrize(
    "prefix",
    ["E/AndroidRuntime(  812): ", "[ERROR][Shop(  812)] ", "03-04 10:11:12.123  812  812 W System.err: "],
)
def test_a_trace_in_a_device_log(prefix):
    assert texts(re.sub("(?m)^", prefix, JAVA)) == JAVA_SIGNATURES


@pytest.mark.parametrize("line_break", [" ", "#012"])
def test_a_trace_on_one_line(line_break):
    assert (
        texts(JAVA.removesuffix("\n\t... 4 more").replace("\n\t", "\n").replace("\n", line_break))
        == JAVA_SIGNATURES
    )


def test_a_node_trace_on_one_line():
    trace = "TypeError: cart is null at addItem (/app/cart.js:10:15) at Layer.handle (/app/layer.js:95:5)"
    assert texts(trace) == ["TypeError: cart is null | at addItem | at Layer.handle"]


def test_a_trace_keeps_its_place_and_library_frames():
    cause = find_signatures(JAVA)[1]
    assert (cause.kind, cause.line) == ("trace", 6)
    assert cause.frames == ("java.io.FileOutputStream.write", "com.example.Store.write")
    assert cause.sample.startswith("Caused by: java.io.IOException: Broken pipe\nat java.base/")
