import re

import pytest

from ingest.logs import causes, compare, find_signatures, informativeness, split_prose

REGISTERS = """RSP: 0018:ffffc90000007ae0 EFLAGS: 00010202
RAX: dffffc0000000000 RBX: ffff88814a950400 RCX: 0000000000000100
"""
CALLERS = """ ? stale_helper+0x10/0x20 fs/depot/old.c:3
 depot_find fs/depot/dir.c:40 [inline]
 depot_open.isra.0+0x1d5/0x290 fs/depot/file.c:255
 vfs_open+0x4c/0x1b0 fs/open.c:100
 __do_sys_open fs/open.c:300 [inline]
 __x64_sys_open+0x32/0x51 fs/open.c:300
 do_syscall_64+0x1b9/0x820 arch/x86/entry/common.c:290
 entry_SYSCALL_64_after_hwframe+0x49/0xbe
RIP: 0033:0x440449
"""
GUILTY = " depot_read+0x35/0x3c fs/depot/read.c:46\n"
DUMP = "Call Trace:\n <TASK>\n __dump_stack lib/dump_stack.c:88 [inline]\n dump_stack_lvl+0xcd/0x134 lib/dump_stack.c:106\n"
RIP = f"RIP: 0010:{GUILTY[1:]}{REGISTERS}"
REPORTS = {
    "BUG: KASAN: use-after-free in depot_read": f"""BUG: KASAN: use-after-free in atomic_read include/linux/atomic.h:21 [inline]
BUG: KASAN: use-after-free in depot_read+0x35/0x3c fs/depot/read.c:46
Read of size 8 at addr ffff8880522384c0 by task reader/812

{DUMP} kasan_report.cold+0x83/0xdf mm/kasan/report.c:459
{GUILTY}{CALLERS}
Allocated by task 64:
 kasan_save_stack+0x1e/0x50 mm/kasan/common.c:38
 kmalloc include/linux/slab.h:5 [inline]
 depot_new+0x90/0xc0 fs/depot/new.c:4
page dumped because: kasan: bad access detected
""",
    "BUG: KMSAN: uninit-value in depot_read": f"BUG: KMSAN: uninit-value in{GUILTY}{GUILTY}{CALLERS}",
    "UBSAN: shift-out-of-bounds in fs/depot/read.c": f"""UBSAN: shift-out-of-bounds in fs/depot/read.c:46:9
{DUMP} __ubsan_handle_shift_out_of_bounds+0xb1/0x181 lib/ubsan.c:395
{GUILTY}{CALLERS}""",
    "WARNING in depot_read": f"""WARNING: CPU: 0 PID: 81 at fs/depot/read.c:46{GUILTY}Kernel panic - not syncing: panic_on_warn set ...
{DUMP} __warn.cold.8+0x163/0x1ba kernel/panic.c:536
 invalid_op+0x14/0x20 arch/x86/entry/entry_64.S:993
{RIP}{CALLERS}""",
    "general protection fault": f"""general protection fault, probably for non-canonical address 0xdffffc0000000070: 0000 [#1] SMP
KASAN: null-ptr-deref in range [0x0000000000000380-0x0000000000000387]
{RIP}Call Trace:
{CALLERS}---[ end trace 0000000000000000 ]---
{RIP}Kernel panic - not syncing: Fatal exception
""",
    "kernel BUG at fs/depot/read.c": f"kernel BUG at fs/depot/read.c:46!\ninvalid opcode: 0000 [#1] SMP\n{RIP}Call Trace:\n{CALLERS}",
    "BUG: kernel NULL pointer dereference": f"""BUG: kernel NULL pointer dereference, address: 0000000000000008
#PF: error_code(0x0000) - not-present page
Oops: 0000 [#1] SMP
{RIP}Call Trace:
{CALLERS}""",
    "possible circular locking dependency detected": f"""WARNING: possible circular locking dependency detected
-> #1 (&depot->lock){{+.+.}}-{{3:3}}:
       depot_flush+0x12/0x40 fs/depot/flush.c:9
 *** DEADLOCK ***
 #0: ffff88814a950400 (&depot->lock){{+.+.}}-{{3:3}}, at: depot_open+0x1/0x2 fs/depot/file.c:250
 #1: ffff88814a950408 (&depot->gate){{+.+.}}-{{3:3}}, at: depot_open+0x1/0x2 fs/depot/file.c:251
{DUMP} __lock_acquire+0x3829/0x5020 kernel/locking/lockdep.c:3314
 mutex_lock_nested+0x16/0x20 kernel/locking/mutex.c:9
{GUILTY}{CALLERS}""",
    "task hung": f"""INFO: task reader:812 blocked for more than 143 seconds.
Call Trace:
 __schedule+0xaba/0x4e90 kernel/sched/core.c:6296
{GUILTY}{CALLERS}NMI backtrace for cpu 1
{DUMP} other_work+0x1/0x2 fs/other.c:1
""",
    "RCU stall": f"""rcu: INFO: rcu_preempt self-detected stall on CPU
{DUMP} rcu_sched_clock_irq+0x1/0x2 kernel/rcu/tree.c:1
 timekeeping_advance+0x1/0x2 kernel/time/timekeeping.c:1
 hrtimer_interrupt+0x1/0x2 kernel/time/hrtimer.c:1
 asm_sysvec_apic_timer_interrupt+0x16/0x20 arch/x86/include/asm/idtentry.h:649
{RIP}{CALLERS}""",
}
FRAMES = ("depot_read", "depot_find", "depot_open", "vfs_open")


@pytest.mark.parametrize("title", REPORTS)
@pytest.mark.parametrize(
    "prefix", ["", "[  812.123456][ T812] ", "Mar 04 10:11:12 node1 kernel: ", "<4>[    1.000001] "]
)
def test_a_report_is_one_signature_with_the_guilty_frames(title, prefix):
    [found] = find_signatures(re.sub("(?m)^", prefix, REPORTS[title]))
    assert found.text == " | at ".join([title, *FRAMES[:3]])
    assert found.frames == FRAMES + ("depot_new",) * ("KASAN" in title)
    assert informativeness(found) > 0.7


@pytest.mark.parametrize("title", [title for title in REPORTS if title != "RCU stall"])
def test_the_frames_alone_are_the_same_failure(title):
    pasted = "\n".join(
        line
        for line in REPORTS[title].split("\n")
        if re.match(r" +[\w.]+(\+0x| \S+\.[ch]:)|RIP|Call Trace", line)
    )
    [whole], [part] = find_signatures(REPORTS[title]), find_signatures(pasted)
    assert compare(part.text, whole.text).same
    assert causes(part.text)[0] in causes(whole.text)
    assert split_prose(pasted) == ("", pasted)


@pytest.mark.parametrize(
    "line",
    [
        "BUG: KASAN: use-after-free in depot_read+0x99/0xa0 [depot]",
        "KASAN: use-after-free Read in depot_read",
    ],
)
def test_the_headline_alone_is_a_cause_of_the_report(line):
    title = "BUG: KASAN: use-after-free in depot_read"
    [alone], [whole] = find_signatures(line), find_signatures(REPORTS[title])
    assert alone.text == title
    assert causes(alone.text)[0] in causes(whole.text)


def test_a_headline_that_names_only_machinery_says_nothing():
    [found] = find_signatures(
        "BUG: KASAN: use-after-free in __lock_acquire+0x38/0x50 kernel/locking/lockdep.c:33"
    )
    assert informativeness(found) == 0


def test_reports_in_a_row_stay_apart_and_other_errors_stay():
    log = REPORTS["WARNING in depot_read"] + "ERROR cannot mount the ledger\n" + REPORTS["task hung"] * 2
    assert sorted((found.text.split(" | ")[0], found.count) for found in find_signatures(log)) == [
        ("WARNING in depot_read", 1),
        ("cannot mount the ledger", 1),
        ("task hung", 2),
    ]
