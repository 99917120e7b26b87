"""What build tools and runtimes print in forms of their own."""

import io

import pytest

from ingest.logs import find_signatures, informativeness, scan_stream

GROUP = """+ Exception Group Traceback (most recent call last):
|   File "/app/shop.py", line 9, in serve
| ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
+-+---------------- 1 ----------------
  | Traceback (most recent call last):
  |   File "/app/till.py", line 30, in pay
  | KeyError: 'price'"""
GRADLE = """* What went wrong:
Execution failed for task ':shop:merge'.
> Manifest merger stopped
   > Two activities share one name
> Task :shop:lint

* Try:"""
GRADLE_SAYS = (
    "Execution failed for task ':shop:merge': Manifest merger stopped: Two activities share one name"
)
CMAKE = """CMake Error at cmake/Shop.cmake:14 (message):
  The ledger needs a compiler
  with coroutines.
Call Stack (most recent call first):"""
RUBY = "/app/cart.rb:14:in {0}total': the cart is sealed (Shop::Sealed)\n\tfrom /app/order.rb:8:in {1}sum'"
RUBY_SAYS = "Shop::Sealed: the cart is sealed | at cart.total | at order.sum"
PHP = r"""PHP Fatal error:  Uncaught TypeError: no price in /var/www/html/Cart.php:14
Stack trace:
#0 /var/www/html/Order.php(8): Shop\Cart->total()
#1 /var/www/html/index.php(3): Shop\Order::sum(Array)
#2 {main}"""
HOTSPOT = """#  SIGSEGV (0xb) at pc=0x00007f1122334455, pid=812, tid=813
#
# Problematic frame:
# C  [libshop.so+0x1234]  shop::unpack(char const*)+0x14"""
FAULTHANDLER = """Fatal Python error: Segmentation fault

Thread 0x00007f12 (most recent call first):
  File "/app/pool.py", line 70 in wait

Current thread 0x00007f11 (most recent call first):
  File "/app/codec.py", line 3 in decode
  File "/app/shop.py", line 9 in load"""
COREDUMP = """#0  0x00007f1122334457 glyph_lookup (shop + 0x2287f)
#1  0x00007f1122334458 n/a (shop + 0x2287f)
#2  0x00007f1122334459 shape_run (shop + 0x2287f)"""
PRINTED = [
    (GROUP, "KeyError: 'price' | at till.pay"),
    (GRADLE, GRADLE_SAYS),
    (GRADLE.partition("\n")[2], GRADLE_SAYS),
    ("* What went wrong:\nTwo modules hold one class\nBUILD ENDED", "Two modules hold one class"),
    (CMAKE, "The ledger needs a compiler with coroutines"),
    (RUBY.format("`", "`block in "), RUBY_SAYS),
    (RUBY.format("'Shop::Cart#", "'block in Order."), RUBY_SAYS),
    ("Shop::NotFound (No cart of that name):", "Shop::NotFound: No cart of that name"),
    ("** (MatchError) no match of right hand side", "MatchError: no match of right hand side"),
    (PHP, r"TypeError: no price in <path>/Cart.php:<n> | at Shop\Cart::total | at Shop\Order::sum"),
    ("PHP Parse error:  stray brace in /srv/a/Cart.php on line 3", "stray brace in <path>/Cart.php:<n>"),
    (HOTSPOT, "Fatal signal SIGSEGV | at shop::unpack"),
    (FAULTHANDLER, "Fatal Python error: Segmentation fault | at codec.decode | at shop.load"),
    (COREDUMP, "Stack trace | at glyph_lookup | at shape_run"),
    ("/usr/bin/ld: cart.o: undefined reference to `shop_init'", "undefined reference to `shop_init'"),
    ("cart.c:(.text+0x1f): undefined reference to `shop_init'", "undefined reference to `shop_init'"),
    ('  "_ShopInit", referenced from:', '"_ShopInit", referenced from'),
    ("src/a.ts(12,5): error TS2304: No name 'x'.", "error TS2304: No name 'x'"),
    ("src/a.ts:12:5 - error TS2304: No name 'x'.", "error TS2304: No name 'x'"),
    ("e: file:///home/a/App.kt:12:5 Unresolved reference: till", "Unresolved reference: till"),
    ("    cart_test.go:41: got 3 items, want 4", "got <n> items, want <n>"),
    (
        "  \tError:      \tReceived unexpected error:\n  \t            \tthe cart is sealed",
        "the cart is sealed",
    ),
    ("error shop@2.0.0: The engine is too old", "shop@<version>: The engine is too old"),
    (" ERR_PNPM_OUTDATED_LOCKFILE  The lock file is old", "ERR_PNPM_OUTDATED_LOCKFILE The lock file is old"),
    ("run.sh: line 12: SHOP_HOME: unbound variable", "run.sh: line <n>: SHOP_HOME: unbound variable"),
    ("free(): double free detected in tcache 2", "free(): double free detected in tcache <n>"),
    ('Checkout stops with "the till has another owner"', "the till has another owner"),
]


@pytest.mark.parametrize(("printed", "signature"), PRINTED)
def test_the_failure_is_found_once(printed, signature):
    assert [found.text for found in find_signatures(printed)] == [signature]
    assert [found.text for found in scan_stream(io.BytesIO(printed.encode()), "a.log")] == [signature]


@pytest.mark.parametrize(("printed", "signature"), PRINTED[:-1])
def test_a_runner_changes_nothing(printed, signature):
    logged = "\n".join(f"2024-04-02T09:00:01.1000000Z {line}" for line in printed.split("\n"))
    assert [found.text for found in find_signatures(logged)] == [signature]


@pytest.mark.parametrize("printed", [GRADLE, CMAKE, RUBY.format("`", "`")])
def test_a_sample_gives_its_signature_again(printed):
    [found] = find_signatures(printed)
    assert [(again.text, again.count) for again in find_signatures(found.sample)] == [(found.text, 1)]


def test_advice_that_runs_over_several_lines_says_nothing():
    advice = """npm ERR! Fix the upstream dependency conflict, or retry
npm ERR! this command with --force or --legacy-peer-deps
npm ERR! to accept an incorrect (and potentially broken) dependency resolution.
npm ERR! See /root/.npm/eresolve-report.txt for a full report."""
    assert set(map(informativeness, find_signatures(advice))) == {0}


def test_a_longer_name_tells_more():
    short, long = (
        informativeness(f"undefined reference to `{name}'") for name in ("cart_add", "cart_add_tax")
    )
    assert 0 < short < long
