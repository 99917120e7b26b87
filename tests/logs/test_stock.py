import pytest

from ingest.logs import causes, find_signatures, informativeness

STOCK = """collect2: error: ld returned 1 exit status
clang++: error: linker command failed with exit code 1 (use -v to see invocation)
make[2]: *** [src/CMakeFiles/shop.dir/build.make:88: src/shop.o] Error 1
E: Sub-process /usr/bin/dpkg returned an error code (1)
ERROR: Command errored out with exit status 1: python setup.py egg_info
ERROR: Failed building wheel for shop-native
error: could not compile `shop` (lib) due to 2 previous errors
npm error code ELIFECYCLE
FAILURE: Build failed with an exception.
[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.0.0:test (default-test) on project shop: There are test failures.
Mar 01 10:00:01 a systemd[1]: shop.service: Failed with result 'exit-code'.
Mar 01 10:00:01 a systemd[1]: shop.service: Main process exited, code=exited, status=1/FAILURE
Mar 01 10:00:01 a systemd[1]: Failed to start Shop daemon.
Mar 01 10:00:01 a systemd[1]: Failed to start shop.service - A fast till for small shops and their ledgers.
Mar 01 10:00:01 a systemd[1]: Failed to start Ledger Cluster 14-main database server daemon.
Mar 01 10:00:01 a systemd[1]: var-lib-shop.mount: Mount process exited, code=exited, status=32/n/a
E: Sub-process /usr/bin/dpkg --unpack returned an error code (2)
npm ERR! network In most cases you are behind a proxy or have bad network settings.
npm ERR! gyp ERR! System Linux 5.15.0-91-generic
ERROR Backend subprocess exited when trying to invoke get_requires_for_build_wheel
error: failed to compile `shop v1.0.0`, intermediate artifacts can be found at `/tmp/cargo-installXyZ`
Could not determine the dependencies of task ':shop:compileDebugJavaWithJavac'.
ERROR: invalid tag "Shop:latest": invalid reference format
##[error]Bash wrote one or more lines to the standard error stream.
TabError: inconsistent use of tabs and spaces in indentation
SyntaxError: invalid syntax
docker: Error response from daemon: invalid reference format.
error: timed out waiting for the condition
ERROR dial tcp 10.0.0.1:443: connect: connection refused
##[error]Process completed with exit code 2.
error: failed to push some refs to 'https://example.com/shop.git'
java.lang.NullPointerException
java.lang.AssertionError: expected:<3> but was:<4>
System.NullReferenceException: Object reference not set to an instance of an object
panic: runtime error: index out of range [3] with length 3"""
TELLING = """thumb.o: undefined reference to `SharpYuvConvert'
Error: ledger segment is newer than its own checkpoint
AttributeError: module 'pkgutil' has no attribute 'ImpImporter'
ERROR timed out waiting for the condition on the quota ledger compaction lease
Error: failed to start container runtime: cgroup driver systemd differs from kubelet's
Mar 01 10:00:01 a systemd[1]: shop.service: Failed to load environment files: ledger.env is a dangling symlink
Error: 快照清单列出的数据块超出了卷的范围"""


@pytest.mark.parametrize("line", STOCK.split("\n"))
def test_a_stock_line_says_nothing(line):
    [found] = find_signatures(line)
    assert informativeness(found) == 0
    assert informativeness(causes(found.text)[0]) == 0


@pytest.mark.parametrize("line", TELLING.split("\n"))
def test_words_of_its_own_are_telling(line):
    assert informativeness(*find_signatures(line)) > 0.6


def test_each_frame_outside_the_libraries_adds():
    frames = ["java.util.List.get", "com.example.Cart.add", "com.example.Till.pay", "com.example.Main.main"]
    traces = [
        "java.lang.NullPointerException" + "".join(f"\n\tat {f}(A.java:1)" for f in frames[:n])
        for n in (1, 2, 3, 4)
    ]
    scores = [informativeness(*find_signatures(trace)) for trace in traces]
    assert 0 == scores[0] < scores[1] < scores[2] < scores[3] < 1


def test_a_longer_name_tells_more():
    short, long = (
        informativeness(f"undefined reference to `{name}'") for name in ("cart_add", "cart_add_tax")
    )
    assert 0 < short < long
